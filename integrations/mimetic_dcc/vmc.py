"""Reads the Virtual Motion Capture protocol, as `mimetic live` sends it."""

from __future__ import annotations

import math
import socket
import struct
from dataclasses import dataclass, field
from typing import Any, Iterator

from .report import Refusal

USUAL_PORT = 39539
# So many datagrams are read at a time, or a flood would freeze the program.
MOST_AT_ONCE = 2000


@dataclass
class Frame:
    shapes: dict[str, float] = field(default_factory=dict)
    # Quaternions as w, x, y, z, about the character's left, up and forward.
    turns: dict[str, tuple[float, float, float, float]] = field(default_factory=dict)


def _text(data: bytes) -> tuple[str, bytes]:
    end = data.index(b"\0")
    return data[:end].decode(), data[end // 4 * 4 + 4 :]


def _messages(data: bytes) -> Iterator[list[Any]]:
    """Each one's address, and then its strings and numbers."""
    waiting = [data]
    while waiting:
        address, rest = _text(waiting.pop())
        if address == "#bundle":
            parts, rest = [], rest[8:]
            while rest:
                [size] = struct.unpack_from(">I", rest)
                parts.append(rest[4 : 4 + size])
                rest = rest[4 + size :]
            waiting.extend(reversed(parts))
            continue
        kinds, rest = _text(rest)
        message: list[Any] = [address]
        for kind in kinds[1:] if set(kinds) <= set(",sif") else "":
            value, rest = _text(rest) if kind == "s" else (struct.unpack_from(">" + kind, rest)[0], rest[4:])
            message.append(value)
        yield message


class Listener:
    """Hears only this computer, unless it is `for_network`."""

    def __init__(self, port: int, for_network: bool) -> None:
        self._socket, self._coming = socket.socket(type=socket.SOCK_DGRAM), Frame()
        try:
            self._socket.bind(("" if for_network else "127.0.0.1", port))
        except (OSError, OverflowError) as error:
            self.close()
            raise Refusal(f"Port {port} cannot be used: {error}", "close what has it, or give another") from error
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()

    def latest(self) -> Frame | None:
        """The last whole frame that has come since this was last asked."""
        whole = None
        for _ in range(MOST_AT_ONCE):
            try:
                for message in _messages(self._socket.recv(65536)):
                    whole = self._hear(message) or whole
            except BlockingIOError:
                break
            except (ValueError, struct.error):
                continue
        return whole

    def _hear(self, message: list[Any]) -> Frame | None:
        address, *parts = message
        kinds = [None if isinstance(part, float) and not math.isfinite(part) else type(part) for part in parts]
        if (address, kinds) == ("/VMC/Ext/Blend/Val", [str, float]):
            self._coming.shapes[parts[0]] = parts[1]
        elif (address, kinds) == ("/VMC/Ext/Bone/Pos", [str] + [float] * 7):
            x, y, z, w = parts[4:8]
            # Unity's X is to the character's right.
            self._coming.turns[parts[0]] = (w, x, -y, -z)
        elif address == "/VMC/Ext/Blend/Apply":
            whole, self._coming = self._coming, Frame()
            return whole
        return None
