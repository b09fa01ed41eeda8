"""A curve's keys, joined by straight lines or by cubic pieces."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import List, Tuple

# A frame of the take, which may be fractional, and its value. A spline's key adds the slopes before and after it.
Key = Tuple[float, ...]
Keys = List[Key]


def is_spline(keys: Keys) -> bool:
    return len(keys[0]) > 2


def between(first: Key, last: Key, frame: float) -> Key:
    """The key that would split a piece at `frame`, and leave it as it is."""
    length = last[0] - first[0]
    done, chord = (frame - first[0]) / length, (last[1] - first[1]) / length
    value = first[1] + chord * (frame - first[0])
    if len(first) == 2:
        return frame, value
    leaving, arriving = first[3] - chord, last[2] - chord
    value += (leaving * (1 - done) - arriving * done) * done * (1 - done) * length
    slope = chord + leaving * (1 - done) * (1 - 3 * done) + arriving * done * (3 * done - 2)
    return frame, value, slope, slope


def value_at(keys: Keys, frame: float) -> float:
    after = bisect_right(keys, (frame, math.inf))
    if after in (0, len(keys)):
        return keys[min(after, len(keys) - 1)][1]
    return between(keys[after - 1], keys[after], frame)[1]


def scaled(keys: Keys, time: float = 1, start: float = 0, gain: float = 1, offset: float = 0) -> Keys:
    return [
        (start + frame * time, offset + value * gain, *(slope * gain / time for slope in slopes))
        for frame, value, *slopes in keys
    ]


def thinned(keys: Keys) -> Keys:
    """Drops the keys inside flat stretches, which are most of a face's."""

    def is_flat(first: Key, last: Key) -> bool:
        return first[1] == last[1] and not any(first[3:] + last[2:3])

    return [
        key
        for index, key in enumerate(keys)
        if index in (0, len(keys) - 1) or not (is_flat(keys[index - 1], key) and is_flat(key, keys[index + 1]))
    ]
