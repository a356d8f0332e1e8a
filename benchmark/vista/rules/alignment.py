"""The ways in which a mockup might be stretched and shifted onto the built page, judged from its pins."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from benchmark.vista.boxes import Floats

MAX_PINS_FOR_PAIRS = 8


class Alignment(NamedTuple):
    scale_x: float = 1
    scale_y: float = 1
    shift_x: float = 0
    shift_y: float = 0

    def apply(self, boxes: Floats) -> Floats:
        scales = np.array([self.scale_x, self.scale_y] * 2)
        moved: Floats = boxes * scales + np.array([self.shift_x, self.shift_y, 0, 0])
        return moved


def alignments(designed: Floats, built: Floats) -> Iterator[Alignment]:
    """In the order in which they are tried. The two arrays hold the pins' boxes, row for row."""
    pins = list(range(len(designed)))
    subsets = [pins, [], *([pin] for pin in pins)]
    if len(pins) >= 3:
        subsets += ([pin for pin in pins if pin != left_out] for left_out in pins)
    if len(pins) <= MAX_PINS_FOR_PAIRS:
        subsets += map(list, combinations(pins, 2))
    for subset in subsets:
        if not subset:
            yield Alignment()
            continue
        (scale_x, shift_x), (scale_y, shift_y) = (_fit(designed[subset, axis], built[subset, axis]) for axis in (0, 1))
        if 0.2 < scale_x < 5 and 0.05 < scale_y < 5:
            yield Alignment(scale_x, scale_y, shift_x, shift_y)


def _fit(designed: Floats, built: Floats) -> tuple[float, float]:
    """Least squares. Points that all coincide give a shift alone."""
    designed_mean, built_mean = designed.sum() / len(designed), built.sum() / len(built)
    spread = designed - designed_mean
    variance = spread @ spread
    scale = float(spread @ (built - built_mean) / variance) if variance > 1e-6 else 1.0
    return scale, float(built_mean - scale * designed_mean)
