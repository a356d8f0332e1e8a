"""Many boxes at once, as arrays whose rows are (centre x, centre y, width, height)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from benchmark.vista.geometry import Box

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def as_array(boxes: Iterable[Box]) -> Floats:
    return np.array([(*box.centre, box.width, box.height) for box in boxes], dtype=np.float64).reshape(-1, 4)


def as_box(row: Floats) -> Box:
    x, y, width, height = row.tolist()
    return Box(round(x - width / 2, 2), round(y - height / 2, 2), round(width, 2), round(height, 2))


def areas(boxes: Floats) -> Floats:
    return boxes[:, 2] * boxes[:, 3]


def overlaps(first: Floats, second: Floats) -> Floats:
    """The shared area of every pair, with a row for each of the first."""

    def along(axis: int) -> Floats:
        one, other = first[:, axis + 2, None], second[:, axis + 2]
        reach = (one + other) / 2 - np.abs(first[:, axis, None] - second[:, axis])
        shared: Floats = np.clip(reach, 0, np.minimum(one, other))
        return shared

    return along(0) * along(1)


def ious(first: Floats, second: Floats) -> Floats:
    shared = overlaps(first, second)
    ratios: Floats = shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)
    return ratios


def coverage(boxes: Floats, width: float, height: float) -> float:
    """The share of a page that lies under any of the boxes, on a grid of 200 by 200."""
    across = np.abs(np.linspace(0, width, 200) - boxes[:, 0, None]) <= boxes[:, 2, None] / 2
    down = np.abs(np.linspace(0, height, 200) - boxes[:, 1, None]) <= boxes[:, 3, None] / 2
    return float((down.T @ across).mean())


def distances(first: Floats, second: Floats) -> Floats:
    return np.hypot(first[:, 0, None] - second[:, 0], first[:, 1, None] - second[:, 1])
