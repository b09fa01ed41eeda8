"""The part of `maya.cmds` that the scripts use, as its reference describes it. An unknown flag is an error.

Values are kept in the scene's present units, and layers are all additive.
"""

from dataclasses import dataclass, field

import numpy as np

TRANSFORM = {"translate": ("doubleLinear", 0), "rotate": ("doubleAngle", 0), "scale": ("double", 1)}


@dataclass
class Attribute:
    value: object = 0
    type: str = "double"
    default: float = 0
    keyable: bool = True
    locked: bool = False
    # The type of the node that drives it.
    driver: str = ""
    keys: dict = field(default_factory=dict)


@dataclass
class Node:
    type: str
    uuid: str
    attributes: dict = field(default_factory=dict)
    geometry: str = ""
    # Of a layer: each attribute's id with its keys.
    members: dict = field(default_factory=dict)
    locked: bool = False


def sampled(keys, time):
    return float(np.interp(time, sorted(keys), [keys[at] for at in sorted(keys)]))


class Maya:
    def __init__(self):
        self.nodes, self.selection, self.widgets = {}, [], {}
        self.units = {"time": "film", "linear": "cm", "angle": "deg"}
        self.time, self.open_chunks = 1, 0

    # For building scenes

    def add(self, path, type, **attributes):
        self.nodes[path] = Node(type, f"UUID-{len(self.nodes)}", attributes)
        return self.nodes[path]

    def transform(self, path, type="transform", **values):
        attributes = {"rotateOrder": Attribute(0, "enum", keyable=False)}
        attributes["parentMatrix[0]"] = Attribute(list(np.eye(4).flat), "matrix", keyable=False)
        for axis in "XYZ":
            attributes.update({word + axis: Attribute(rest, kind, rest) for word, (kind, rest) in TRANSFORM.items()})
            for word in ["rotateAxis", "jointOrient"] if type == "joint" else ["rotateAxis"]:
                attributes[word + axis] = Attribute(0, "doubleAngle", keyable=False)
        for name, value in values.items():
            attributes.setdefault(name, Attribute()).value = value
        self.add(path, type, **attributes)

    def face(self, namespace, *shapes):
        self.transform(f"|{namespace}head")
        self.add(f"|{namespace}head|{namespace}headShape", "mesh")
        deformer = self.add(f"{namespace}shapes", "blendShape", **{shape: Attribute(0, "float") for shape in shapes})
        deformer.geometry = f"{namespace}headShape"

    def node(self, name):
        [path] = self.ls(name, long=True)
        return self.nodes[path]

    def plug(self, plug):
        node, attribute = plug.split(".", 1)
        return self.node(node).attributes[attribute]

    def played(self, plug, *times):
        return [self.getAttr(plug, time=time) for time in times]

    def _layers(self, attribute):
        return [node.members[id(attribute)] for node in self.nodes.values() if id(attribute) in node.members]

    def _editing(self):
        assert self.open_chunks, "an edit outside an undo chunk"

    # Commands

    def ls(self, name=None, long=False, type=None, selection=False, uuid=False):
        paths = [
            path
            for path in (self.selection if selection else self.nodes)
            if name in (None, path, path.rpartition("|")[2], self.nodes[path].uuid)
            and type in (None, self.nodes[path].type, self.nodes[path].type.replace("joint", "transform"))
        ]
        return [self.nodes[path].uuid if uuid else path if long else path.rpartition("|")[2] for path in paths]

    def nodeType(self, name):
        return name[len("input of type ") :] if name.startswith("input of type ") else self.node(name).type

    def objExists(self, plug):
        node, attribute = plug.split(".", 1)
        return bool(self.ls(node)) and attribute in self.node(node).attributes

    def blendShape(self, name, query, geometry):
        return [self.node(name).geometry]

    def aliasAttr(self, name, query):
        return [word for index, alias in enumerate(self.node(name).attributes) for word in (alias, f"weight[{index}]")]

    def listAttr(self, name, keyable, scalar=False):
        return [name for name, attribute in self.node(name).attributes.items() if attribute.keyable] or None

    def attributeQuery(self, name, node, exists=False, longName=False, listDefault=False):
        attributes = self.node(node).attributes
        if exists:
            return name in attributes
        return name if longName else [attributes[name].default]

    def addAttr(self, node, longName, dataType):
        self._editing()
        self.node(node).attributes[longName] = Attribute(None, dataType, keyable=False)

    def setAttr(self, plug, value, type):
        self._editing()
        self.plug(plug).value = value

    def getAttr(self, plug, type=False, lock=False, time=None):
        attribute, time = self.plug(plug), self.time if time is None else time
        if type or lock:
            return attribute.type if type else attribute.locked
        value = sampled(attribute.keys, time) if attribute.keys else attribute.value
        for keys in filter(None, self._layers(attribute)):
            value = value * sampled(keys, time) if ".scale" in plug else value + sampled(keys, time)
        return value

    def connectionInfo(self, plug, getExactDestination):
        return plug if self.listConnections(plug, True, False, True) else ""

    def listConnections(self, plug, source, destination, skipConversionNodes):
        attribute = self.plug(plug)
        layered = self._layers(attribute) and "animBlendNodeAdditive"
        kind = attribute.driver or layered or (attribute.keys and "animCurveTU")
        return [f"input of type {kind}"] if kind else None

    def animLayer(self, name, query=False, edit=False, attribute=None, lock=None, mute=None, findCurveForPlug=None):
        if not query and not edit:
            self._editing()
            assert name not in self.nodes
            self.add(name, "animLayer")
            return name
        layer = self.node(name)
        if edit and attribute:
            assert not layer.locked and not self.plug(attribute).locked
            layer.members.setdefault(id(self.plug(attribute)), {})
        elif edit:
            layer.locked = lock
        elif attribute:
            plugs = [f"{node}.{name}" for node in self.ls() for name in self.node(node).attributes]
            return [plug for plug in plugs if id(self.plug(plug)) in layer.members] or None
        elif findCurveForPlug:
            keys = layer.members[id(self.plug(findCurveForPlug))]
            return [keys] if keys else None
        else:
            return layer.locked if lock else False

    def cutKey(self, curve, clear):
        self._editing()
        curve.clear()

    def setKeyframe(self, plug, animLayer, time, value, noResolve, inTangentType, outTangentType, minimizeRotation):
        self._editing()
        assert noResolve and inTangentType == outTangentType == "linear" and not self.node(animLayer).locked
        self.node(animLayer).members[id(self.plug(plug))][time] = value

    def keyTangent(self, curve, edit, index, **tangent):
        self._editing()
        self.tangents.setdefault(sorted(curve)[index[0]], {}).update(tangent)

    def currentUnit(self, query, **which):
        return self.units[next(iter(which))]

    def currentTime(self, query):
        return self.time

    def playbackOptions(self, query, animationStartTime):
        return 1.0

    def undoInfo(self, openChunk=False, closeChunk=False, chunkName=None):
        self.open_chunks += openChunk - closeChunk

    def _widget(self, name=None, query=False, edit=False, exists=False, **flags):
        """Every part of the window is its flags, under its label."""
        if exists:
            return name in self.widgets
        if query:
            return self.widgets[name].get(next(iter(flags)), "")
        name = name or flags.get("label", "unlabelled")
        self.widgets.setdefault(name, {}).update(flags)
        return name

    window = showWindow = columnLayout = button = checkBox = scrollField = warning = _widget
    textFieldGrp = textFieldButtonGrp = _widget
