"""Mimetic's NLA track: how its keys are kept apart from the animator's, and added to them."""

from __future__ import annotations

import json
import zlib
from array import array
from dataclasses import dataclass
from typing import Any

import bpy  # type: ignore[import-not-found]

from ..keys import Keys, is_spline, thinned
from ..report import Refusal

NAME = "Mimetic"
# A property of our actions. It marks them whatever they are renamed to.
STATE = "mimetic"
# Blender's numbers for two kinds of interpolation.
LINEAR, BEZIER = 1, 2
# A curve of so many keys, all linear, was imported or baked, and not set by hand.
BAKED_KEYS = 12


@dataclass(frozen=True)
class Channel:
    """One number that can be animated."""

    block: Any
    # The path from the data-block to the bone or shape key; "" for the data-block itself.
    owner: str
    name: str
    index: int | None = None
    custom: bool = False

    @property
    def address(self) -> tuple[str, int]:
        if self.custom:
            return f'{self.owner}["{bpy.utils.escape_identifier(self.name)}"]', 0
        return f"{self.owner}.{self.name}".lstrip("."), self.index or 0

    @property
    def holder(self) -> Any:
        return self.block.path_resolve(self.owner) if self.owner else self.block

    def get(self) -> float:
        value = self.block.path_resolve(self.address[0])
        return value if self.index is None else value[self.index]

    def set(self, value: float) -> None:
        if self.custom:
            self.holder[self.name] = value
        elif self.index is None:
            setattr(self.holder, self.name, value)
        else:
            getattr(self.holder, self.name)[self.index] = value

    def obstacle(self) -> str | None:
        """Why its animation rules out keying it, if it does."""
        data = self.block.animation_data
        if self.block.library:
            return "locked, being linked from another file"
        if data and any(_address(driver) == self.address and not driver.mute for driver in data.drivers):
            return "driven"
        if data and any(_address(curve) == self.address and curve.lock for curve in _curves(data)):
            return "locked"
        if self.custom and not isinstance(self.get(), float):
            return "it holds only whole numbers; make it a float property"
        return None


def _address(curve: Any) -> tuple[str, int]:
    return curve.data_path, curve.array_index


def _curves(user: Any) -> Any:
    """The F-curves that a strip, or a data-block's animation, plays."""
    if not user.action:
        return []
    # Actions have slots from Blender 4.4 on.
    if not hasattr(user, "action_slot"):
        return user.action.fcurves
    strips = [strip for layer in user.action.layers for strip in layer.strips]
    bag = strips[0].channelbag(user.action_slot) if strips and user.action_slot else None
    return bag.fcurves if bag else []


def _ours(block: Any) -> list[tuple[Any, Any]]:
    tracks = block.animation_data.nla_tracks if block.animation_data else []
    return [(track, strip) for track in tracks for strip in track.strips if strip.action and STATE in strip.action]


def _state(block: Any) -> dict[str, Any]:
    return next((json.loads(strip.action[STATE]) for _, strip in _ours(block)), {})


def take_name(block: Any) -> str | None:
    return _state(block).get("take")


def start(block: Any) -> float:
    """The scene frame of the take's frame 0, wherever the strip has been slid to."""
    strip = _ours(block)[0][1]
    return strip.frame_start - strip.action_frame_start * strip.scale


def check(block: Any) -> None:
    if block.animation_data and block.animation_data.use_tweak_mode:
        raise Refusal(f"A strip of `{block.name}` is being tweaked", "press Tab in the NLA editor")
    for track, _ in _ours(block):
        if track.lock:
            raise Refusal(f"The track `{track.name}` of `{block.name}` is locked", "unlock it in the NLA editor")


def write(
    block: Any, curves: dict[Channel, Keys], spared: set[Channel], take: str, first: float, length: float
) -> list[str]:
    """Replaces our curves on a data-block, but for those of `spared`. Returns notes for the user.

    Keys count in scene frames from `first`.
    """
    data = block.animation_data or block.animation_data_create()
    state = _state(block)
    before = {Channel(block, *fields): value for *fields, value in state.get("before", [])}
    for channel in [channel for channel in before if channel not in curves and channel not in spared]:
        _restore(channel, before.pop(channel))
    notes = _keep_edits(block) if state else _set_aside_baked(block, curves) + _make_room(data)
    if not curves and not before:
        _remove(block)
        return notes
    for channel in curves:
        before.setdefault(channel, channel.get())

    strips = [strip for _, strip in _ours(block)] or [_new_strip(block)]
    _renew_action(strips)
    _fill(_curves(strips[0]), curves, {channel.address for channel in spared})
    fields = [[channel.owner, channel.name, channel.index, channel.custom, old] for channel, old in before.items()]
    strips[0].action[STATE] = json.dumps({"take": take, "length": length, "before": fields, "sum": _sum(strips[0])})
    # The animator's trims and splits stand for as long as the take does.
    if (state.get("take"), state.get("length")) != (take, length):
        strips[0].action_frame_start, strips[0].action_frame_end = 0, max(length, 1)
    shift = first - start(block)
    for strip in sorted(strips, key=lambda strip: -shift * strip.frame_start) if abs(shift) > 1e-4 else []:
        strip.frame_start_ui = strip.frame_start + shift
    return notes + _hidden(block, {channel.address for channel in curves})


def _sum(strip: Any) -> int:
    """Changes when a key is moved, added or removed, or a curve is given a modifier."""
    total = 0
    for curve in _curves(strip):
        points = array("f", [0]) * (2 * len(curve.keyframe_points))
        curve.keyframe_points.foreach_get("co", points)
        total += zlib.crc32(points) + len(curve.modifiers)
    return total


def _keep_edits(block: Any) -> list[str]:
    """Sets aside a copy of our action if the animator has worked on it in place."""
    notes = []
    for action, strip in {strip.action: strip for _, strip in _ours(block)}.items():
        if json.loads(action[STATE])["sum"] != _sum(strip):
            kept = action.copy()
            del kept[STATE]
            kept.name, kept.use_fake_user = f"{action.name} (edited)", True
            notes.append(f"The imported keys of `{block.name}` had been edited; they are kept as `{kept.name}`.")
    return notes


def _restore(channel: Channel, value: float) -> None:
    """Blender leaves a property at its last value when its curve goes."""
    try:
        channel.get()
    except ValueError:
        return  # It has been deleted or renamed.
    channel.set(value)


def _remove(block: Any) -> None:
    for track, strip in _ours(block):
        action = strip.action
        track.strips.remove(strip)
        if not track.strips:
            block.animation_data.nla_tracks.remove(track)
        if not action.users:
            bpy.data.actions.remove(action)


def _set_aside_baked(block: Any, channels: dict[Channel, Keys]) -> list[str]:
    """A performance that came with the character would add to the take, and double it."""
    data, addresses = block.animation_data, {channel.address for channel in channels}

    def linear() -> list[Any]:
        ours = [curve for curve in _curves(data) if _address(curve) in addresses]
        return [curve for curve in ours if all(key.interpolation == "LINEAR" for key in curve.keyframe_points)]

    if data.action_blend_type != "REPLACE" or all(len(curve.keyframe_points) < BAKED_KEYS for curve in linear()):
        return []
    # Another character may play the same action.
    whole, slot = data.action, getattr(data, "action_slot", None)
    whole.use_fake_user, data.action = True, whole.copy()
    data.action.use_fake_user = False
    if slot:
        data.action_slot = data.action.slots[slot.identifier]
    for curve in linear():
        _curves(data).remove(curve)
    return [f"The take replaces the baked animation of `{block.name}`, which is kept as the action `{whole.name}`."]


def _make_room(data: Any) -> list[str]:
    """Lets the active action add to our track, without changing what it does."""
    if data.action_blend_type != "REPLACE":
        return []
    notes = []
    strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips]
    beneath = {_address(curve) for strip in strips for curve in _curves(strip)}
    if any(_address(curve) in beneath for curve in _curves(data)):
        notes.append(f"`{data.action.name}` replaces tracks beneath it, so it is now a track under {NAME}'s.")
        _push_down(data)
    data.action_blend_type = "COMBINE"
    return notes


def _push_down(data: Any) -> None:
    track = data.nla_tracks.new()
    track.name = data.action.name
    strip = track.strips.new(data.action.name, 0, data.action)
    if hasattr(strip, "action_slot"):
        strip.action_slot = data.action_slot
    if data.action_extrapolation == "HOLD":
        # A cycle runs on beyond its keys, but not beyond its strip.
        strip.action_frame_start = min(strip.action_frame_start, bpy.context.scene.frame_start)
        strip.action_frame_end = max(strip.action_frame_end, bpy.context.scene.frame_end)
    strip.frame_start_ui = strip.action_frame_start
    strip.blend_type, strip.extrapolation = "REPLACE", data.action_extrapolation
    if data.action_influence < 1:
        strip.influence, strip.use_animated_influence = data.action_influence, True
    data.action, data.action_influence = None, 1


def _new_strip(block: Any) -> Any:
    action = bpy.data.actions.new(f"{NAME} {block.name}")
    track = block.animation_data.nla_tracks.new()
    track.name = NAME
    strip = track.strips.new(NAME, 0, action)
    if hasattr(strip, "action_slot"):
        slot = action.slots.new(block.id_type, block.name)
        action.layers.new(NAME).strips.new(type="KEYFRAME").channelbags.new(slot)
        strip.action_slot = slot
    strip.blend_type, strip.extrapolation, strip.use_sync_length = "COMBINE", "HOLD", False
    return strip


def _renew_action(strips: list[Any]) -> None:
    """Gives the strips one action that nothing else plays: a copy of a character may share the old one."""
    old = {strip.action for strip in strips}
    name, action = strips[0].action.name, strips[0].action.copy()
    for strip in strips:
        strip.action = action
        if hasattr(strip, "action_slot"):
            strip.action_slot = action.slots[0]
    for unused in [action for action in old if not action.users]:
        bpy.data.actions.remove(unused)
    if name not in bpy.data.actions:
        action.name = name


def _fill(fcurves: Any, curves: dict[Channel, Keys], spared: set[tuple[str, int]]) -> None:
    for fcurve in [fcurve for fcurve in fcurves if _address(fcurve) not in spared]:
        fcurves.remove(fcurve)
    for channel, keys in curves.items():
        path, index = channel.address
        fcurve, keys = fcurves.new(path, index=index), thinned(keys)
        fcurve.keyframe_points.add(len(keys))
        fcurve.keyframe_points.foreach_set("co", [number for key in keys for number in key[:2]])
        fcurve.keyframe_points.foreach_set("interpolation", [BEZIER if is_spline(keys) else LINEAR] * len(keys))
        if is_spline(keys):
            _set_handles(fcurve.keyframe_points, keys)
        fcurve.update()


def _set_handles(points: Any, keys: Keys) -> None:
    """A handle that reaches a third of the way to the next key makes Blender's curve the file's."""
    frames = [keys[0][0] - 1, *(key[0] for key in keys), keys[-1][0] + 1]
    for side, slope, neighbours in (("left", 2, frames), ("right", 3, frames[2:])):
        reaches = [(other - key[0]) / 3 for key, other in zip(keys, neighbours)]
        places = [(key[0] + reach, key[1] + reach * key[slope]) for key, reach in zip(keys, reaches)]
        for point in points:
            setattr(point, f"handle_{side}_type", "FREE")
        points.foreach_set(f"handle_{side}", [number for place in places for number in place])


def _hidden(block: Any, addresses: set[tuple[str, int]]) -> list[str]:
    """Says what keeps our curves from being seen. These are the animator's choices, so they stand."""
    data, track = block.animation_data, _ours(block)[0][0]
    tracks = list(data.nla_tracks)
    if not data.use_nla or track.mute or any(other.is_solo and other != track for other in tracks):
        return [f"The track `{track.name}` of `{block.name}` is not playing; see the NLA editor."]
    above = [strip for other in tracks[tracks.index(track) + 1 :] if not other.mute for strip in other.strips]
    users = [strip for strip in above if strip.blend_type == "REPLACE" and not strip.mute]
    users += [data] if data.action_blend_type == "REPLACE" else []
    return [
        f"`{user.action.name}` hides some of the curves on `{block.name}`; set its blending to Combine to add them."
        for user in users
        if any(_address(curve) in addresses for curve in _curves(user))
    ]
