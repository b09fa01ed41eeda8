"""The scene's controls beside the actor's muscles at one frame, and the safe way to save such things."""

from __future__ import annotations

import math
import os
import shutil
import tempfile
from dataclasses import dataclass

from .curves import Take
from .names import bare, plain_shape
from .report import Refusal

# The head's motion, which an export may hold beside the muscles.
HEAD = "head_pose."


@dataclass
class Moment:
    take: str
    frame: int
    muscles: dict[str, float]
    # By columns such as `shape:smile`.
    controls: dict[str, float]

    @classmethod
    def of(cls, take: Take, at: float, controls: dict[str, float]) -> Moment:
        """Pairs the controls' values with the muscles at the frame nearest to `at`."""
        frame = math.floor(at + 0.5)
        muscles = [curve for curve in take.curves if not curve.name.startswith(HEAD)]
        if not muscles or any(curve.kind != "shape" for curve in muscles):
            cause = f"{take.path} holds a character's controls, not muscles"
            raise Refusal(cause, "export it with no character or map")
        if not 0 <= frame < take.frames:
            raise Refusal(
                f"The current time is frame {frame} of `{take.name}`, which has frames 0 to {take.frames - 1}",
                "go to a time within the take, or give the frame at which it starts",
            )
        values: dict[str, float] = {}
        for column, value in controls.items():
            if _heading(column) in values:
                raise Refusal(f"Two controls would be saved as `{_heading(column)}`", "choose one, or rename one")
            values[_heading(column)] = value
        return cls(take.name, frame, {curve.name: curve.at(frame) for curve in muscles}, values)


def _heading(column: str) -> str:
    """A control's column without namespaces, so that it suits any scene."""
    kind, _, name = column.partition(":")
    return f"{kind}:{plain_shape(name) if kind == 'shape' else bare(name)}"


def replace(path: str, text: str) -> None:
    """Swaps in a whole new file, so that a crash or a full disk loses nothing earlier."""
    target = os.path.realpath(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".mimetic-", dir=os.path.dirname(target)) as folder:
            partial = os.path.join(folder, "partial")
            with open(partial, "w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if os.path.exists(target):
                shutil.copymode(target, partial)
            os.replace(partial, target)
    except OSError as error:
        remedy = "check its folder, and close it in other programs"
        raise Refusal(f"{path} cannot be written: {error.strerror}", remedy) from error
