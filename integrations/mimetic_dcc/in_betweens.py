"""Shares a shape's curve with its in-betweens, where a scene has them as shapes of their own."""

from __future__ import annotations

from bisect import bisect_right
from typing import Sequence, TypeVar

from .curves import Keys

T = TypeVar("T")


def _shares(value: float, knots: Sequence[float]) -> list[float]:
    """Each sculpt's share of `value`. `knots` are their weights in rising order, the neutral's 0 among them."""
    upper = min(max(bisect_right(knots, value), 1), len(knots) - 1)
    along = (value - knots[upper - 1]) / (knots[upper] - knots[upper - 1])
    weights = [0.0] * len(knots)
    weights[upper - 1 : upper + 1] = 1 - along, along
    return weights


def split(keys: Keys, sculpts: dict[float, T]) -> list[tuple[T, Keys]]:
    """Shares a curve among sculpts, given by the weights at which they stand."""
    knots = sorted({0.0, *sculpts})
    dense = keys[:1]
    for (first, low), (last, high) in zip(keys, keys[1:]):
        # The shares bend where the curve passes a sculpt, so that moment needs a key too.
        passed = [knot for knot in knots[1:-1] if min(low, high) < knot < max(low, high)]
        for frame, knot in sorted((first + (last - first) * (knot - low) / (high - low), knot) for knot in passed):
            # Blender merges keys that are very close.
            if dense[-1][0] + 0.05 < frame < last - 0.05:
                dense.append((frame, knot))
        dense.append((last, high))
    shares = [(frame, _shares(value, knots)) for frame, value in dense]
    return [
        (sculpts[knot], [(frame, weights[index]) for frame, weights in shares])
        for index, knot in enumerate(knots)
        if knot != 0
    ]
