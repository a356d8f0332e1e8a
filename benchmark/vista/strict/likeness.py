"""How plausible it is that an element is the control that an anchor describes, wherever it is."""

import re
from dataclasses import dataclass

import numpy as np

from benchmark.vista.boxes import Flags, Floats, as_array
from benchmark.vista.record import Element
from benchmark.vista.rules.candidates import TESTS, is_clickable
from benchmark.vista.rules.pins import GENERIC_WORDS, SUBTYPES
from benchmark.vista.strict.destination import Atlas
from benchmark.vista.task import Anchor, MockupPage, page_title
from benchmark.vista.words import share, words

# How many times wider or taller than the design a control of like size may be, or the other way round.
SIZE_RATIO = 2.0
# A label is often annotated without the padding that its control has.
PADDING = 24
TICKED_FIELDS = {"checkbox", "radio"}
OPENING_FIELDS = {"select", "date", "time", "datetime-local", "month", "week", "color", "file"}
BUTTON_FIELDS = {"submit", "button", "reset", "image"}
# What design tools call a layer that nobody named.
LAYER_WORDS = GENERIC_WORDS | words(
    """rectangle vector ellipse union container wrapper input field nav btn img image bar box card menu label
    content header footer primary secondary default the and for page list main text links items icon group component"""
)


@dataclass(frozen=True)
class Likeness:
    """Each has a row for every anchor and a column for every element."""

    # The right sort of control, with something on it that says what it is for.
    fits: Flags
    has_testid: Flags
    # Its words, its destination or its type say that it is this control.
    is_named: Flags
    like_size: Flags
    # Its markup is that of this sort of control, not just a pointer cursor on a heading.
    is_made_for_it: Flags
    # It is a link to a different page of the task.
    leads_elsewhere: Flags


def compare(page: MockupPage, elements: list[Element], atlas: Atlas) -> Likeness:
    testids = {pin.anchor_id: pin.testid for pin in page.pins}
    spoken = [_stems(f"{element.text[:80]} {element.label} {element.caption}") for element in elements]
    captions = [_stems(element.text or element.label, LAYER_WORDS) for element in elements]
    leads_to = [atlas.pages_like(element.link) if element.link else set() for element in elements]
    kinds = {(a.type, a.kind): [_is_right_sort(a, element) for element in elements] for a in _one_of_each(page)}
    native = {kind: [_is_made_for(kind, element) for element in elements] for kind, _ in kinds}
    has_face = [bool(e.text or e.label or e.caption or e.has_picture or e.field_type or e.role) for e in elements]

    def matrix(rows: list[list[bool]]) -> Flags:
        return np.array(rows, dtype=bool).reshape(len(page.anchors), len(elements))

    def named(anchor: Anchor) -> list[bool]:
        names, described = _names(anchor), _stems(anchor.reasoning, LAYER_WORDS)
        return [
            any(name <= said for name in names) or share(caption, described) > 0.6 or _is_subtype(anchor, element)
            for element, said, caption in zip(elements, spoken, captions, strict=True)
        ]

    has_testid = matrix([[a.id in testids and e.testid == testids[a.id] for e in elements] for a in page.anchors])
    # Where an anchor's own test id is on the page, an element with another anchor's is some other control.
    is_anothers = has_testid.any(axis=1, keepdims=True) & has_testid.any(axis=0) & ~has_testid
    right_sort = matrix([kinds[anchor.type, anchor.kind] for anchor in page.anchors]) & ~is_anothers
    leads_there = matrix([[anchor.target in pages for pages in leads_to] for anchor in page.anchors])
    leads_away = matrix([[bool(pages) for pages in leads_to]] * len(page.anchors)) & ~leads_there
    like_size = _like_size(as_array(a.box for a in page.anchors), as_array(element.box for element in elements))
    return Likeness(
        fits=has_testid | (right_sort & np.array(has_face, dtype=bool)),
        has_testid=has_testid,
        is_named=right_sort & (leads_there | (matrix([named(anchor) for anchor in page.anchors]) & ~leads_away)),
        like_size=like_size,
        is_made_for_it=matrix([native[anchor.type] for anchor in page.anchors]),
        leads_elsewhere=leads_away
        & np.array([anchor.tier == "critical" for anchor in page.anchors], dtype=bool)[:, None],
    )


def _one_of_each(page: MockupPage) -> list[Anchor]:
    return list({(anchor.type, anchor.kind): anchor for anchor in page.anchors}.values())


def _is_right_sort(anchor: Anchor, element: Element) -> bool:
    field = "" if element.field_type in BUTTON_FIELDS else element.field_type
    if anchor.type == "input":
        return bool(field)
    if not (field and (element.is_field or element.tag == "label")):
        return element.looks_clickable
    if anchor.type == "navigate":
        return False
    return field in TICKED_FIELDS or (field in OPENING_FIELDS | {"range"} and anchor.type != "toggle")


def _is_made_for(anchor_type: str, element: Element) -> bool:
    if anchor_type == "toggle":
        return element.field_type in TICKED_FIELDS or TESTS["toggle"](element)
    return TESTS.get(anchor_type, is_clickable)(element)


def _is_subtype(anchor: Anchor, element: Element) -> bool:
    if anchor.subtype == "click_upload_file" and element.field_type == "file":
        return True
    return anchor.subtype in SUBTYPES and SUBTYPES[anchor.subtype](element)


def _like_size(designed: Floats, built: Floats) -> Flags:
    one, other = designed[:, None, 2:], built[:, 2:]
    alike = np.maximum(one, other) <= SIZE_RATIO * np.minimum(one, other) + PADDING
    return alike[..., 0] & alike[..., 1]


def _names(anchor: Anchor) -> list[set[str]]:
    """What the control is called: in the annotator's quotes, by its layer, or by the page that it leads to."""
    phrases = [*re.findall(r'"([^"]{2,60})"', anchor.reasoning), anchor.layer, page_title(anchor.target or "")]
    return [name for phrase in phrases if (name := _stems(phrase, LAYER_WORDS))]


def _stems(text: str, without: set[str] | None = None) -> set[str]:
    return {word.removesuffix("s") for word in words(text) - (without or set())}
