"""Finds the channels of one character for a take's curves."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Sequence

from .curves import Curve, Take, joint_channel
from .in_betweens import split
from .keys import Keys
from .names import Names, bare, plain_shape, within
from .report import Refusal, quoted


@dataclass(eq=False)
class Node:
    """A mesh, control or joint of the scene."""

    handle: Any
    name: str
    # Tells it from others of its name.
    label: str
    namespace: str
    # The name without namespaces, or the number that a copy is given.
    stem: str
    # What it belongs to, the surest sign first, such as its skeleton and its topmost parent; "" for none.
    family: tuple[str, ...] = ()

    def same_character(self, other: Node) -> bool | None:
        """None where nothing tells, as with two meshes that have no parent."""
        if self.label == other.label:
            return True
        if self.namespace or other.namespace:
            return within(self.namespace, other.namespace) or within(other.namespace, self.namespace)
        for ours, theirs in zip(self.family, other.family):
            if ours and theirs:
                return ours == theirs
        return False if self.stem == other.stem else None


class Mesh:
    """A node's shapes."""

    def __init__(self, node: Node, shapes: Iterable[str]) -> None:
        self.node = node
        self._names = Names(((shape, plain_shape(shape), shape) for shape in shapes), plain_shape)

    def find(self, *names: str) -> tuple[int, list[str]]:
        """The shapes that match best, after a rank that is lower for a better match."""
        # A rig's file may have `deformer.shape`, whatever the deformer is called.
        spellings = [*names, names[0].split(".", 1)[-1]]
        for rank, shapes in enumerate(tier for name in spellings for tier in self._names.tiers(name)):
            if len({plain_shape(shape) for shape in shapes}) > 1:
                raise Refusal(f"`{names[0]}` could be any of {quoted(shapes)} on `{self.node.label}`", "rename one")
            if shapes:
                return rank, shapes
        return 0, []


@dataclass
class Matches:
    shapes: list[tuple[Node, str, Keys]] = field(default_factory=list)
    attributes: dict[tuple[Node, str], Curve] = field(default_factory=dict)
    # The curves of each joint's rotation or translation, by axis.
    joints: dict[tuple[Node, str], dict[int, Curve]] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)

    def nodes(self) -> list[Node]:
        others = [node for node, _ in [*self.attributes, *self.joints]]
        return list(dict.fromkeys([node for node, _, _ in self.shapes] + others))


class Character:
    """The part of a scene in which channels are looked for.

    `pools` are searched in order. `attribute` gives a node's own spelling of an attribute, if it has it.
    `chosen` says that the user named the objects, so that loose parts need not be told apart.
    """

    def __init__(
        self,
        meshes: Sequence[Mesh],
        pools: Sequence[Sequence[Node]],
        attribute: Callable[[Node, str], str | None],
        chosen: bool,
    ) -> None:
        self._meshes, self._attribute, self._chosen = meshes, attribute, chosen
        self._pools = [Names(((node.name, node.stem, node) for node in pool), bare) for pool in pools]

    def match(self, take: Take) -> Matches:
        matches, used = Matches(), set()
        holders: dict[Curve, list[Node]] = {}
        for mesh in self._meshes:
            for curve, shares in _shape_keys(take, mesh).items():
                holders.setdefault(curve, []).append(mesh.node)
                matches.shapes += [(mesh.node, shape, keys) for shape, keys in shares]
        for curve, nodes in holders.items():
            self._one_character(curve.source, nodes)
            used.add(curve)
        for curve in take.curves:
            found = None if curve.kind == "shape" else self.channel(curve.source) or self.channel(curve.name)
            if not found:
                continue
            part = joint_channel(found[1])
            if curve.kind == "attribute":
                used.add(matches.attributes.setdefault(found, curve))
            elif part and part[0] == curve.kind:
                used.add(matches.joints.setdefault((found[0], curve.kind), {}).setdefault(part[1], curve))
        matches.unmatched = [curve.name for curve in take.curves if curve not in used]
        if not used:
            raise Refusal(
                f"None of the {len(take.curves)} curves in {take.path} has a channel here",
                "check the namespace and objects, or export with `--character` and this character's rig",
            )
        return matches

    def channel(self, name: str) -> tuple[Node, str] | None:
        """The node and attribute that `node.attribute` names."""
        node_name, _, attribute = name.rpartition(".")
        for tier in zip(*(pool.tiers(node_name) for pool in self._pools)):
            for nodes in tier:
                spelt = [(node, self._attribute(node, attribute)) for node in nodes]
                found = [(node, spelling) for node, spelling in spelt if spelling]
                if len(found) > 1:
                    raise _ambiguous(name, [node for node, _ in found])
                if found:
                    return found[0]
        return None

    def control(self, column: str) -> tuple[str, Node, str]:
        """The kind, node and channel of a column of the examples file."""
        kind, _, name = column.partition(":")
        if kind == "shape":
            shapes = [(mesh.node, shape) for mesh in self._meshes for shape in mesh.find(name)[1]]
            self._one_character(name, [node for node, _ in shapes])
            found = shapes[0] if shapes else None
        elif kind == "attribute" or (kind == "joint" and joint_channel(name.rpartition(".")[2])):
            found = self.channel(name)
        else:
            raise Refusal(f"`{column}` is not a control", "write shape:NAME, attribute:node.attr or joint:jaw.rotateX")
        if not found:
            raise Refusal(f"The character has no `{column}`", "check its name, the namespace and the objects")
        return kind, found[0], found[1]

    def supersedes(self, matched: Sequence[Node], node: Node, same_take: bool) -> bool:
        """Whether an import onto `matched` ends an earlier one on `node`, which may be another character."""
        verdicts = {node.same_character(other) for other in matched}
        return self._chosen or True in verdicts or (same_take and False not in verdicts)

    def _one_character(self, name: str, nodes: Sequence[Node]) -> None:
        for first, second in itertools.combinations(nodes, 2):
            if first.same_character(second) is False and (not self._chosen or first.namespace != second.namespace):
                raise _ambiguous(name, [first, second])


def _ambiguous(name: str, nodes: Sequence[Node]) -> Refusal:
    return Refusal(
        f"`{name}` is ambiguous: it is on {quoted(sorted(node.label for node in nodes))}",
        "give one character's namespace or objects",
    )


def _shape_keys(take: Take, mesh: Mesh) -> dict[Curve, list[tuple[str, Keys]]]:
    found = [(*mesh.find(curve.source, curve.name), curve) for curve in take.curves if curve.kind == "shape"]
    owners: dict[str, Curve] = {}
    # Where two curves want one shape, as `smile` and `Smile` may, the closer name has it.
    for _, shapes, curve in sorted(found, key=lambda entry: entry[0]):
        for shape in shapes:
            owners.setdefault(shape, curve)
    shares = {}
    for curve in dict.fromkeys(owners.values()):
        sculpts = {1.0: [shape for shape, owner in owners.items() if owner is curve]}
        for between in take.in_betweens:
            if between.of in (curve.source, curve.name) and between.at not in (0, 1):
                free = [shape for shape in mesh.find(between.source)[1] if shape not in owners]
                if free:
                    sculpts[between.at] = free
        shares[curve] = [(shape, keys) for shapes, keys in split(curve.keys, sculpts) for shape in shapes]
    return shares
