"""Names, as they differ between a rig's file and a scene."""

from __future__ import annotations

import re
from typing import Callable, Generic, Iterable, TypeVar

T = TypeVar("T")


def bare(name: str) -> str:
    """A name without its namespaces, and without the escapes that Maya's FBX importer puts in it."""
    raw = re.sub(rb"FBXASC([01]\d\d|2[0-4]\d|25[0-5])", lambda code: bytes([int(code[1])]), name.encode())
    return raw.decode(errors="replace").rpartition(":")[2]


def plain_shape(name: str) -> str:
    return re.sub(r"^[^.]*blendshape[^.]*\.(?=.)", "", bare(name), flags=re.IGNORECASE)


def within(namespace: str, outer: str) -> bool:
    """Whether `namespace` is `outer` or lies in it. The root, "" or ":", holds only itself."""
    outer = outer.strip(":")
    return namespace == outer or namespace.startswith(outer + ":")


def _loose(name: str) -> str:
    """Maya has underscores for the spaces and punctuation that it does not allow."""
    return re.sub(r"\W", "_", name).casefold()


class Names(Generic[T]):
    """Looks things up by their exact names, and failing that by their plain names in any case."""

    def __init__(self, entries: Iterable[tuple[str, str, T]], plain: Callable[[str], str]) -> None:
        self._plain = plain
        self._exact: dict[str, list[T]] = {}
        self._loose: dict[str, list[T]] = {}
        for name, plain_name, item in entries:
            self._exact.setdefault(name, []).append(item)
            self._loose.setdefault(_loose(plain_name), []).append(item)

    def tiers(self, name: str) -> list[list[T]]:
        return [self._exact.get(name, []), self._loose.get(_loose(self._plain(name)), [])]
