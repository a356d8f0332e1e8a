"""Pairs anchors with elements by what they are, wherever they are. The first method to claim an anchor keeps it."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmark.vista.record import Element
from benchmark.vista.rules.candidates import is_clickable, is_link, wording
from benchmark.vista.rules.link_paths import likely_paths
from benchmark.vista.task import Anchor, MockupPage
from benchmark.vista.words import is_absolute, share, words

SIZE_TOLERANCE = 0.1
MARKER = re.compile(r"<([a-z][a-z0-9_-]{2,})>")
MARKER_CONTEXT = 80
MARKER_SHARE = 0.2
WORDING_SHARE = 0.4
LONE_WORD_LETTERS = 6
GENERIC_WORDS = words(
    """frame button link item navigation clickable click clicks element group component icon text that this with
    which from page opens open navigates user"""
)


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


def find_pins(page: MockupPage, elements: list[Element], description: str) -> dict[int, Pinned]:
    """By anchor id."""
    board = _PinBoard(page, elements)
    board.by_testid()
    board.by_marker(description)
    board.by_link_target()
    board.by_subtype()
    board.by_wording()
    return board.pins


class _PinBoard:
    def __init__(self, page: MockupPage, elements: list[Element]) -> None:
        self.page = page
        self.elements = elements
        self.pins: dict[int, Pinned] = {}
        self.claimed: set[int] = set()

    def free_anchors(self) -> list[Anchor]:
        return [anchor for anchor in self.page.anchors if anchor.id not in self.pins]

    def where(self, test: Callable[[Element], bool]) -> list[int]:
        return [index for index, element in enumerate(self.elements) if test(element)]

    def with_testid(self, testid: str) -> list[int]:
        return self.where(lambda element: element.testid == testid)

    def pin(self, anchor_id: int, element: int, reason: str) -> None:
        self.pins[anchor_id] = Pinned(element, reason)
        self.claimed.add(element)

    def by_testid(self) -> None:
        entries = defaultdict(list)
        for pin in self.page.pins:
            entries[pin.testid].append((pin.anchor_id, pin.box))
        listed = {pin.anchor_id for pin in self.page.pins}
        for testid, group in entries.items():
            if not (marked := self.with_testid(testid)):
                continue
            if len(group) > 1:
                width = statistics.fmean(box.width for _, box in group)
                height = statistics.fmean(box.height for _, box in group)
                group += [
                    (anchor.id, anchor.box)
                    for anchor in self.free_anchors()
                    if anchor.id not in listed
                    and abs(anchor.box.width - width) <= SIZE_TOLERANCE * width
                    and abs(anchor.box.height - height) <= SIZE_TOLERANCE * height
                ]
            for anchor_id, box in group:
                if anchor_id not in self.pins:
                    choices = [index for index in marked if index not in self.claimed] or marked
                    nearest = min((self.elements[index].box.distance(box), index) for index in choices)[1]
                    self.pin(anchor_id, nearest, f"its test id “{testid}”")

    def by_marker(self, description: str) -> None:
        for testid, context in _markers(description, self.page):
            marked, free = self.with_testid(testid), self.free_anchors()
            if marked and free:
                shares = [share(context, words(f"{anchor.reasoning} {anchor.note}")) for anchor in free]
                if max(shares) >= MARKER_SHARE:
                    self.pin(free[shares.index(max(shares))].id, marked[0], f"the brief's marker “{testid}”")

    def by_link_target(self) -> None:
        links = self.where(is_link)
        taken: set[int] = set()
        for anchor in self.free_anchors():
            if anchor.type == "navigate" and anchor.target:
                matching = (
                    index
                    for path in likely_paths(anchor.target)
                    for index in links
                    if index not in taken and path in (self.elements[index].href or "").lower()
                )
                if (index := next(matching, None)) is not None:
                    taken.add(index)
                    self.pin(anchor.id, index, f"its address {self.elements[index].href}")

    def by_subtype(self) -> None:
        for subtype, test in SUBTYPES.items():
            anchors = [anchor for anchor in self.free_anchors() if anchor.subtype == subtype]
            if anchors and len(found := self.where(test)) == len(anchors):
                anchors.sort(key=lambda anchor: (anchor.box.y, anchor.box.x))
                found.sort(key=lambda index: (self.elements[index].box.y, self.elements[index].box.x))
                for anchor, index in zip(anchors, found, strict=True):
                    self.pin(anchor.id, index, f"its kind ({anchor.kind})")

    def by_wording(self) -> None:
        controls = self.where(lambda element: is_clickable(element) or element.is_field)
        spoken = {index: words(wording(self.elements[index]), 4) for index in controls}
        wanted = {anchor.id: words(anchor.reasoning, 4) - GENERIC_WORDS for anchor in self.free_anchors()}
        taken: set[int] = set()
        for anchor_id, keywords in sorted(wanted.items(), key=lambda entry: -len(entry[1])):
            if len(keywords) == 1 and len(min(keywords)) < LONE_WORD_LETTERS:
                continue
            shares = [(share(keywords, spoken[index]), -index) for index in controls if index not in taken]
            if shares and (best := max(shares))[0] >= WORDING_SHARE:
                taken.add(-best[1])
                self.pin(anchor_id, -best[1], "its wording")


def _markers(description: str, page: MockupPage) -> Iterator[tuple[str, set[str]]]:
    """Each test id in the sections about this page, with the words that lead up to it."""
    for section in re.split(r"^#{2,4} ", description, flags=re.MULTILINE)[1:]:
        heading, _, body = section.partition("\n")
        if words(heading) & words(page.name):
            for marker in MARKER.finditer(body):
                yield marker[1], words(f"{marker[1]} {body[max(marker.start() - MARKER_CONTEXT, 0) : marker.start()]}")
