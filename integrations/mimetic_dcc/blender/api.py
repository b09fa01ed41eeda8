"""Puts curves on a character in Blender, and saves matched poses as examples."""

from __future__ import annotations

from typing import Any, Sequence

import bpy  # type: ignore[import-not-found]

from .. import curves, poses
from ..curves import Take
from ..examples import controls_or_saved, save
from ..keys import scaled
from ..matching import Node
from ..moments import Moment
from ..report import Refusal, Report
from . import channels, joints, layer
from .plan import Plan

LAST_FRAME = 1_048_574


def import_curves(
    path: str,
    start: float | None = None,
    timecode: str | None = None,
    namespace: str | None = None,
    objects: Sequence[Any] = (),
    y_up: bool = True,
) -> Report:
    """Keys a curves file on Mimetic's NLA track, in place of the character's last import.

    The take begins at scene frame `start`, or if `timecode` is given, that frame has that timecode.
    `namespace` and `objects` (or their names) choose among characters.
    `y_up` says that objects which serve as joints came from glTF, or went to it.
    """
    take = curves.read(path)
    bpy.context.view_layer.update()
    character, blocks = channels.character(namespace, objects)
    matches = character.match(take)
    matched = [channels.object_node(node.handle.id_data) for node in matches.nodes()]
    blocks.update((node.handle, node) for node in matched)
    earlier = [
        block
        for block, node in blocks.items()
        if layer.take_name(block) is not None
        and not block.library
        and character.supersedes(matched, node, layer.take_name(block) == take.name)
    ]
    first, stretch = _start(take, start, timecode, earlier), _fps() / take.fps
    length = (take.frames - 1) * stretch
    if not -LAST_FRAME <= first <= LAST_FRAME - length:
        raise Refusal(f"{path} would start at frame {first:.0f}, beyond Blender's range", "check the start or timecode")
    shapes = [channels.shape_channel(node.handle, shape) for node, shape, _ in matches.shapes]
    controls = [node.handle.id_data for node, _ in [*matches.attributes, *matches.joints]]
    for block in [*earlier, *(shape.block for shape in shapes), *controls]:
        layer.check(block)

    plan = Plan(take, matches, y_up)
    for block in dict.fromkeys([*earlier, *(channel.block for channel in plan.keys)]):
        timed = {channel: scaled(keys, time=stretch) for channel, keys in plan.keys.items() if channel.block == block}
        spared = {channel for channel in plan.spared if channel.block == block}
        plan.report.notes += layer.write(block, timed, spared, take.name, first, length)
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return plan.report


def _fps() -> float:
    render = bpy.context.scene.render
    # The base is stored in single precision, which makes 1.001 inexact.
    return render.fps / round(render.fps_base, 6)


def _start(take: Take, start: float | None, timecode: str | None, blocks: Sequence[Any]) -> float:
    if start is None and not timecode:
        for block in blocks:
            if layer.take_name(block) == take.name:
                return layer.start(block)
    frame = take.usual_frame(bpy.context.scene.frame_start, timecode) if start is None else start
    return take.start(frame, timecode, _fps())


def save_example(
    muscles: str,
    examples: str,
    controls: Sequence[str] = (),
    start: float | None = None,
    timecode: str | None = None,
    namespace: str | None = None,
    objects: Sequence[Any] = (),
) -> int:
    """Adds the present pose to an examples file, and returns the frame of the take that it was paired with.

    `controls` are columns such as `shape:smile`; by default, those that the file has.
    """
    columns = controls_or_saved(controls, examples)
    return save(examples, _moment(muscles, columns, start, timecode, namespace, objects))


def add_pose(
    muscles: str,
    file: str,
    controls: Sequence[str],
    start: float | None = None,
    timecode: str | None = None,
    namespace: str | None = None,
    objects: Sequence[Any] = (),
) -> int:
    """The same for a TOML file of taught poses."""
    return poses.save(file, _moment(muscles, controls, start, timecode, namespace, objects))


def _moment(
    muscles: str,
    controls: Sequence[str],
    start: float | None,
    timecode: str | None,
    namespace: str | None,
    objects: Sequence[Any],
) -> Moment:
    take = curves.read(muscles)
    character, blocks = channels.character(namespace, objects)
    values, posed = {}, []
    for column in controls:
        kind, node, name = character.control(column)
        values[column] = _value(kind, node, name)
        posed.append(channels.object_node(node.handle.id_data))
    own = [block for block, node in blocks.items() if character.supersedes(posed, node, True)]
    elapsed = bpy.context.scene.frame_current_final - _start(take, start, timecode, own)
    return Moment.of(take, elapsed * take.fps / _fps(), values)


def _value(kind: str, node: Node, name: str) -> float:
    if kind == "shape":
        return channels.shape_channel(node.handle, name).get()
    part = curves.joint_channel(name)
    if kind == "attribute" or not part:
        return channels.attribute_value(node.handle, name)
    if not channels.is_bone(node.handle):
        raise Refusal(f"`{node.label}` is not a bone", f"save it as `attribute:{node.name}.{name}`")
    return joints.bone_value(node.handle, *part)


def selected_controls() -> list[str]:
    """The columns for what is selected, less its locked and driven channels."""
    columns = []
    for item in bpy.context.selected_pose_bones or bpy.context.selected_objects:
        bone = channels.is_bone(item)
        shapes = [] if bone else channels.shape_names(item)
        columns += [f"shape:{shape}" for shape in shapes if not channels.shape_channel(item, shape).obstacle()]
        columns += [
            f"{'joint' if bone else 'attribute'}:{item.name}.{name}"
            for name, (part, axis) in channels.TRANSFORMS.items()
            if not shapes and part != "scale" and not channels.obstacle(item, part, axis)
        ]
        columns += [
            f"attribute:{item.name}.{name}"
            for name in channels.custom_names(item)
            if not channels.channel(item, name, custom=True).obstacle()
        ]
    return list(dict.fromkeys(columns))
