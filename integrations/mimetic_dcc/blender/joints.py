"""Converts between Blender's channels, and degrees and millimetres from a joint's rest."""

from __future__ import annotations

import math
from typing import Any, Sequence

import bpy  # type: ignore[import-not-found]
from mathutils import Euler, Quaternion, Vector  # type: ignore[import-not-found]

from ..keys import Keys
from . import bone_axes
from .bone_axes import REST, Y_UP_TO_Z_UP
from .channels import channel, has_euler, is_bone, rotation_name
from .layer import Channel


def joint_keys(item: Any, kind: str, samples: Sequence[tuple[float, list[float]]], y_up: bool) -> dict[Channel, Keys]:
    """An object is moved by its delta transform, since its ordinary channels hold its rest.

    `y_up` says that its own Y and Z in the rig's file are its Z and -Y here, as between glTF and Blender.
    """
    if is_bone(item):
        prefix, (place, delta, own) = "", bone_axes.rest(item)
        axes = delta @ own
        steps = _bone_steps(item, axes)
    else:
        prefix, rest = "delta_", _rest(item)
        place, delta = Vector(rest[:3]), Quaternion(rest[3:7])
        axes = Quaternion(rest[7:]) @ (Y_UP_TO_Z_UP if y_up else Quaternion())
        steps = _steps(item.matrix_world.to_3x3() @ item.matrix_basis.to_3x3().inverted_safe(), axes.to_matrix())
    if kind == "translation":
        return _columns(item, prefix + "location", [(frame, place + steps @ Vector(row)) for frame, row in samples])
    angles = [(frame, [math.radians(angle) for angle in row]) for frame, row in samples]
    return rotation_keys(item, angles, prefix, axes, axes.inverted() @ delta)


def bone_value(bone: Any, kind: str, axis: int) -> float:
    place, turn, own = bone_axes.rest(bone)
    if kind == "translation":
        return (_bone_steps(bone, turn @ own).inverted() @ (bone.location - place))[axis]
    return math.degrees(((turn @ own).inverted() @ bone.matrix_basis.to_quaternion() @ own).to_euler("XYZ")[axis])


def _rest(item: Any) -> list[float]:
    """An object's delta location, delta rotation and whole rotation before its first import."""
    if REST not in item:
        delta = item.delta_rotation_euler.to_quaternion() if has_euler(item) else item.delta_rotation_quaternion
        item[REST] = [*item.delta_location, *delta, *item.matrix_basis.to_quaternion()]
    return list(item[REST])


def _bone_steps(bone: Any, axes: Any) -> Any:
    own = bone.bone.matrix_local.to_3x3()
    parent = bone.parent.bone.matrix_local.to_3x3() if bone.parent else Quaternion().to_matrix()
    space = own if bone.bone.use_local_location else parent
    # Bones have no scale at rest, so a file's is in the pose of those above.
    above = (bone.parent.matrix.to_3x3() if bone.parent else parent) @ parent.inverted()
    return _steps(bone.id_data.matrix_world.to_3x3() @ above @ space, space.inverted() @ own @ axes.to_matrix())


def _steps(to_world: Any, axes: Any) -> Any:
    """Scales each column of `axes` to be a millimetre long in the world."""
    units = bpy.context.scene.unit_settings
    millimetres = 1000 * (1 if units.system == "NONE" else units.scale_length)
    steps = axes.copy()
    for axis in range(3):
        steps.col[axis] = axes.col[axis] / (millimetres * ((to_world @ axes.col[axis]).length or 1))
    return steps


def rotation_keys(
    item: Any, samples: Sequence[tuple[float, list[float]]], prefix: str = "", left: Any = None, right: Any = None
) -> dict[Channel, Keys]:
    """XYZ angles in radians, between two fixed rotations, as keys in the item's own rotation mode."""
    rows: list[tuple[float, Any]] = []
    for frame, angles in samples:
        turn = (left or Quaternion()) @ Euler(angles, "XYZ").to_quaternion() @ (right or Quaternion())
        # Of a rotation's equal forms, the one nearest the last key does not spin on the way.
        if has_euler(item):
            turn = turn.to_euler(item.rotation_mode, rows[-1][1] if rows else Euler(angles, item.rotation_mode))
        elif rows and turn.dot(rows[-1][1]) < 0:
            turn.negate()
        rows.append((frame, turn))
    return _columns(item, prefix + rotation_name(item), rows)


def _columns(item: Any, name: str, rows: Sequence[tuple[float, Any]]) -> dict[Channel, Keys]:
    return {channel(item, name, i): [(frame, row[i]) for frame, row in rows] for i in range(len(rows[0][1]))}
