"""Shows `mimetic live` on a character. Nothing is keyed, and stopping puts the character back as it was."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, Sequence

import bpy  # type: ignore[import-not-found]
from mathutils import Quaternion  # type: ignore[import-not-found]

from ..names import Names, bare, plain_shape
from ..report import Refusal
from ..vmc import USUAL_PORT, Frame, Listener
from .channels import character, shape_names

EVERY_SECONDS = 1 / 120
# What skeletons call VMC's bones.
BONES = {
    "Head": ("head", "j_bip_c_head", "cc_base_head", "bip01 head"),
    "LeftEye": ("lefteye", "eye.l", "eye_l", "j_adj_l_faceeye", "cc_base_l_eye", "bip01 leye"),
    "RightEye": ("righteye", "eye.r", "eye_r", "j_adj_r_faceeye", "cc_base_r_eye", "bip01 reye"),
}


class Receiver:
    """Holds names, and no part of the scene, since an undo replaces those."""

    def __init__(self, port: int, for_network: bool, namespace: str | None, objects: Sequence[Any]) -> None:
        items = [block for block in character(namespace, objects)[1] if isinstance(block, bpy.types.Object)]
        shapes = [(item.name, name) for item in items for name in shape_names(item)]
        self._shapes = Names([(name, plain_shape(name), (owner, name)) for owner, name in shapes], plain_shape)
        bones = [(item.name, bone.name) for item in items if item.pose for bone in item.pose.bones]
        # Eyes that shapes turn would turn twice as far.
        wanted = ["Head"] if any(self._shapes.tiers("eyeLookInLeft")) else list(BONES)
        self._bones = {name: [own for own in bones if bare(own[1]).lower() in BONES[name]] for name in wanted}
        if not shapes and not any(self._bones.values()):
            raise Refusal("No shape keys and no head bone were found", "select the character")
        self._values: dict[tuple[str, str], float] = {}
        self._poses: dict[tuple[str, str], Any] = {}
        self.listener = Listener(port, for_network)

    def show(self, frame: Frame) -> None:
        # A character's own names come last, and so have the last word.
        for name, value in frame.shapes.items():
            for place, block in _shapes(next(filter(None, self._shapes.tiers(name)), [])):
                self._values.setdefault(place, block.value)
                block.value = value
        for name, (w, left, up, forward) in frame.turns.items():
            for place, bone in _bones(self._bones.get(name, [])):
                axes = (bone.id_data.matrix_world @ bone.bone.matrix_local).to_quaternion()
                turn = axes.inverted() @ Quaternion((w, left, -forward, up)).normalized() @ axes
                was = self._poses.setdefault(place, bone.matrix_basis.copy())
                bone.matrix_basis = was @ turn.to_matrix().to_4x4()

    def close(self) -> None:
        self.listener.close()
        for place, block in _shapes(self._values):
            block.value = self._values[place]
        for place, bone in _bones(self._poses):
            bone.matrix_basis = self._poses[place]


def _shapes(places: Iterable[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], Any]]:
    """Those that are still there, by their objects' names and their own."""
    for owner, name in places:
        item = bpy.data.objects.get(owner)
        if item and name in shape_names(item):
            yield (owner, name), item.data.shape_keys.key_blocks[name]


def _bones(places: Iterable[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], Any]]:
    for owner, name in places:
        item = bpy.data.objects.get(owner)
        if item and item.pose and name in item.pose.bones:
            yield (owner, name), item.pose.bones[name]


_receivers: list[Receiver] = []


def update() -> float:
    """Shows the latest frame. Blender's timer calls it again after the seconds that it gives."""
    for receiver in _receivers:
        frame = receiver.listener.latest()
        if frame:
            receiver.show(frame)
    return EVERY_SECONDS


def is_receiving() -> bool:
    return bool(bpy.app.timers.is_registered(update))


def start_receiving(
    port: int = USUAL_PORT, for_network: bool = False, namespace: str | None = None, objects: Sequence[Any] = ()
) -> int:
    """Gives the port, which is any free one for 0."""
    stop_receiving()
    _receivers.append(Receiver(port, for_network, namespace, objects))
    bpy.app.timers.register(update)
    bpy.app.handlers.load_pre.append(stop_receiving)
    return _receivers[0].listener.port


def stop_receiving(*_: Any) -> None:
    if is_receiving():
        bpy.app.timers.unregister(update)
    if stop_receiving in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(stop_receiving)
    while _receivers:
        _receivers.pop().close()
