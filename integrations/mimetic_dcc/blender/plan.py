"""The keys that each free channel of a Blender character is to get."""

from __future__ import annotations

import math
from typing import Any

from .. import curves
from ..curves import Curve, Take
from ..keys import Keys, scaled
from ..matching import Matches, Node
from ..report import Report
from . import bone_axes, channels, joints
from .layer import Channel

SLIDER_LIMIT = 10


class Plan:
    def __init__(self, take: Take, matches: Matches, y_up: bool) -> None:
        self.keys: dict[Channel, Keys] = {}
        # Locked or driven: what an earlier import gave them stays.
        self.spared: set[Channel] = set()
        self.report = Report(unmatched=matches.unmatched)
        # An object keeps its own axes on the way to FBX and back.
        self._take, self._y_up = take, y_up and not (take.skeleton and take.skeleton.format == "fbx")
        for node, shape, keys in matches.shapes:
            channel = channels.shape_channel(node.handle, shape)
            if self._add(f"{node.label}.{shape}", channel, keys, channel.obstacle()):
                self._widen(f"{node.label}.{shape}", channel.holder, [key[1] for key in keys])
        turned: dict[Node, dict[int, Curve]] = {}
        for (node, attribute), curve in matches.attributes.items():
            item, label = node.handle, f"{node.label}.{attribute}"
            if attribute not in channels.TRANSFORMS:
                channel = channels.channel(item, attribute, custom=True)
                self._add(label, channel, curve.keys, channel.obstacle())
                continue
            part, axis = channels.TRANSFORMS[attribute]
            if part == "rotation" and not channels.has_euler(item):
                turned.setdefault(node, {})[axis] = curve
                continue
            channel = channels.channel(item, "rotation_euler" if part == "rotation" else part, axis)
            unit = channels.shown_unit(part)
            keys = scaled(curve.keys, gain=unit)
            self._add(label, channel, keys, channels.obstacle(item, part, axis))
        for node, axes in turned.items():
            self._add_axes(node, "rotation", axes, joint=False)
        for (node, kind), axes in matches.joints.items():
            self._add_axes(node, kind, axes, joint=True)

    def _free(self, label: str, obstacle: str | None) -> bool:
        if obstacle:
            self.report.skipped[label] = obstacle
        else:
            self.report.keyed.append(label)
        return not obstacle

    def _add(self, label: str, channel: Channel, keys: Keys, obstacle: str | None) -> bool:
        if self._free(label, obstacle):
            self.keys[channel] = keys
        else:
            self.spared.add(channel)
        return not obstacle

    def _add_axes(self, node: Node, kind: str, axes: dict[int, Curve], joint: bool) -> None:
        item, part = node.handle, "rotation" if kind == "rotation" else "location"
        obstacles = [channels.obstacle(item, part, axis) for axis in range(3)]
        unsupported = part == "rotation" and item.rotation_mode == "AXIS_ANGLE"
        if unsupported:
            obstacles = ["axis-angle rotations do not add; choose another rotation mode"] * 3
        label = f"{node.label}.{curves.JOINT_CHANNELS[kind]}"
        free = {axis: curve for axis, curve in axes.items() if self._free(label + "XYZ"[axis], obstacles[axis])}
        if unsupported or item.id_data.library:
            return
        samples = curves.joint_samples(self._take, kind, free or axes)
        if joint:
            if self._take.skeleton and channels.is_bone(item):
                bone_axes.find_rest(item, self._take.skeleton)
            converted = joints.joint_keys(item, kind, samples, self._y_up)
        else:
            unit = channels.shown_unit(part)
            converted = joints.rotation_keys(item, [(frame, [a * unit for a in row]) for frame, row in samples])
        for index, (channel, keys) in enumerate(converted.items()):
            obstacle = channel.obstacle() or (obstacles[index] if len(converted) == 3 else None)
            if free and not obstacle:
                self.keys[channel] = keys
            elif channel not in self.keys:
                self.spared.add(channel)
                # In another order or from a turned rest, a free axis can need a blocked one.
                if free and obstacle and any(abs(value - keys[0][1]) > 1e-5 for _, value in keys):
                    self.report.skipped[label + "WXYZ"[index - len(converted)]] = obstacle

    def _widen(self, label: str, shape: Any, values: list[float]) -> None:
        """Blender clamps a shape key to its slider."""
        low, high = min(values), max(values)
        if low < shape.slider_min - 1e-6 or high > shape.slider_max + 1e-6:
            shape.slider_min = max(min(shape.slider_min, math.floor(low)), -SLIDER_LIMIT)
            shape.slider_max = min(max(shape.slider_max, math.ceil(high)), SLIDER_LIMIT)
            self.report.notes.append(f"Widened the range of `{label}` to {shape.slider_min:g}..{shape.slider_max:g}.")
