"""The window in Maya."""

from __future__ import annotations

import re
from typing import Any, Callable

from maya import cmds  # type: ignore[import-not-found]

from ..report import Refusal, quoted
from .api import add_pose, import_curves, save_example, selected_controls, set_rest

WINDOW = "mimeticWindow"


def show() -> None:
    if cmds.window(WINDOW, exists=True):
        cmds.deleteUI(WINDOW)
    cmds.window(WINDOW, title="Mimetic")
    cmds.columnLayout(adjustableColumn=True, rowSpacing=4)
    fields = {
        "Curves": _file_field("Curves", "Mimetic curves (*.json)", mode=1),
        "Examples": _file_field("Examples", "Mimetic examples (*.csv)", mode=0),
        "Poses": _file_field("Poses", "Mimetic poses (*.toml)", mode=0),
    }
    fields.update((label, cmds.textFieldGrp(label=label)) for label in ("Start frame", "Timecode", "Namespace"))
    only = cmds.checkBox(label="Import onto the selection only")

    def text(label: str) -> str:
        command = cmds.textFieldButtonGrp if label in ("Curves", "Examples", "Poses") else cmds.textFieldGrp
        return command(fields[label], query=True, text=True).strip()

    def path(label: str) -> str:
        if not text(label):
            raise Refusal(f"{label} is empty", "choose a file")
        return text(label)

    def placing() -> dict[str, Any]:
        if not re.fullmatch(r"(-?\d+(\.\d*)?)?", text("Start frame")):
            raise Refusal(f"`{text('Start frame')}` is not a frame", "give a number, or leave it empty")
        start = float(text("Start frame")) if text("Start frame") else None
        return {"start": start, "timecode": text("Timecode"), "namespace": text("Namespace")}

    def importing() -> str:
        objects = _selection() if cmds.checkBox(only, query=True, value=True) else []
        return str(import_curves(path("Curves"), objects=objects, **placing()))

    def saving(write: Callable[..., int], label: str) -> str:
        objects = cmds.ls(selection=True, long=True) or []
        frame = write(path("Curves"), path(label), selected_controls(), objects=objects, **placing())
        return f"Saved the pose for frame {frame} of the take."

    def resting() -> str:
        joints = _selection(type="transform")
        set_rest(joints)
        return f"Set the rest of {quoted(joints)}."

    def button(label: str, action: Callable[[], str]) -> None:
        def pressed(*_: Any) -> None:
            try:
                message = action()
            except Refusal as refusal:
                message = str(refusal)
                cmds.warning(message)
            cmds.scrollField(messages, edit=True, text=message)

        cmds.button(label=label, command=pressed)

    button("Import Curves", importing)
    button("Save Example", lambda: saving(save_example, "Examples"))
    button("Add Pose", lambda: saving(add_pose, "Poses"))
    button("Set Rest", resting)
    messages = cmds.scrollField(editable=False, wordWrap=True, height=120)
    cmds.showWindow(WINDOW)


def _selection(**only: str) -> list[str]:
    selection = cmds.ls(selection=True, long=True, **only)
    if not selection:
        raise Refusal("Nothing is selected", "select the character's nodes")
    return selection


def _file_field(label: str, pattern: str, mode: int) -> str:
    def browse(*_: Any) -> None:
        for path in cmds.fileDialog2(caption=label, fileFilter=pattern, fileMode=mode) or []:
            cmds.textFieldButtonGrp(field, edit=True, text=path)

    field = cmds.textFieldButtonGrp(label=label, buttonLabel="Browse", buttonCommand=browse)
    return field
