import math

from msgspec import Struct


class Box(Struct, frozen=True, array_like=True):
    """A rectangle in CSS pixels, from the page's top left corner."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def distance(self, other: "Box") -> float:
        return math.dist(self.centre, other.centre)
