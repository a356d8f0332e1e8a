"""Pairs anchors with elements by what they are, wherever they are. The first method to claim an anchor keeps it."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from benchmark.vista.record import Element
from benchmark.vista.rules.candidates import is_clickable, is_link, wording
from benchmark.vista.rules.link_paths import likely_paths
from benchmark.vista.task import MockupPage
from benchmark.vista.words import is_absolute, share, words

SIZE_TOLERANCE = 0.1
MARKER = re.compile(r"<([a-z][a-z0-9_-]{2,})>")
MARKER_CONTEXT = 80
MARKER_SHARE = 0.2
WORDING_SHARE = 0.4
LONE_WORD_LETTERS = 6
GENERIC_WORDS = words("frame button link item navigation clickable element opens page another that this with")


def _labelled(pattern: str) -> Callable[[Element], bool]:
    return lambda element: is_clickable(element) and bool(re.search(pattern, element.label, re.IGNORECASE))


SUBTYPES: dict[str, Callable[[Element], bool]] = {
    "click_play_music": _labelled(r"play|pause"),
    "click_vol": lambda element: element.type == "range" or _labelled(r"volume|mute")(element),
    "click_next_misuc": _labelled(r"next"),
    "click_pre_misuc": _labelled(r"prev"),
    "click_upload_file": lambda element: element.type == "file" or _labelled(r"upload")(element),
    "click_social_oauth": lambda element: (
        is_clickable(element)
        and bool(re.search(r"google|facebook|apple|github|oauth", f"{element.label} {element.href}", re.IGNORECASE))
    ),
    "click_external": lambda element: is_link(element) and is_absolute(element.href),
}


@dataclass(frozen=True)
class Pinned:
    element: int
    # What it was recognised by, to follow "Pinned by".
    reason: str


Claims = Iterator[tuple[int, Pinned]]


def find_pins(page: MockupPage, elements: list[Element], description: str) -> dict[int, Pinned]:
    """By anchor id. Each method works through all the anchors, unaware of what the others have claimed."""
    pins: dict[int, Pinned] = {}
    for anchor_id, pinned in chain(
        _by_testid(page, elements),
        _by_marker(page, elements, description),
        _by_link_target(page, elements),
        _by_subtype(page, elements),
        _by_wording(page, elements),
    ):
        pins.setdefault(anchor_id, pinned)
    return pins


def _where(elements: list[Element], test: Callable[[Element], bool]) -> list[int]:
    return [index for index, element in enumerate(elements) if test(element)]


def _with_testid(elements: list[Element], testid: str) -> list[int]:
    return _where(elements, lambda element: element.testid == testid)


def _by_testid(page: MockupPage, elements: list[Element]) -> Claims:
    groups = defaultdict(list)
    for pin in page.pins:
        groups[pin.testid].append((pin.anchor_id, pin.box))
    listed = {pin.anchor_id for pin in page.pins}
    for testid, group in groups.items():
        if len(group) > 1:
            width = statistics.fmean(box.width for _, box in group)
            height = statistics.fmean(box.height for _, box in group)
            group += [
                (anchor.id, anchor.box)
                for anchor in page.anchors
                if anchor.id not in listed
                and abs(anchor.box.width - width) <= SIZE_TOLERANCE * width
                and abs(anchor.box.height - height) <= SIZE_TOLERANCE * height
            ]
        marked = _with_testid(elements, testid)
        taken: set[int] = set()
        for anchor_id, box in group if marked else []:
            choices = [index for index in marked if index not in taken] or marked
            _, nearest = min((elements[index].box.distance(box), index) for index in choices)
            taken.add(nearest)
            yield anchor_id, Pinned(nearest, f"its test id “{testid}”")


def _by_marker(page: MockupPage, elements: list[Element], description: str) -> Claims:
    free = {anchor.id: _keywords(f"{anchor.reasoning} {anchor.note}") for anchor in page.anchors}
    for testid, context in _markers(description, page):
        if (marked := _with_testid(elements, testid)) and free:
            shares = {anchor_id: share(context, keywords) for anchor_id, keywords in free.items()}
            if shares[best := max(shares, key=shares.__getitem__)] >= MARKER_SHARE:
                del free[best]
                yield best, Pinned(marked[0], f"the brief's marker “{testid}”")


def _by_link_target(page: MockupPage, elements: list[Element]) -> Claims:
    free = {index: (elements[index].href or "").lower() for index in _where(elements, is_link)}
    for anchor in page.anchors:
        if anchor.type == "navigate" and anchor.target:
            matching = (index for path in likely_paths(anchor.target) for index, href in free.items() if path in href)
            if (index := next(matching, None)) is not None:
                del free[index]
                yield anchor.id, Pinned(index, f"its address {elements[index].href}")


def _by_subtype(page: MockupPage, elements: list[Element]) -> Claims:
    for subtype, test in SUBTYPES.items():
        anchors = [anchor for anchor in page.anchors if anchor.subtype == subtype]
        if anchors and len(found := _where(elements, test)) == len(anchors):
            anchors.sort(key=lambda anchor: (anchor.box.y, anchor.box.x))
            found.sort(key=lambda index: (elements[index].box.y, elements[index].box.x))
            for anchor, index in zip(anchors, found, strict=True):
                yield anchor.id, Pinned(index, f"its kind ({anchor.kind})")


def _by_wording(page: MockupPage, elements: list[Element]) -> Claims:
    controls = _where(elements, lambda element: is_clickable(element) or element.is_field)
    free = {index: words(wording(elements[index]), 4) for index in controls}
    wanted = {anchor.id: _keywords(anchor.reasoning) for anchor in page.anchors}
    for anchor_id, keywords in sorted(wanted.items(), key=lambda entry: -len(entry[1])):
        if free and (len(keywords) > 1 or any(len(word) >= LONE_WORD_LETTERS for word in keywords)):
            shares = {index: share(keywords, spoken) for index, spoken in free.items()}
            if shares[best := max(shares, key=shares.__getitem__)] >= WORDING_SHARE:
                del free[best]
                yield anchor_id, Pinned(best, "its wording")


def _keywords(text: str) -> set[str]:
    return words(text, 4) - GENERIC_WORDS


def _markers(description: str, page: MockupPage) -> Iterator[tuple[str, set[str]]]:
    """Each test id in the sections about this page, with the words that lead up to it."""
    for section in re.split(r"^#{2,4} ", description, flags=re.MULTILINE)[1:]:
        heading, _, body = section.partition("\n")
        if words(heading) & words(page.name):
            for marker in MARKER.finditer(body):
                yield (
                    marker[1],
                    _keywords(f"{marker[1]} {body[max(marker.start() - MARKER_CONTEXT, 0) : marker.start()]}"),
                )
