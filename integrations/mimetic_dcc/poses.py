"""The file of taught poses that `mimetic export --poses` reads."""

from __future__ import annotations

import json
import re

from .moments import Moment, replace
from .report import Refusal

HEADER = """\
# Poses taught by example. Where the actor's muscles are like these, the character gets these controls.
format_version = 1
"""
# A face with no muscle above this is at rest.
AT_REST = 0.1


def _string(text: str) -> str:
    # TOML's escapes are JSON's, and it wants one more.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _line(table: str, name: str, value: float) -> str:
    return f"{table}.{name if re.fullmatch(r'[A-Za-z0-9_]+', name) else _string(name)} = {round(value, 4) + 0.0}"


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            text = file.read()
    except FileNotFoundError:
        return HEADER
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be read: {error}", "save it as UTF-8, or choose a new file") from error
    # These Pythons read no TOML, so only the file's start is checked.
    if not re.match(r"(\s|#.*(\n|\Z)|format_version\s*=\s*1\b)*(\Z|\[\[\s*pose\s*]])", text, re.IGNORECASE):
        raise Refusal(f"{path} is not a file of poses", "choose one, or a new file")
    return text


def save(path: str, pose: Moment) -> int:
    """Adds a pose after those that the file has, and returns its frame."""
    if not pose.controls:
        raise Refusal("No controls are chosen", "select or name the controls that the pose is to teach")
    if all(abs(value) < AT_REST for value in pose.muscles.values()):
        cause = f"The actor's face is at rest in frame {pose.frame}, and poses never change the rest"
        raise Refusal(cause, "go to a frame with an expression")
    text = _read(path)
    usual = f"{pose.take} {pose.frame}"
    names = (usual, *(f"{usual} ({number})" for number in range(2, text.count(_string(usual)[:-1]) + 2)))
    name = next(own for own in names if _string(own) not in text)
    lines = ["", "[[pose]]", f"name = {_string(name)}", f"take = {_string(pose.take)}", f"frame = {pose.frame}"]
    lines += [_line("controls", column.partition(":")[2], value) for column, value in pose.controls.items()]
    lines += [_line("muscles", muscle, value) for muscle, value in pose.muscles.items() if round(value, 4)]
    end = "\r\n" if "\r\n" in text else "\n"
    replace(path, text.rstrip() + end + end.join(lines) + end)
    return pose.frame
