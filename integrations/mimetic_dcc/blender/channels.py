"""Blender's objects, bones and shape keys, seen as the channels that a curves file names."""

from __future__ import annotations

import math
import re
from typing import Any, Sequence

import bpy  # type: ignore[import-not-found]

from ..matching import Character, Mesh, Node
from ..names import bare, within
from ..report import Refusal
from .layer import Channel

WORDS = {"translate": "location", "rotate": "rotation", "scale": "scale"}
TRANSFORMS = {word + letter: (part, axis) for word, part in WORDS.items() for axis, letter in enumerate("XYZ")}
METRES = {
    "KILOMETERS": 1e3,
    "CENTIMETERS": 1e-2,
    "MILLIMETERS": 1e-3,
    "MICROMETERS": 1e-6,
    "MILES": 1609.344,
    "FEET": 0.3048,
    "INCHES": 0.0254,
    "THOU": 2.54e-5,
}
# The constraints that can leave a channel with no effect.
OVERRULING = {
    "location": ("COPY_TRANSFORMS", "COPY_LOCATION"),
    "rotation": ("COPY_TRANSFORMS", "COPY_ROTATION", "TRACK_TO"),
    "scale": ("COPY_TRANSFORMS", "COPY_SCALE"),
}


def character(namespace: str | None, objects: Sequence[Any]) -> tuple[Character, dict[Any, Node]]:
    """What is to be searched, and each of its data-blocks with the object that it belongs to."""

    def wanted(node: Node) -> bool:
        return not namespace or within(node.namespace, namespace)

    everything = [object_node(item) for item in _chosen(objects)]
    nodes = [node for node in everything if wanted(node)]
    bones = [
        Node(bone, bone.name, f"{rig.label}/{bone.name}", _namespace(bone) or rig.namespace, bare(bone.name))
        for rig in everything
        if rig.handle.pose
        for bone in rig.handle.pose.bones
    ]
    bones = [bone for bone in bones if wanted(bone) or wanted(object_node(bone.handle.id_data))]
    meshes = [Mesh(node, shape_names(node.handle)) for node in nodes if shape_names(node.handle)]
    blocks = {node.handle: node for node in nodes}
    blocks.update((mesh.node.handle.data.shape_keys, mesh.node) for mesh in meshes)
    return Character(meshes, [bones, nodes], _spelling, bool(objects)), blocks


def _chosen(objects: Sequence[Any]) -> list[Any]:
    """The objects, their armatures, and what hangs from them or is deformed by them."""
    scene = bpy.context.scene
    if not objects:
        return list(scene.objects)
    for item in objects:
        if isinstance(item, str) and item not in scene.objects:
            raise Refusal(f"The scene has no object `{item}`", "check its name")
    named = {scene.objects[item] if isinstance(item, str) else item for item in objects}
    rigs = {_armature(item) for item in named}
    return [item for item in scene.objects if item in rigs or named & {_armature(item), *_lineage(item)}]


def _lineage(item: Any) -> list[Any]:
    return [item, *_lineage(item.parent)] if item else []


def _armature(item: Any) -> Any:
    rigs = [modifier.object for modifier in item.modifiers if modifier.type == "ARMATURE" and modifier.object]
    return next(iter(rigs + [above for above in _lineage(item) if above.type == "ARMATURE"]), None)


def _namespace(item: Any) -> str:
    return item.name.rpartition(":")[0]


def object_node(item: Any) -> Node:
    rig, root = _armature(item), _lineage(item)[-1]
    family = (rig.name_full if rig else "", root.name_full if item.parent or item.type == "EMPTY" else "")
    return Node(item, item.name, item.name_full, _namespace(item), re.sub(r"\.\d{3}$", "", bare(item.name)), family)


def shape_names(item: Any) -> list[str]:
    keys = getattr(item.data, "shape_keys", None)
    return [block.name for block in keys.key_blocks if block != keys.reference_key] if keys else []


def custom_names(item: Any) -> list[str]:
    return [name for name in item.keys() if isinstance(item[name], (int, float)) and not name.startswith("_")]


def _spelling(node: Node, attribute: str) -> str | None:
    names = [*TRANSFORMS, *custom_names(node.handle)]
    return attribute if attribute in names else next((n for n in names if n.casefold() == attribute.casefold()), None)


def is_bone(item: Any) -> bool:
    return isinstance(item, bpy.types.PoseBone)


def channel(item: Any, name: str, index: int | None = None, custom: bool = False) -> Channel:
    return Channel(item.id_data, "" if item == item.id_data else item.path_from_id(), name, index, custom)


def shape_channel(item: Any, shape: str) -> Channel:
    return channel(item.data.shape_keys.key_blocks[shape], "value")


def obstacle(item: Any, part: str, axis: int) -> str | None:
    """Why one axis of a location, rotation or scale may not be keyed, if it may not."""
    if getattr(item, f"lock_{part}")[axis]:
        return "locked"
    if part == "location" and is_bone(item) and item.bone.use_connect:
        return "locked, the bone being connected"
    for rule in item.constraints:
        replaces = getattr(rule, "mix_mode", "REPLACE") == "REPLACE" and not getattr(rule, "use_offset", False)
        if rule.type in OVERRULING[part] and replaces and rule.target and not rule.mute and rule.influence == 1:
            if getattr(rule, "use_" + "xyz"[axis], True):
                return "driven by a constraint"
    name = rotation_name(item) if part == "rotation" else part
    indices = range(4) if len(getattr(item, name)) == 4 else [axis]
    return next(filter(None, (channel(item, name, index).obstacle() for index in indices)), None)


def has_euler(item: Any) -> bool:
    return item.rotation_mode not in ("QUATERNION", "AXIS_ANGLE")


def rotation_name(item: Any) -> str:
    return "rotation_euler" if has_euler(item) else f"rotation_{item.rotation_mode.lower()}"


def shown_unit(part: str) -> float:
    """What 1 in the sidebar is in Blender's own units."""
    units = bpy.context.scene.unit_settings
    if part == "rotation":
        return math.radians(1) if units.system_rotation == "DEGREES" else 1.0
    if part == "scale" or units.system == "NONE":
        return 1.0
    return METRES.get(units.length_unit, METRES["FEET"] if units.system == "IMPERIAL" else 1.0) / units.scale_length


def attribute_value(item: Any, attribute: str) -> float:
    if attribute not in TRANSFORMS:
        return float(item[attribute])
    part, axis = TRANSFORMS[attribute]
    if part != "rotation":
        return getattr(item, part)[axis] / shown_unit(part)
    angles = item.rotation_euler if has_euler(item) else item.matrix_basis.to_euler("XYZ")
    return angles[axis] / shown_unit(part)
