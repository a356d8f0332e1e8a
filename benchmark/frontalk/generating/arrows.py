"""Leads an arrow from a picture's right edge to a shape, across as little of the picture as it can."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image

Point = tuple[float, float]

# What it costs to cross one pixel of each, where a pixel of blank page costs 1.
INK, SHAPE, ARROW = 40, 12, 60
CLEARANCE = 5
STEMS = range(26, 130, 6)


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Router:
    def __init__(self, picture: Image.Image, shapes: list[Rect]) -> None:
        grey = np.asarray(picture.convert("L"), dtype=np.int16)
        # Only changes along a row count, so that the edges of bars and rules are not taken for text.
        self._cost = 1 + INK * (np.abs(np.diff(grey, axis=1, append=grey[:, -1:])) > 24).astype(np.int32)
        self._width, self._height = picture.size
        for shape in shapes:
            self._cost[self._area(shape, 0)] += SHAPE

    def route(self, shape: Rect, tips: tuple[Point, Point, Point]) -> list[Point]:
        """`tips` are where the shape can be met from the right, from above and from below."""
        side, top, bottom = tips
        lanes = [(top, shape.top - stem) for stem in STEMS] + [(bottom, shape.bottom + stem) for stem in STEMS]
        routes: list[list[Point]] = [[(self._width, side[1]), side]]
        routes += ([(self._width, y), (tip[0], y), tip] for tip, y in lanes if CLEARANCE < y < self._height - CLEARANCE)
        best = min(routes, key=lambda route: sum(int(self._cost[leg].sum()) for leg in self._legs(route)))
        for leg in self._legs(best):
            self._cost[leg] += ARROW
        return best

    def _legs(self, route: list[Point]) -> list[tuple[slice, slice]]:
        legs = (zip(start, end, strict=True) for start, end in pairwise(route))
        return [self._area(Rect(min(xs), min(ys), max(xs), max(ys)), CLEARANCE) for xs, ys in legs]

    @staticmethod
    def _area(rect: Rect, margin: int) -> tuple[slice, slice]:
        return (
            slice(max(int(rect.top) - margin, 0), max(int(rect.bottom) + margin, 0)),
            slice(max(int(rect.left) - margin, 0), max(int(rect.right) + margin, 0)),
        )
