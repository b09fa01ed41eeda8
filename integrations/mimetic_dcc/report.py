"""What the user is told."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterable


class Refusal(Exception):
    """A fault that the user can mend. It is raised before anything is changed."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. To fix it, {remedy}.")


@dataclass
class Report:
    """What an import did."""

    keyed: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    # Each channel that was left alone, with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        lines = [f"No channel for {quoted(self.unmatched)}."] if self.unmatched else []
        return lines + [f"Skipped `{channel}`: {reason}." for channel, reason in self.skipped.items()] + self.notes

    def __str__(self) -> str:
        return "\n".join([f"Channels keyed: {len(self.keyed)}.", *self.warnings()])


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
