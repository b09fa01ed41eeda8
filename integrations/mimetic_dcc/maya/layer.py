"""Mimetic's animation layers: how their keys are kept apart from the animator's, and added to them."""

from __future__ import annotations

import json
import math
from typing import Any

from maya import cmds  # type: ignore[import-not-found]

from ..keys import Keys, is_spline, scaled, thinned
from ..report import Refusal

NAME = "Mimetic"
# An attribute of our layers. It marks them whatever they are renamed to.
STATE = "mimeticState"
MILLIMETRES = {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "yd": 914.4, "mi": 1609344}
DEGREES = {"deg": 1, "rad": 57.29577951308232}
# A layer multiplies these, and adds the rest.
SCALES = ("scaleX", "scaleY", "scaleZ")


def namespace_of(node: str) -> str:
    return node.rpartition("|")[2].rpartition(":")[0]


def unit(plug: str) -> float:
    """What 1 in the Channel Box is in millimetres or degrees."""
    kind = cmds.getAttr(plug, type=True)
    if kind == "doubleLinear":
        return MILLIMETRES[cmds.currentUnit(query=True, linear=True)]
    return DEGREES[cmds.currentUnit(query=True, angle=True)] if kind == "doubleAngle" else 1


def _inputs(plug: str) -> list[str]:
    """The types of the nodes that feed a plug, or the compound that it is part of."""
    fed = cmds.connectionInfo(plug, getExactDestination=True)
    nodes = cmds.listConnections(fed, source=True, destination=False, skipConversionNodes=True) if fed else None
    return [cmds.nodeType(node) for node in nodes or []]


def obstacle(plug: str) -> str | None:
    """Why a plug may not be keyed, if it may not."""
    if cmds.getAttr(plug, lock=True):
        return "locked"
    # Keys in time are animCurveT*; driven keys are animCurveU*.
    if any(not kind.startswith(("animCurveT", "animBlendNode")) for kind in _inputs(plug)):
        return "driven"
    if cmds.getAttr(plug, type=True) not in ("double", "float", "doubleLinear", "doubleAngle"):
        return "a layer cannot add to its type"
    return None


def load(node: str, attribute: str) -> Any:
    if not cmds.attributeQuery(attribute, node=node, exists=True):
        return None
    return json.loads(cmds.getAttr(f"{node}.{attribute}") or "null")


def store(node: str, attribute: str, value: Any) -> None:
    if not cmds.attributeQuery(attribute, node=node, exists=True):
        cmds.addAttr(node, longName=attribute, dataType="string")
    cmds.setAttr(f"{node}.{attribute}", json.dumps(value), type="string")


class Layer:
    """The additive layer of one namespace. It is made when it is first written to."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self.name: str | None = None
        # For each plug: its take, that take's start in seconds, and the value that it had if it had no keys.
        self.records: dict[str, dict[str, Any]] = {}
        for name in cmds.ls(type="animLayer") or []:
            state, plugs = load(name, STATE), cmds.animLayer(name, query=True, attribute=True) or []
            if state is not None and any(namespace_of(plug.partition(".")[0]) == namespace for plug in plugs):
                self.name = name
                # UUIDs outlast renaming, but two references to one file have the same ones.
                for identity, attribute, record in state:
                    for node in cmds.ls(identity, long=True) or []:
                        if namespace_of(node) == namespace and cmds.objExists(f"{node}.{attribute}"):
                            self.records[f"{node}.{attribute}"] = record
                break

    def check(self) -> None:
        if self.name and not cmds.animLayer(self.name, query=True, lock=True):
            raise Refusal(
                f"The layer `{self.name}` has been unlocked, so it may hold keys of yours",
                "copy those to a layer of your own, and lock it again",
            )

    def write(self, curves: dict[str, tuple[Keys, float]], stale: list[str], take: str, start: float) -> list[str]:
        """Keys each plug's values, given with its rest, and silences `stale`. Returns notes for the user."""
        for plug in curves:
            if plug not in self.records:
                self.records[plug] = {"still": None if _inputs(plug) else cmds.getAttr(plug) * unit(plug)}
            self.records[plug].update(take=take, start=start)
        name = self.name = self.name or cmds.animLayer(f"{NAME}_{self._namespace.replace(':', '_')}".rstrip("_"))
        cmds.animLayer(name, edit=True, lock=False)
        try:
            for plug, (keys, rest) in curves.items():
                still = self.records[plug]["still"]
                _key(name, plug, keys, rest if still is None else still / unit(plug))
            for plug in stale:
                # It stays on the layer, since a node's three rotations can only leave together.
                _key(name, plug, [(0, 1)], 1)
                self.records[plug]["take"] = None
        finally:
            parts = [(*plug.split(".", 1), record) for plug, record in self.records.items()]
            store(name, STATE, [[cmds.ls(node, uuid=True)[0], attribute, record] for node, attribute, record in parts])
            # Unlocked, it would catch the animator's keys, and the next import would lose them.
            cmds.animLayer(name, edit=True, lock=True)
        return [f"The layer `{name}` is muted."] if cmds.animLayer(name, query=True, mute=True) else []


def _key(layer: str, plug: str, keys: Keys, beneath: float) -> None:
    cmds.animLayer(layer, edit=True, attribute=plug)
    for curve in cmds.animLayer(layer, query=True, findCurveForPlug=plug) or []:
        cmds.cutKey(curve, clear=True)
    multiplied = plug.rpartition(".")[2] in SCALES
    keys = thinned(scaled(keys, gain=1 / (beneath or 1)) if multiplied else scaled(keys, offset=-beneath))
    for time, value, *_ in keys:
        cmds.setKeyframe(
            plug,
            animLayer=layer,
            time=time,
            value=value,
            noResolve=True,
            inTangentType="linear",
            outTangentType="linear",
            minimizeRotation=False,
        )
    if is_spline(keys):
        (curve,) = cmds.animLayer(layer, query=True, findCurveForPlug=plug)
        for index, key in enumerate(keys):
            before, after = (math.degrees(math.atan(slope)) for slope in key[2:])
            cmds.keyTangent(curve, edit=True, index=(index, index), lock=False)
            cmds.keyTangent(curve, edit=True, index=(index, index), inAngle=before, outAngle=after)
