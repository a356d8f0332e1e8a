import io
from itertools import combinations

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageColor

from benchmark.frontalk.generating.drawing import SIDE, TALLEST, draw
from benchmark.frontalk.generating.lettering import font, wrap
from benchmark.frontalk.generating.sketch import COLOURS, Backdrop, BadSketch, Element, Sketch

PAGE_COLOUR, BUTTON_COLOUR = (255, 255, 0), (0, 255, 255)


def page(height=700, button_top=300):
    image = Image.new("RGB", (1100, height), PAGE_COLOUR)
    image.paste(BUTTON_COLOUR, (200, button_top, 300, button_top + 40))
    return Backdrop(image, {"buy": Element("", 0, "button", "Buy", (200, button_top, 100, 40))})


def drawn(panels, backdrop):
    sketch = msgspec.convert({"panels": [{"title": "Home", "page": "a", "marks": marks} for marks in panels]}, Sketch)
    drawing = draw(sketch, [backdrop] * len(panels))
    return drawing, Image.open(io.BytesIO(drawing.png)).convert("RGB")


def has(image, colour):
    return (abs(np.asarray(image, dtype=int) - colour) < 8).all(axis=2)


def extent(image, colour):
    rows, columns = has(image, colour).nonzero()
    return columns.min(), rows.min(), columns.max(), rows.max()


MARKS = st.fixed_dictionaries(
    {
        "box": st.tuples(st.integers(-20, 1090), st.integers(-20, 690), st.integers(30, 2000), st.integers(30, 2000)),
        "shape": st.sampled_from(["rectangle", "ellipse", "circle"]),
        "note": st.lists(st.sampled_from(["a", "note", "W" * 30, "→", "\n"]), max_size=6).map(" ".join),
    }
)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(MARKS, min_size=1, max_size=4), min_size=1, max_size=4))
def test_notes_cover_neither_each_other_nor_the_page(panels):
    drawing, image = drawn(panels, page())
    assert len(drawing.notes) == sum(bool(mark["note"]) for marks in panels for mark in marks)
    assert image.width <= SIDE and image.height <= TALLEST
    for one, other in combinations(drawing.notes, 2):
        assert one.right < other.left or other.right < one.left or one.bottom < other.top or other.bottom < one.top
    assert has(image, PAGE_COLOUR).any()
    for note in drawing.notes:
        assert note.right < image.width and note.bottom < image.height
        around = image.crop((note.left - 3, note.top - 3, note.right + 3, note.bottom + 3))
        assert not has(around, PAGE_COLOUR).any()


def test_a_crowded_sketch_gives_its_notes_more_room():
    drawing, _ = drawn([[{"element": "buy", "note": "word " * 11}] * 8] * 6, page())
    assert len(drawing.notes) == 48 and drawing.size[1] <= TALLEST


def test_a_mark_far_down_a_long_page_still_surrounds_its_element_at_full_size():
    marks = [{"box": [10, 10, 50, 50], "color": "blue", "note": "Logo"}, {"element": "buy", "color": "red"}]
    _, image = drawn([marks], page(height=8000, button_top=7000))
    button, shape = extent(image, BUTTON_COLOUR), extent(image, ImageColor.getrgb(COLOURS["red"]))
    assert button[2] - button[0] >= 100
    gaps = [button[0] - shape[0], button[1] - shape[1], shape[2] - button[2], shape[3] - button[3]]
    assert all(4 <= gap <= 14 for gap in gaps)


@pytest.mark.parametrize(
    ("panels", "problem"),
    [
        ([[{"element": "sell"}]], "shows no element 'sell'"),
        ([[{"box": [50, 900, 10, 10]}]], "outside panel 'Home', which is 1100 × 700"),
        ([[{"element": "buy", "note": "word " * 40}] * 8] * 6, r"too much to stay legible. Leave out \d0%"),
    ],
)
def test_what_cannot_be_drawn_says_why(panels, problem):
    with pytest.raises(BadSketch, match=problem):
        drawn(panels, page())


def test_lines_fit_and_lose_only_what_the_font_lacks():
    lines = wrap(f"Go to {'x' * 60} now\U0010fff0", 24, 200)
    assert "".join(lines).replace(" ", "") == f"Goto{'x' * 60}now"
    assert max(map(font(24).getlength, lines)) <= 200
