"""What the judge's tab saw after one action."""

from msgspec import Struct

# The page area of the protocol's 2048 × 1536 window. The judge is shown it at half size.
WINDOW_WIDTH, WINDOW_HEIGHT = 2048, 1392
# The instants after an action that are filmed. The early ones are close, to catch short transitions.
FRAME_MS = (0, 150, 400, 800, 1200, 1800, 2400, 3000, 3600)

# Left, top, width and height, in the window's pixels.
Box = tuple[float, float, float, float]


class Element(Struct, frozen=True):
    # The same for as long as the element lives.
    serial: str
    # The same for whatever takes its place in another document.
    path: str
    box: Box
    tag: str
    type: str
    text: str
    label: str
    value: str
    options: list[str]
    states: list[str]


class Passage(Struct, frozen=True):
    text: str
    box: Box


class Survey(Struct, frozen=True):
    address: str
    # An element's number is its place here.
    elements: list[Element]
    # Text that tries to steer the judge.
    steering: list[Passage]
    scrolled: int
    height: int


class View(Struct, frozen=True):
    survey: Survey
    # Full-size JPEGs, one for each of `FRAME_MS`. The last shows what was surveyed.
    frames: list[bytes]
    # What happened that no picture shows: (what, the page's own words).
    remarks: list[tuple[str, str]]

    @property
    def has_moved(self) -> bool:
        return len(set(self.frames)) > 1
