"""Shares a shape's curve with its in-betweens, where a scene has them as shapes of their own."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Sequence, TypeVar

from .keys import Key, Keys, between

T = TypeVar("T")


def _shares(value: float, knots: Sequence[float]) -> list[float]:
    """Each sculpt's share of `value`. `knots` are their weights in rising order, the neutral's 0 among them."""
    upper = min(max(bisect_right(knots, value), 1), len(knots) - 1)
    along = (value - knots[upper - 1]) / (knots[upper] - knots[upper - 1])
    weights = [0.0] * len(knots)
    weights[upper - 1 : upper + 1] = 1 - along, along
    return weights


def _crossings(first: Key, last: Key, knots: Sequence[float]) -> Keys:
    """A key wherever a piece passes one of `knots`."""
    steps = math.ceil(2 * (last[0] - first[0])) if len(first) > 2 else 1
    samples = [between(first, last, first[0] + (last[0] - first[0]) * step / steps) for step in range(steps + 1)]
    found = []
    for start, end in zip(samples, samples[1:]):
        for knot in (knot for knot in knots if (start[1] < knot) != (end[1] < knot)):
            low, high = start, end
            for _ in range(30):
                middle = between(first, last, (low[0] + high[0]) / 2)
                low, high = (middle, high) if (middle[1] < knot) == (low[1] < knot) else (low, middle)
            found.append((round(low[0], 6), knot, *low[2:]))
    return sorted(found)


def _shared(key: Key, knots: Sequence[float], sculpt: int) -> Key:
    frame, value, *slopes = key
    share, step = _shares(value, knots)[sculpt], 1e-6
    # Before and after a key that lies on a sculpt, other sculpts share the curve.
    changes = [
        way * (_shares(value + way * slope * step, knots)[sculpt] - share) for way, slope in zip((-1, 1), slopes)
    ]
    return (frame, share, *(change / step for change in changes))


def split(keys: Keys, sculpts: dict[float, T]) -> list[tuple[T, Keys]]:
    """Shares a curve among sculpts, given by the weights at which they stand."""
    knots = sorted({0.0, *sculpts})
    if knots == [0, 1]:
        return [(sculpts[1], keys)]
    dense = keys[:1]
    for first, last in zip(keys, keys[1:]):
        # The shares bend where the curve passes a sculpt, so that moment needs a key too.
        for key in _crossings(first, last, knots[1:-1]):
            # Blender merges keys that are very close.
            if dense[-1][0] + 0.05 < key[0] < last[0] - 0.05:
                dense.append(key)
        dense.append(last)
    return [(sculpts[knot], [_shared(key, knots, at) for key in dense]) for at, knot in enumerate(knots) if knot != 0]
