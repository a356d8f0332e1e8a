"""How a run did on every anchor: what the result pages and `eval_result.json` are made from."""

import gzip
import statistics
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from benchmark.vista.geometry import Box
from benchmark.vista.task import Anchor, page_title

# Raise it with any change that can move a score. Scores of different versions are never ranked together.
RULES_VERSION = "1"


class Found(Struct, omit_defaults=True):
    """The element that answered for an anchor."""

    tag: str
    box: Box
    text: str = ""
    href: str | None = None
    testid: str | None = None


class Evidence(Struct, omit_defaults=True):
    """What was done to the element, and what came of it."""

    action: str
    led_to: str = ""
    # A file in the evidence folder: the window afterwards, taken when something changed.
    screenshot: str = ""


class Verdict(Struct, omit_defaults=True):
    """One rule set's judgement of one anchor, with its reasons in plain words."""

    localization: float
    behavior: float
    localization_note: str
    behavior_note: str = ""
    # Where the anchor was looked for on the built page, after alignment.
    expected: Box | None = None
    found: Found | None = None
    evidence: Evidence | None = None

    @property
    def score(self) -> float:
        return self.localization * self.behavior

    @property
    def note(self) -> str:
        return " ".join(filter(None, (self.localization_note, self.behavior_note)))


class AnchorResult(Struct, omit_defaults=True):
    anchor: Anchor
    vista: Verdict
    # Published results have no strict verdict.
    strict: Verdict | None = None
    pinned: bool = False
    # VISTA's matching tier, 1 to 5, and the overlap, distance or word share that earned it.
    match_tier: int | None = None
    match_measure: float | None = None


class PageResult(Struct, omit_defaults=True):
    name: str
    anchors: list[AnchorResult]
    # The path at which the app shows this page.
    url: str | None = None
    # Why the page could not be scored, if so.
    problem: str = ""
    # A file in the evidence folder, one image pixel to a CSS pixel, and its size.
    screenshot: str = ""
    screenshot_size: tuple[int, int] = (0, 0)
    console_errors: list[str] = []
    failed_requests: list[str] = []

    @property
    def title(self) -> str:
        return page_title(self.name)


class Report(Struct):
    task: str
    condition: str
    rules_version: str
    pages: list[PageResult]
    # Why the whole app scored nothing, if so.
    failure: str = ""
    # How signing in went, in plain words.
    login: str = ""
    auth_bypass_used: bool = False
    format_version: int = 1

    def critical(self) -> Iterator[AnchorResult]:
        """The anchors that count, in the order of the task's items."""
        return (result for page in self.pages for result in page.anchors if result.anchor.tier == "critical")

    def item_scores(self) -> dict[str, list[float]]:
        results = list(self.critical())
        scores = {
            "score": [result.vista.score for result in results],
            "localization": [result.vista.localization for result in results],
            "behavior": [result.vista.behavior for result in results],
        }
        if all(result.strict for result in results):
            scores["strict"] = [result.strict.score for result in results if result.strict]
        return {metric: [round(score, 4) for score in values] for metric, values in scores.items()}

    def metrics(self) -> dict[str, float]:
        return {metric: statistics.fmean(scores or [0]) for metric, scores in self.item_scores().items()}

    def encode(self) -> bytes:
        return gzip.compress(msgspec.json.encode(self), compresslevel=6, mtime=0)

    @classmethod
    def decode(cls, report: bytes) -> "Report":
        return msgspec.json.decode(gzip.decompress(report), type=cls)
