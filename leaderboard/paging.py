"""Long tables are shown a stretch at a time, every group of rows together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

ROWS = 50

Line = TypeVar("Line")


@dataclass(frozen=True)
class Stretch:
    number: int

    @classmethod
    def asked(cls, text: str, longest: int) -> "Stretch":
        """The last one for a number past the end, and the first for anything that is no number."""
        number = int(text) if text.isdecimal() and len(text) < 10 else 1
        return cls(max(min(number, -(-longest // ROWS)), 1))

    def of(self, lines: Sequence[Line]) -> Sequence[Line]:
        return lines[(self.number - 1) * ROWS : self.number * ROWS]

    def links(self, count: int, link: Callable[[int], str]) -> dict[str, object]:
        """What goes under a group of `count` rows: nothing if they all fit."""
        if count <= ROWS:
            return {}
        return {
            "first": (self.number - 1) * ROWS + 1,
            "last": min(self.number * ROWS, count),
            "count": count,
            "previous": link(self.number - 1) if self.number > 1 else "",
            "next": link(self.number + 1) if self.number * ROWS < count else "",
        }
