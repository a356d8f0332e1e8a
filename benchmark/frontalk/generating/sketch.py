"""What the visual user may ask to have drawn. It is data: nothing in it is run."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct
from PIL import Image

MOST_PANELS = 6
MOST_MARKS = 8
LONGEST_NOTE = 200

COLOURS = {
    "red": "#d3202f",
    "blue": "#1560d4",
    "green": "#0f7d3b",
    "purple": "#8429c7",
    "orange": "#c25400",
    "teal": "#00787f",
    "pink": "#c81e84",
    "brown": "#7a4a21",
}

Coordinate = Annotated[float, Meta(ge=-100_000, le=100_000)]
# Left, top, width and height, in the pixels of a page or a wireframe.
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class Mark(Struct, frozen=True, forbid_unknown_fields=True):
    """A shape, placed by one of `element`, `box` and `points`, and the note that points at it."""

    shape: Literal["rectangle", "ellipse", "circle", "polygon"] = "rectangle"
    element: str | int | None = None
    box: Box | None = None
    points: Annotated[list[tuple[Coordinate, Coordinate]], Meta(min_length=3, max_length=40)] | None = None
    color: str = ""
    note: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""

    def __post_init__(self) -> None:
        if sum(place is not None for place in (self.element, self.box, self.points)) != 1:
            raise ValueError("A mark needs exactly one of `element`, `box` and `points`")
        if self.box and min(self.box[2:]) <= 0:
            raise ValueError("A box is [left, top, width, height], and its width and height are positive")
        if self.color and self.color not in COLOURS:
            raise ValueError(f"The colors are {', '.join(COLOURS)}")


class Panel(Struct, frozen=True, forbid_unknown_fields=True):
    title: Annotated[str, Meta(min_length=1, max_length=80)]
    page: str | None = None
    wireframe: Annotated[str, Meta(max_length=20_000)] | None = None
    marks: Annotated[list[Mark], Meta(max_length=MOST_MARKS)] = []

    def __post_init__(self) -> None:
        if bool(self.page) == bool(self.wireframe):
            raise ValueError("A panel needs exactly one of `page` and `wireframe`")


class Sketch(Struct, frozen=True, forbid_unknown_fields=True):
    panels: Annotated[list[Panel], Meta(min_length=1, max_length=MOST_PANELS)]


class Element(Struct, frozen=True):
    id: str
    depth: int
    tag: str
    text: str
    box: Box


@dataclass(frozen=True)
class Backdrop:
    """A page or a wireframe as the browser showed it."""

    image: Image.Image
    # In document order, by the name that a mark can give.
    elements: dict[str, Element]


class BadSketch(Exception):
    """The message tells the drawer what to mend."""
