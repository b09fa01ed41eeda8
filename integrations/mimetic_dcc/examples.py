"""The examples file that `mimetic retarget learn` reads: one row for each matched pose."""

from __future__ import annotations

import csv
import io
from typing import Sequence

from .moments import Moment, replace
from .report import Refusal, quoted

CONTROLS = ("shape:", "attribute:", "joint:")


def controls_or_saved(controls: Sequence[str], path: str) -> Sequence[str]:
    """`controls`, or if there are none, those that the examples file already has."""
    controls = controls or [column for column in _read(path)[0] if column.startswith(CONTROLS)]
    if not controls:
        raise Refusal("No controls are chosen", "select or name the controls that the examples are to hold")
    return controls


def save(path: str, pose: Moment) -> int:
    """Adds a row, and returns its frame."""
    cells = _cells(pose)
    header, rows = _read(path)
    header = header or list(cells)
    _check_columns(path, header, list(cells))

    def moment(row: list[str]) -> list[str]:
        return [cell for column, cell in zip(header, row) if not column.startswith(CONTROLS)]

    row = [cells[column] for column in header]
    # The muscles are compared too, since two takes may have one name.
    place = next((index for index, old in enumerate(rows) if moment(old) == moment(row)), len(rows))
    rows[place : place + 1] = [row]
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    replace(path, text.getvalue())
    return pose.frame


def _cells(moment: Moment) -> dict[str, str]:
    values = {**{f"muscle:{name}": value for name, value in moment.muscles.items()}, **moment.controls}
    # The apostrophe stops a spreadsheet from running the name as a formula.
    name = "'" + moment.take if moment.take.lstrip().startswith(("=", "+", "-", "@")) else moment.take
    numbers = {column: f"{round(value, 6) + 0.0:.9g}" for column, value in values.items()}
    return {"take": name, "frame": str(moment.frame), **numbers}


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
