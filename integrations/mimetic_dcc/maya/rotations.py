"""Euler angles in degrees, and the matrices that turn column vectors. In order "xyz", X is applied first."""

from __future__ import annotations

import math
from typing import List, Sequence

Matrix = List[List[float]]


def product(first: Matrix, *others: Matrix) -> Matrix:
    for other in others:
        first = [apply(transposed(other), row) for row in first]
    return first


def transposed(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix)]


def apply(matrix: Matrix, vector: Sequence[float]) -> list[float]:
    return [row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2] for row in matrix]


def from_euler(angles: Sequence[float], order: str = "xyz") -> Matrix:
    return product(*(_about(axis, angles[axis]) for axis in map("xyz".index, reversed(order))))


def _about(axis: int, degrees: float) -> Matrix:
    second, third = (axis + 1) % 3, (axis + 2) % 3
    matrix = [[0.0] * 3 for _ in range(3)]
    matrix[axis][axis] = 1.0
    matrix[second][second] = matrix[third][third] = math.cos(math.radians(degrees))
    matrix[third][second] = math.sin(math.radians(degrees))
    matrix[second][third] = -matrix[third][second]
    return matrix


def to_euler(matrix: Matrix, order: str = "xyz", near: Sequence[float] = (0, 0, 0)) -> list[float]:
    """Of the angles that give `matrix`, those nearest to `near`, so that a curve does not flip."""
    i, j, k = map("xyz".index, order)
    sign = 1 if (j - i) % 3 == 1 else -1
    cosine = math.hypot(matrix[i][i], matrix[j][i])
    middle = math.degrees(math.atan2(-sign * matrix[k][i], cosine))
    # In gimbal lock the first and last axes are one, so the first stays where it was.
    first = math.degrees(math.atan2(sign * matrix[k][j], matrix[k][k])) if cosine > 1e-7 else near[i]
    remainder = product(matrix, _about(i, -first))
    last = math.degrees(math.atan2(-sign * remainder[i][j], remainder[j][j]))
    choices = []
    for angles in ({i: first, j: middle, k: last}, {i: first + 180, j: 180 - middle, k: last + 180}):
        choices.append([angles[axis] + 360 * round((near[axis] - angles[axis]) / 360) for axis in range(3)])
    return min(choices, key=lambda angles: sum(abs(angle - other) for angle, other in zip(angles, near)))
