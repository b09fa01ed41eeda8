"""Keyword arguments, which are the command's flags with `_` for `-`."""

import json
import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from ._rig import Rig, StrPath
from .errors import refusal

Config = StrPath | Mapping[str, Any]
"""A TOML file, a preset's name, or a dict of changes.

A dict's keys are those of `--set`, dotted or nested. `loss` may instead be a list of tables, which replaces all the
losses as in a file. `preset` names a preset or a file to start from.
"""


class Progress(NamedTuple):
    """How far the work on one take has come. Most stages count frames."""

    take: str
    stage: str
    done: int
    total: int


OnProgress = Callable[[Progress], object]


class _Shared(TypedDict, total=False):
    units: str | None
    atlas: StrPath | None
    force: bool
    frames: range | str | None
    selects: StrPath | None
    selects_fps: float | str | None
    handles: int


class SolveOptions(_Shared, total=False):
    """The other flags of `mimetic solve`. `frames` is a range, or text such as "10:00:01:00..10:00:05:00"."""

    mirrored: bool
    face: int | None
    only: str | Sequence[str]


class ExportOptions(_Shared, total=False):
    """The flags of `mimetic export`."""

    character: StrPath | Rig | None
    match: Literal["performance", "names"] | None
    config: Config | None
    still_head: bool
    map: StrPath | None
    edits: StrPath | None
    poses: StrPath | None
    accept_edits: bool
    session: bool
    format: str | Sequence[str]
    names: Literal["muscles", "source", "arkit", "metahuman"] | None
    space: Literal["head", "capture"] | None
    fps: float | str | None
    start_frame: int | None
    reduce: float | None
    keys: Literal["spline", "linear"] | None
    skip_still: bool
    head_pose: bool
    correctives: bool
    strain: bool
    tracks: bool
    camera: str | None
    landmarks: StrPath | None
    animation_only: bool
    sound: bool
    sound_from: StrPath | None
    plate: bool
    footage: StrPath | None
    flesh: StrPath | None
    flesh_config: StrPath | None
    head_motion: StrPath | None
    head_node: str | None
    head_offset: float | None
    source_fps: float | str | None
    percent: bool


def _toml(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return str(int(value) if isinstance(value, numbers.Integral) else float(value))
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise refusal("config", f"{value!r} is no setting", "give numbers, text, True or False, lists and dicts", "config")


def _assignments(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_toml(value)}"


def _layers(config: Config) -> tuple[StrPath | None, str | None, list[str]]:
    """The file or preset, the text over it, and the assignments over both."""
    if not isinstance(config, Mapping):
        return config, None, []
    changes = dict(config)
    losses = f"loss = {_toml(changes.pop('loss'))}" if isinstance(changes.get("loss"), list | tuple) else None
    return changes.pop("preset", None), losses, list(_assignments(changes))


def prepared(given: Mapping[str, Any], **more: object) -> dict[str, Any]:
    """As the native module reads them."""
    options = {**given, **more}
    for key in ("rig", "character"):
        if isinstance(rig := options.get(key), Rig):
            if rig._opened is None:
                raise refusal(key, "this rig was not opened from a file", "give the path of the rig's file")
            options[key], units, atlas = rig._opened
            options.update(units=options.get("units") or units, atlas=options.get("atlas") or atlas)
    if isinstance(frames := options.get("frames"), range):
        if frames.step != 1 or not frames or frames.start < 0:
            raise refusal("frames", f"{frames} is not a run of frames", "give one such as range(100, 250)")
        options["frames"] = f"{frames.start}..{frames[-1]}"
    if isinstance(options.get("only"), str):
        options["only"] = [options["only"]]
    if isinstance(options.get("format"), str):
        options["format"] = options["format"].split(",")
    if options.get("config") is not None:
        options["config"] = _layers(options["config"])
    return options


def listener(progress: OnProgress | None) -> Callable[[str, str, int, int], object] | None:
    """As the native module calls it. It gives whether to go on."""
    if progress is None:
        return None

    def goes_on(take: str, stage: str, done: int, total: int) -> bool:
        answer = progress(Progress(take, stage, done, total))
        return not isinstance(answer, bool | np.bool_) or bool(answer)

    return goes_on
