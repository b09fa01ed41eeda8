"""Puts curves on a character in Maya, and saves matched poses as examples."""

from __future__ import annotations

import re
from contextlib import contextmanager
from typing import Any, Iterator, Sequence

from maya import cmds  # type: ignore[import-not-found]

from .. import curves, poses
from ..curves import Take
from ..examples import controls_or_saved, save
from ..keys import Keys, scaled
from ..matching import Character, Matches, Node
from ..moments import Moment
from ..report import Refusal, Report
from . import channels, layer

RATES = {"game": 15, "film": 24, "pal": 25, "ntsc": 30, "show": 48, "palf": 50, "ntscf": 60, "sec": 1, "millisec": 1000}


def import_curves(
    path: str,
    start: float | None = None,
    timecode: str | None = None,
    namespace: str | None = None,
    objects: Sequence[str] = (),
) -> Report:
    """Keys a curves file on Mimetic's animation layer, in place of the character's last import.

    The take begins at scene frame `start`, or if `timecode` is given, that frame has that timecode.
    `namespace` and `objects` choose among characters.
    """
    take, fps = curves.read(path), _fps()
    character, nodes = channels.character(namespace, objects)
    matches = character.match(take)
    layers, earlier = _earlier(take, character, nodes, matches.nodes())
    first = _start(take, start, timecode, earlier)

    report, timed = Report(unmatched=matches.unmatched), {}
    for plug, (keys, rest) in _plan(take, matches).items():
        obstacle = layer.obstacle(plug)
        if not obstacle:
            timed[plug] = scaled(keys, time=fps / take.fps, start=first), rest
            report.keyed.append(plug)
        elif any(abs(value - rest) > 1e-6 for _, value, *_ in keys) or _named(plug, matches):
            report.skipped[plug] = obstacle
    stale = [plug for plug in earlier if plug not in timed and not layer.obstacle(plug)]
    spaces = sorted({_space(plug) for plug in [*timed, *stale]})
    for space in spaces:
        layers[space].check()

    with _one_undo():
        for node, kind in matches.joints:
            moved = any(plug in timed for plug in channels.plugs(node.handle, curves.JOINT_CHANNELS[kind]))
            if moved and not channels.has_rest(node.handle):
                channels.set_rest(node.handle)
                report.notes.append(f"Took the present pose of `{node.label}` for its rest.")
        for space in spaces:
            fresh = {plug: entry for plug, entry in timed.items() if _space(plug) == space}
            silenced = [plug for plug in stale if _space(plug) == space]
            report.notes += layers[space].write(fresh, silenced, take.name, first / fps)
    return report


def _plan(take: Take, matches: Matches) -> dict[str, tuple[Keys, float]]:
    """Each plug's values, and its value at rest."""
    plan: dict[str, tuple[Keys, float]] = {}
    for (node, kind), axes in matches.joints.items():
        plan.update(channels.Joint(node.handle).keys(kind, curves.joint_samples(take, kind, axes)))
    for (node, attribute), curve in matches.attributes.items():
        plan[f"{node.handle}.{attribute}"] = curve.keys, channels.default(node.handle, attribute)
    for node, shape, keys in matches.shapes:
        plan[f"{node.handle}.{shape}"] = keys, 0.0
    return plan


def _named(plug: str, matches: Matches) -> bool:
    """Whether the file asks for a plug. A joint's other axes only come along with one that it asks for."""
    path, _, attribute = plug.partition(".")
    part = curves.joint_channel(attribute)
    return not part or not any(node.handle == path and kind == part[0] for node, kind in matches.joints)


def _space(plug: str) -> str:
    return layer.namespace_of(plug.partition(".")[0])


def _earlier(
    take: Take, character: Character, nodes: dict[str, Node], matched: Sequence[Node]
) -> tuple[dict[str, layer.Layer], dict[str, dict[str, Any]]]:
    """The layer of each namespace, and what earlier imports recorded of this character's plugs."""
    layers = {space: layer.Layer(space) for space in sorted({layer.namespace_of(path) for path in nodes})}
    records = {}
    for own in layers.values():
        for plug, record in own.records.items():
            node = nodes.get(plug.partition(".")[0])
            if node and record["take"] is not None and character.supersedes(matched, node, record["take"] == take.name):
                records[plug] = record
    return layers, records


def _fps() -> float:
    unit = cmds.currentUnit(query=True, time=True)
    if unit in RATES:
        return RATES[unit]
    found = re.fullmatch(r"([\d.]+)(fps|df)", unit)
    if not found:
        raise Refusal(f"The scene's time is in `{unit}`", "choose a frame rate in Maya's preferences")
    fps = float(found.group(1))
    broadcast = round(fps) * 1000 / 1001
    return broadcast if abs(fps - broadcast) < fps * 2e-4 else fps


def _start(take: Take, start: float | None, timecode: str | None, records: dict[str, dict[str, Any]]) -> float:
    if start is None and not timecode:
        for record in records.values():
            if record["take"] == take.name:
                return record["start"] * _fps()
    usual = take.usual_frame(cmds.playbackOptions(query=True, animationStartTime=True), timecode)
    return take.start(usual if start is None else start, timecode, _fps())


@contextmanager
def _one_undo() -> Iterator[None]:
    cmds.undoInfo(openChunk=True, chunkName=layer.NAME)
    try:
        yield
    finally:
        cmds.undoInfo(closeChunk=True)


def save_example(
    muscles: str,
    examples: str,
    controls: Sequence[str] = (),
    start: float | None = None,
    timecode: str | None = None,
    namespace: str | None = None,
    objects: Sequence[str] = (),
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
    objects: Sequence[str] = (),
) -> int:
    """The same for a TOML file of taught poses."""
    return poses.save(file, _moment(muscles, controls, start, timecode, namespace, objects))


def _moment(
    muscles: str,
    controls: Sequence[str],
    start: float | None,
    timecode: str | None,
    namespace: str | None,
    objects: Sequence[str],
) -> Moment:
    take = curves.read(muscles)
    character, nodes = channels.character(namespace, objects)
    values, posed = {}, []
    for column in controls:
        kind, node, name = character.control(column)
        values[column] = _value(kind, node.handle, name)
        posed.append(node)
    first = _start(take, start, timecode, _earlier(take, character, nodes, posed)[1])
    return Moment.of(take, (cmds.currentTime(query=True) - first) * take.fps / _fps(), values)


def _value(kind: str, node: str, name: str) -> float:
    part = curves.joint_channel(name)
    if kind != "joint" or not part:
        return float(cmds.getAttr(f"{node}.{name}"))
    if not channels.has_rest(node):
        raise Refusal(f"The rest of `{node}` is not known", "put it at rest, select it and press Set Rest")
    return channels.Joint(node).value(*part)


def set_rest(joints: Sequence[str]) -> None:
    """Takes the present pose of joints for their rest."""
    with _one_undo():
        for joint in joints:
            channels.set_rest(joint)


def selected_controls() -> list[str]:
    """The columns for what is selected, less its locked and driven channels."""
    columns = []
    deformers = cmds.ls(type="blendShape") or []
    for path in cmds.ls(selection=True, long=True) or []:
        own = [deformer for deformer in deformers if deformer == path or path in channels.meshes_of(deformer)]
        for deformer in own:
            free = [shape for shape in channels.targets(deformer) if not layer.obstacle(f"{deformer}.{shape}")]
            columns += [f"shape:{shape}" for shape in free]
        for name in [] if own else cmds.listAttr(path, keyable=True, scalar=True) or []:
            if name not in layer.SCALES and "." not in name and not layer.obstacle(f"{path}.{name}"):
                joint = cmds.nodeType(path) == "joint" and curves.joint_channel(name)
                columns.append(f"{'joint' if joint else 'attribute'}:{path.rpartition('|')[2]}.{name}")
    return list(dict.fromkeys(columns))
