"""What the browser saw of one app. It holds no score, so any rules can be applied to it later."""

import gzip
from typing import Literal

import msgspec
from msgspec import Struct

from benchmark.faults import MissingObservation
from benchmark.vista.geometry import Box

RECORD_FILE = "observations.json.gz"

# "open" is a click that also watches for what hovering reveals; "submit" fills in the element's form first.
Action = Literal["click", "open", "submit", "type"]
# A person's actions are real mouse and keyboard events.
Method = Literal["script", "person"]
Visitor = Literal["signed in", "signed out", "faked"]


class View(Struct, omit_defaults=True):
    """Where a tab is, and enough of what it shows to tell one page from another."""

    url: str
    status: int = 200
    # Each is a set, spelled with spaces: the page's words, and the kinds of element that it is built from.
    words: str = ""
    shape: str = ""


class Locator(Struct):
    """Finds an element again after a reload."""

    tag: str
    path: list[int] = []
    key: str = ""
    occurrence: int = 0


class Element(Struct, omit_defaults=True):
    locator: Locator
    box: Box
    text: str = ""
    role: str = ""
    type: str = ""
    label: str = ""
    placeholder: str = ""
    name: str = ""
    href: str | None = None
    testid: str | None = None
    focusable: bool = False
    has_aria_state: bool = False
    is_field: bool = False
    # Of the field that it is, labels or wraps.
    field_type: str = ""
    # Its title, its image's description, its field's label and so on.
    caption: str = ""
    has_picture: bool = False
    # The absolute address of the link that it is, is in or wraps.
    link: str = ""
    looks_clickable: bool = False
    submits_empty_form: bool = False
    obstacle: Literal["", "invisible", "covered"] = ""

    @property
    def tag(self) -> str:
        return self.locator.tag


class Reading(Struct, omit_defaults=True):
    view: View
    html_length: int = 0
    # Dialogs and expanded elements, by their ARIA attributes.
    popups: int = 0
    # The class and state of the control at the spot that was used, and the root's class.
    switch_state: str = ""


class Effects(Struct, omit_defaults=True):
    # A navigation took place, even if it was to the same address.
    navigated: bool = False
    # The address on another site that the page tried to go to. It is not followed.
    left_to: str = ""
    new_tab: str = ""
    download: bool = False
    file_chooser: bool = False
    picker: bool = False
    dialog: str | None = None
    submitted: bool = False
    invalid: bool = False
    # The method and address of the first request that changed the back end.
    write: str = ""
    # The page looks different. `shown` counts the texts, pictures and fields that appeared.
    changed: bool = False
    shown: int = 0
    shown_text: str = ""


class Typing(Struct, omit_defaults=True):
    field_type: str
    typed: str
    value: str
    value_before: str = ""


class Probe(Struct, frozen=True, order=True):
    """One way of using one element, which is named by its place in the page's list."""

    element: int
    action: Action
    method: Method


class Observation(Struct, omit_defaults=True):
    probe: Probe
    # Why the element could not be used, as a sentence.
    problem: str = ""
    before: Reading | None = None
    after: Reading | None = None
    effects: Effects = msgspec.field(default_factory=Effects)
    typing: Typing | None = None
    # Where the page went if it was given a few seconds more.
    later: View | None = None
    # The mouse met the element's centre and nothing reacted before the click, so a script's click does the same.
    stands_for_script: bool = False
    screenshot: str = ""


class PageRecord(Struct, omit_defaults=True):
    name: str
    # Why the page could not be scored, as a sentence.
    problem: str = ""
    url: str = ""
    visitor: Visitor = "signed in"
    view: View | None = None
    elements: list[Element] = []
    observations: list[Observation] = []
    screenshot: str = ""
    screenshot_size: tuple[int, int] = (0, 0)
    console_errors: list[str] = []
    failed_requests: list[str] = []

    def find(self, probe: Probe) -> Observation | None:
        """An observation that answers the probe: its own, or one that saw all that it would have."""
        for observation in self.observations:
            seen = observation.probe
            same_action = seen.action == probe.action or (seen.action, probe.action) == ("open", "click")
            same_method = seen.method == probe.method or (probe.method == "script" and observation.stands_for_script)
            if seen.element == probe.element and same_action and same_method:
                return observation
        return None

    def observed(self, probe: Probe) -> Observation:
        if observation := self.find(probe):
            return observation
        raise MissingObservation(f"{self.name}: element {probe.element} has no {probe.action} by {probe.method}")


class Record(Struct):
    task: str
    condition: str
    pages: list[PageRecord] = []
    # Why the whole app could not be scored, as a sentence.
    failure: str = ""
    login: str = ""
    # What `/` shows after signing in.
    home: View | None = None
    # Pages that links should reach but that have no anchors of their own, by name.
    other_pages: dict[str, View] = {}
    # Where the README or the crawl puts each page. One that moves on by itself has a view at another address.
    addresses: dict[str, str] = {}
    format_version: int = 1

    def encode(self) -> bytes:
        return gzip.compress(msgspec.json.encode(self), compresslevel=6, mtime=0)

    @classmethod
    def decode(cls, record: bytes) -> "Record":
        return msgspec.json.decode(gzip.decompress(record), type=cls)
