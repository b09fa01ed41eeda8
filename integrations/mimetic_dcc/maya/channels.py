"""Maya's blend shapes, controls and joints, seen as the channels that a curves file names."""

from __future__ import annotations

import math
from typing import Sequence

from maya import cmds  # type: ignore[import-not-found]

from ..curves import JOINT_CHANNELS
from ..keys import Keys
from ..matching import Character, Mesh, Node
from ..names import bare, within
from ..report import Refusal
from . import layer
from .rotations import Matrix, apply, from_euler, product, to_euler, transposed

REST = "mimeticRest"
ORDERS = ("xyz", "yzx", "zxy", "xzy", "yxz", "zyx")


def character(namespace: str | None, objects: Sequence[str]) -> tuple[Character, dict[str, Node]]:
    """What is to be searched, and each of its nodes by full name."""
    roots = []
    for name in objects:
        found = cmds.ls(name, long=True)
        if len(found or []) != 1:
            raise Refusal(f"`{name}` does not name one node", "check it, or give its full path")
        roots += found

    def chosen(path: str) -> bool:
        return not roots or any(path == root or path.startswith(root + "|") for root in roots)

    def wanted(node: Node) -> bool:
        return not namespace or within(node.namespace, namespace)

    nodes = {path: _node(path, path) for path in cmds.ls(long=True) if chosen(path)}
    meshes = []
    for deformer in cmds.ls(type="blendShape") or []:
        paths = meshes_of(deformer)
        if paths and (chosen(deformer) or any(map(chosen, paths))):
            node = nodes[deformer] = _node(deformer, paths[0])
            if wanted(node):
                meshes.append(Mesh(node, targets(deformer)))
    nodes = {path: node for path, node in nodes.items() if wanted(node)}
    return Character(meshes, [list(nodes.values())], _spelling, bool(objects)), nodes


def _node(path: str, place: str) -> Node:
    """`place` is where it stands in the outliner: for a blend shape, at its mesh."""
    name, steps = path.rpartition("|")[2], place.split("|")
    namespace = layer.namespace_of(path) or layer.namespace_of(place)
    return Node(path, name, path, namespace, bare(name), (steps[1] if len(steps) > 2 else "",))


def meshes_of(deformer: str) -> list[str]:
    """The transforms of the meshes that a blend shape deforms."""
    shapes = cmds.blendShape(deformer, query=True, geometry=True) or []
    return [path.rpartition("|")[0] for shape in shapes for path in cmds.ls(shape, long=True)]


def targets(deformer: str) -> list[str]:
    pairs = cmds.aliasAttr(deformer, query=True) or []
    return [alias for alias, attribute in zip(pairs[::2], pairs[1::2]) if attribute.startswith("weight[")]


def _spelling(node: Node, attribute: str) -> str | None:
    if cmds.nodeType(node.handle) == "blendShape" and attribute in targets(node.handle):
        return attribute
    # Maya would read any other character as a pattern or as syntax.
    if attribute.isidentifier() and cmds.attributeQuery(attribute, node=node.handle, exists=True):
        return cmds.attributeQuery(attribute, node=node.handle, longName=True)
    names = cmds.listAttr(node.handle, keyable=True) or []
    return next((name for name in names if name.casefold() == attribute.casefold()), None)


def default(node: str, attribute: str) -> float:
    if cmds.nodeType(node) == "blendShape" and attribute in targets(node):
        return 0.0
    return (cmds.attributeQuery(attribute, node=node, listDefault=True) or [0.0])[0]


def plugs(node: str, word: str) -> list[str]:
    return [f"{node}.{word}{letter}" for letter in "XYZ"]


def _triple(node: str, word: str) -> list[float]:
    """In millimetres or degrees."""
    return [cmds.getAttr(plug) * layer.unit(plug) for plug in plugs(node, word)]


def _pose(node: str) -> dict[str, list[float]]:
    return {kind: _triple(node, word) for kind, word in JOINT_CHANNELS.items()}


def has_rest(node: str) -> bool:
    return layer.load(node, REST) is not None


def set_rest(node: str) -> None:
    layer.store(node, REST, _pose(node))


class Joint:
    """Converts between a transform's channels, and degrees and millimetres from its rest."""

    def __init__(self, node: str) -> None:
        self._node = node
        self._rest = layer.load(node, REST) or _pose(node)
        self._order = ORDERS[cmds.getAttr(f"{node}.rotateOrder")]
        self._axis = from_euler(_triple(node, "rotateAxis"))
        self._turn = self._turned(self._rest["rotation"])
        orient = _triple(node, "jointOrient") if cmds.nodeType(node) == "joint" else [0.0] * 3
        # Its own axes in its parent's space, and how much longer each is in the world.
        self._axes = product(from_euler(orient), self._turn)
        parent = cmds.getAttr(f"{node}.parentMatrix[0]")
        space = transposed([parent[row : row + 3] for row in (0, 4, 8)])
        self._scales = [math.sqrt(sum(x * x for x in apply(space, axis))) or 1 for axis in transposed(self._axes)]

    def _turned(self, angles: Sequence[float]) -> Matrix:
        return product(from_euler(angles, self._order), self._axis)

    def value(self, kind: str, axis: int) -> float:
        now = _triple(self._node, JOINT_CHANNELS[kind])
        if kind == "rotation":
            return to_euler(product(transposed(self._turn), self._turned(now)))[axis]
        shift = [value - rest for value, rest in zip(now, self._rest[kind])]
        return apply(transposed(self._axes), shift)[axis] * self._scales[axis]

    def keys(self, kind: str, samples: Sequence[tuple[float, list[float]]]) -> dict[str, tuple[Keys, float]]:
        """Each plug's keys and rest, in the Channel Box's units."""
        rows, rest = [], self._rest[kind]
        row = rest
        for frame, values in samples:
            if kind == "rotation":
                row = to_euler(product(self._turn, from_euler(values), transposed(self._axis)), self._order, row)
            else:
                shift = apply(self._axes, [value / scale for value, scale in zip(values, self._scales)])
                row = [place + step for place, step in zip(rest, shift)]
            rows.append((frame, row))
        names = plugs(self._node, JOINT_CHANNELS[kind])
        unit = layer.unit(names[0])
        return {
            plug: ([(frame, round(row[axis] / unit, 9)) for frame, row in rows], rest[axis] / unit)
            for axis, plug in enumerate(names)
        }
