"""The examples file that `mimetic retarget learn` reads: one row for each matched pose."""

from __future__ import annotations

import csv
import math
import os
import shutil
import tempfile
from typing import Sequence

from .curves import Take
from .names import bare, plain_shape
from .report import Refusal, quoted

CONTROLS = ("shape:", "attribute:", "joint:")
# The head's motion, which an export may hold beside the muscles.
HEAD = "head_pose."


def controls_or_saved(controls: Sequence[str], path: str) -> Sequence[str]:
    """`controls`, or if there are none, those that the examples file already has."""
    controls = controls or [column for column in _read(path)[0] if column.startswith(CONTROLS)]
    if not controls:
        raise Refusal("No controls are chosen", "select or name the controls that the examples are to hold")
    return controls


def save(path: str, take: Take, at: float, controls: dict[str, float]) -> int:
    """Pairs the controls' values with the muscles at the frame nearest to `at`, which it returns."""
    frame = math.floor(at + 0.5)
    cells = _cells(take, frame, controls)
    header, rows = _read(path)
    header = header or list(cells)
    _check_columns(path, header, list(cells))

    def moment(row: list[str]) -> list[str]:
        return [cell for column, cell in zip(header, row) if not column.startswith(CONTROLS)]

    row = [cells[column] for column in header]
    # The muscles are compared too, since two takes may have one name.
    place = next((index for index, old in enumerate(rows) if moment(old) == moment(row)), len(rows))
    rows[place : place + 1] = [row]
    _write(path, [header, *rows])
    return frame


def _cells(take: Take, frame: int, controls: dict[str, float]) -> dict[str, str]:
    muscles = [curve for curve in take.curves if not curve.name.startswith(HEAD)]
    if not muscles or any(curve.kind != "shape" for curve in muscles):
        raise Refusal(f"{take.path} holds a character's controls, not muscles", "export it with no character or map")
    if not 0 <= frame < take.frames:
        raise Refusal(
            f"The current time is frame {frame} of `{take.name}`, which has frames 0 to {take.frames - 1}",
            "go to a time within the take, or give the frame at which it starts",
        )
    values = {f"muscle:{curve.name}": curve.at(frame) for curve in muscles}
    for column, value in controls.items():
        if _heading(column) in values:
            raise Refusal(f"Two controls would be saved as `{_heading(column)}`", "choose one, or rename one")
        values[_heading(column)] = value
    # The apostrophe stops a spreadsheet from running the name as a formula.
    name = "'" + take.name if take.name.lstrip().startswith(("=", "+", "-", "@")) else take.name
    numbers = {column: f"{round(value, 6) + 0.0:.9g}" for column, value in values.items()}
    return {"take": name, "frame": str(frame), **numbers}


def _heading(column: str) -> str:
    """A control's column without namespaces, so that the examples suit any scene."""
    kind, _, name = column.partition(":")
    return f"{kind}:{plain_shape(name) if kind == 'shape' else bare(name)}"


def _check_columns(path: str, header: list[str], columns: list[str]) -> None:
    faults = [
        f"{which} {quoted(names)}"
        for which, names in (
            ("only the file has", [column for column in header if column not in columns]),
            ("only this pose has", [column for column in columns if column not in (*header, "take", "frame")]),
        )
        if names
    ]
    if faults:
        raise Refusal(
            f"The columns of {path} differ from this pose's: {'; '.join(faults)}",
            "choose the same controls and muscles, or save to a new file",
        )


def _read(path: str) -> tuple[list[str], list[list[str]]]:
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            header, *rows = [row for row in csv.reader(file) if row] or [[]]
    except FileNotFoundError:
        return [], []
    except (OSError, ValueError, csv.Error) as error:
        raise Refusal(f"{path} cannot be read: {error}", "save it as UTF-8 CSV, or choose a new file") from error
    if header and not any(column.startswith("muscle:") for column in header):
        raise Refusal(f"{path} has no `muscle:` column", "choose a comma-separated examples file, or a new file")
    return header, rows


def _write(path: str, rows: list[list[str]]) -> None:
    """Swaps in a whole new file, so that a crash or a full disk loses no earlier row."""
    target = os.path.realpath(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".mimetic-", dir=os.path.dirname(target)) as folder:
            partial = os.path.join(folder, "examples.csv")
            with open(partial, "w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
                file.flush()
                os.fsync(file.fileno())
            if os.path.exists(target):
                shutil.copymode(target, partial)
            os.replace(partial, target)
    except OSError as error:
        remedy = "check its folder, and close it in other programs"
        raise Refusal(f"{path} cannot be written: {error.strerror}", remedy) from error
