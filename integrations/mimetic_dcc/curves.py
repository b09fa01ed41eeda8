"""The curves file that `mimetic export` writes, and its place in a scene's time."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .keys import Keys, is_spline, value_at
from .report import Refusal

VERSION = 2
KINDS = ("shape", "attribute", "rotation", "translation")
JOINT_CHANNELS = {"rotation": "rotate", "translation": "translate"}
EXPORT_AGAIN = "write it with `mimetic export OUT/NAME -o FILE.json`"


@dataclass(eq=False)
class Curve:
    name: str
    source: str
    kind: str
    keys: Keys

    def at(self, frame: float) -> float:
        return value_at(self.keys, frame)


@dataclass
class InBetween:
    source: str
    of: str
    at: float


@dataclass
class Joint:
    """At rest, in the world of the rig's file with Y up."""

    name: str
    parent: int | None
    position: list[float]
    # A quaternion, W first.
    axes: list[float]


@dataclass
class Skeleton:
    format: str
    joints: list[Joint]


@dataclass
class Take:
    path: str
    name: str
    fps: float
    timecode: str
    frames: int
    curves: list[Curve]
    in_betweens: list[InBetween]
    start_frame: float | None = None
    skeleton: Skeleton | None = None

    def usual_frame(self, scene_start: float, timecode: str | None) -> float:
        """What `start` is given when the user names no frame."""
        return scene_start if timecode or self.start_frame is None else self.start_frame

    def start(self, frame: float, timecode: str | None, scene_fps: float) -> float:
        """The scene frame of the take's frame 0: `frame`, unless that frame is said to have `timecode`."""
        if not timecode:
            return frame
        *theirs, their_frames = _timecode_fields(timecode, scene_fps)
        *ours, our_frames = _timecode_fields(self.timecode, self.fps)
        # Whole seconds are counted on the take's clock, so that equal labels meet whatever the two rates.
        periods = self._count(*ours) + our_frames - self._count(*theirs)
        periods -= their_frames * round(self.fps) / round(scene_fps)
        day = self._count(24, 0, 0)
        return frame + ((periods + day / 2) % day - day / 2) * scene_fps / self.fps

    def _count(self, hours: float, minutes: float, seconds: float) -> float:
        nominal, minutes = round(self.fps), hours * 60 + minutes
        dropped = nominal // 15 if ";" in self.timecode and nominal % 30 == 0 else 0
        return (minutes * 60 + seconds) * nominal - dropped * (minutes - minutes // 10)


def _timecode_fields(text: str, fps: float) -> list[float]:
    found = re.fullmatch(r"(\d\d?)[:;](\d\d)[:;](\d\d)[:;](\d{1,3})", text.strip())
    fields = [float(part) for part in found.groups()] if found else []
    if not fields or any(value >= limit for value, limit in zip(fields, (24, 60, 60, round(fps)))):
        raise Refusal(f"`{text}` is not a timecode at {fps:.5g} frames a second", "write HH:MM:SS:FF")
    return fields


def read(path: str) -> Take:
    try:
        with open(path, encoding="utf-8-sig") as file:
            document = json.load(file)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}", "check the path") from error
    except ValueError as error:
        raise Refusal(f"{path} is not JSON: {error}", EXPORT_AGAIN) from error
    if not isinstance(document, dict) or document.get("format") != "mimetic-curves":
        raise Refusal(f"{path} is not a Mimetic curves file", EXPORT_AGAIN)
    try:
        if _number(document["version"]) > VERSION:
            raise Refusal(
                f"{path} is of version {document['version']}, and these scripts read up to version {VERSION}",
                "install the scripts that came with the Mimetic that wrote it",
            )
        return _take(path, document)
    except KeyError as error:
        raise Refusal(f"{path} is damaged: {error} is missing", EXPORT_AGAIN) from error
    except (TypeError, ValueError, ArithmeticError) as error:
        raise Refusal(f"{path} is damaged: {error}", EXPORT_AGAIN) from error


def _take(path: str, document: dict[str, Any]) -> Take:
    fps, frames = float(Fraction(document["rate"])), int(_number(document["frames"]))
    if fps < 1 or frames < 1:
        raise ValueError("its rate and its number of frames must be at least 1")
    curves = [_curve(entry, frames) for entry in document["curves"]]
    # The scene has the character's look at rest already.
    curves = [curve for curve in curves if curve.source not in document.get("held", [])]
    in_betweens = [
        InBetween(_text(entry["source"]), _text(entry["of"]), _number(entry["at"]))
        for entry in document.get("in_betweens", [])
    ]
    name, timecode = _text(document["name"]), _text(document["start_timecode"])
    start_frame = _number(document["start_frame"]) if "start_frame" in document else None
    skeleton = _skeleton(document["skeleton"]) if "skeleton" in document else None
    return Take(path, name, fps, timecode, frames, curves, in_betweens, start_frame, skeleton)


def _skeleton(entry: dict[str, Any]) -> Skeleton:
    joints = []
    for joint in entry["joints"]:
        name, parent = _text(joint["name"]), joint["parent"]
        position, axes = ([_number(value) for value in joint[key]] for key in ("position", "axes"))
        if (len(position), len(axes)) != (3, 4) or not (parent is None or parent in range(len(entry["joints"]))):
            raise ValueError(f"the joint `{name}` has no place")
        joints.append(Joint(name, None if parent is None else int(parent), position, axes))
    return Skeleton(_text(entry["format"]), joints)


def _curve(entry: dict[str, Any], frames: int) -> Curve:
    name, kind = _text(entry["name"]), entry["kind"]
    if kind not in KINDS:
        raise ValueError(f"`{name}` is of the unknown kind `{kind}`")
    values = [_number(value) for value in entry["values"]]
    times = entry.get("keys")
    wanted = frames if times is None else len(times)
    if len(values) != wanted or not values:
        raise ValueError(f"`{name}` has {len(values)} values for {wanted} frames")
    times = [_number(time) for time in times or range(frames)]
    if any(first >= second for first, second in zip(times, times[1:])):
        raise ValueError(f"the keys of `{name}` are out of order")
    slopes = [[_number(slope) for slope in pair] for pair in entry.get("slopes", [[]] * wanted)]
    if len(slopes) != wanted or {len(pair) for pair in slopes} not in ({0}, {2}):
        raise ValueError(f"`{name}` has not two slopes for each key")
    keys = [(time, value, *pair) for time, value, pair in zip(times, values, slopes)]
    return Curve(name, _text(entry["source"]), kind, keys)


def _number(value: Any) -> float:
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number")
    return float(value)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not text")
    return value


def joint_channel(attribute: str) -> tuple[str, int] | None:
    """The kind and axis that a name like `rotateX` stands for."""
    for kind, word in JOINT_CHANNELS.items():
        for axis, letter in enumerate("xyz"):
            if attribute.casefold() == word + letter:
                return kind, axis
    return None


def joint_samples(take: Take, kind: str, curves: dict[int, Curve]) -> list[tuple[float, list[float]]]:
    """A joint's X, Y and Z together."""
    frames = {key[0] for curve in curves.values() for key in curve.keys}
    if kind == "rotation" or any(is_spline(curve.keys) for curve in curves.values()):
        # In another order or form, a rotation is not straight between the same keys.
        frames.update(range(take.frames))
    return [(frame, [curves[a].at(frame) if a in curves else 0.0 for a in range(3)]) for frame in sorted(frames)]
