"""A VISTA task, as the scorer and the site use it."""

import gzip
import re
from typing import Literal

import msgspec
from msgspec import Struct

from benchmark.vista.geometry import Box

Tier = Literal["critical", "bonus"]

CLICK_KINDS = {
    "click_popout": "popout",
    "click_external": "external link",
    "click_upload_file": "upload",
    "click_social_oauth": "social sign-in",
    "click_play_music": "media control",
    "click_vol": "media control",
    "click_next_misuc": "media control",
    "click_pre_misuc": "media control",
}
TYPE_KINDS = {"navigate": "link", "input": "field", "toggle": "toggle", "click": "button"}


def page_number(page_name: str) -> int | None:
    prefix = re.match(r"\d+", page_name)
    return int(prefix[0]) if prefix else None


def page_title(page_name: str) -> str:
    """`10_Settings_-_Profile` reads `Settings - Profile`."""
    title = re.sub(r"^\d+[_\s-]*", "", page_name).replace("_", " ").strip() or page_name
    return title[:1].upper() + title[1:]


class Anchor(Struct, frozen=True, omit_defaults=True):
    id: int
    type: str
    tier: Tier
    box: Box
    subtype: str | None = None
    # The name of the page that a link should reach.
    target: str | None = None
    reasoning: str = ""
    note: str = ""
    # The layer's name in the design file.
    layer: str = ""

    @property
    def kind(self) -> str:
        return CLICK_KINDS.get(self.subtype or "") or TYPE_KINDS.get(self.type, "other")


class Pin(Struct, frozen=True):
    """The test id that the task gives an anchor."""

    anchor_id: int
    testid: str
    box: Box


class MockupPage(Struct, frozen=True):
    name: str
    # The design's size in CSS pixels. Its image is `scale` times as large.
    width: int
    height: int
    scale: float
    anchors: tuple[Anchor, ...]
    pins: tuple[Pin, ...] = ()

    @property
    def title(self) -> str:
        return page_title(self.name)


class VistaTask(Struct, frozen=True):
    name: str
    title: str
    pages: tuple[MockupPage, ...]
    # By condition; the empty key holds the task's own.
    descriptions: dict[str, str]
    format_version: int = 1

    def description(self, condition: str) -> str:
        return self.descriptions.get(condition) or self.descriptions.get("", "")

    def encode(self) -> bytes:
        return gzip.compress(msgspec.json.encode(self), mtime=0)

    @classmethod
    def decode(cls, definition: bytes) -> "VistaTask":
        return msgspec.json.decode(gzip.decompress(definition), type=cls)
