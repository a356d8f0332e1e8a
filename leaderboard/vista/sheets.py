"""A page's picture with anchors marked on it, ready for a template to draw."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.urls import reverse

from benchmark.models import Evaluation, Task
from benchmark.vista.geometry import Box
from benchmark.vista.report import AnchorResult, PageResult, Verdict
from benchmark.vista.task import Anchor, MockupPage
from leaderboard.result_pages import PASS_MARK

GRADES = {"pass": "Full marks", "partial": "Part marks", "fail": "Nothing"}
# Without a picture, a sheet grows to hold its marks, up to this many pixels.
TALLEST_BLANK = 20_000
# Closer than this, the expected box and its line would only thicken the found one.
NOTICEABLE_SHIFT = 24


def grade(score: float) -> str:
    return "pass" if score >= PASS_MARK else "partial" if score > 0 else "fail"


def anchor_label(page: MockupPage, anchor: Anchor) -> str:
    """A layer's name comes late, as most are like "Frame 7"."""
    test_id = next((pin.testid for pin in page.pins if pin.anchor_id == anchor.id), "")
    return anchor.reasoning or anchor.note or test_id or anchor.layer or anchor.kind.capitalize()


@dataclass(frozen=True)
class Judged:
    """An anchor under the rule set that is being looked at."""

    result: AnchorResult
    verdict: Verdict
    label: str
    url: str

    @property
    def anchor(self) -> Anchor:
        return self.result.anchor

    @property
    def grade(self) -> str:
        return grade(self.verdict.score)


@dataclass(frozen=True)
class Mark:
    anchor: Anchor
    label: str
    box: Box
    # A grade, or "plain" where nothing is judged.
    grade: str
    url: str
    # Where the element should have been, when that is visibly elsewhere.
    expected: Box | None = None
    is_missing: bool = False
    # Written in the box when there is no picture under it.
    text: str = ""

    @property
    def style(self) -> str:
        return f"--x:{self.box.x:.0f};--y:{self.box.y:.0f};--w:{self.box.width:.0f};--h:{self.box.height:.0f}"

    @property
    def expected_outline(self) -> str:
        box = self.expected or self.box
        return f"M{box.x:.0f} {box.y:.0f}h{box.width:.0f}v{box.height:.0f}h{-box.width:.0f}z"

    @property
    def line(self) -> str:
        ends = (self.expected or self.box).centre, self.box.centre
        return "M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in ends)


@dataclass
class Sheet:
    title: str
    # In CSS pixels of the page.
    width: int
    height: int
    image: str = ""
    image_width: int = 0
    # Why there is no picture.
    absence: str = ""
    marks: list[Mark] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Small boxes go on top, where they can be clicked.
        self.marks.sort(key=lambda mark: -mark.box.area)
        if not self.image:
            lowest = max((mark.box.y + mark.box.height for mark in self.marks), default=0)
            self.height = max(self.height, min(round(lowest) + 40, TALLEST_BLANK))


def mockup_url(task: Task, page_name: str) -> str:
    return reverse("leaderboard:task_image", args=[task.pk, page_name]) if page_name in task.images else ""


def evidence_url(evaluation: Evaluation, name: str) -> str:
    return reverse("leaderboard:image", args=[evaluation.pk, name]) if name else ""


def mockup_sheet(task: Task, page: MockupPage, marks: Iterable[Mark]) -> Sheet:
    absence = "This copy of the dataset has no image of the mockup."
    return Sheet("Mockup", page.width, page.height, mockup_url(task, page.name), page.width, absence, list(marks))


def design_mark(judged: Judged) -> Mark:
    return Mark(judged.anchor, judged.label, judged.anchor.box, judged.grade, judged.url, text=judged.anchor.kind)


def build_sheet(evaluation: Evaluation, design: MockupPage, page: PageResult, anchors: Iterable[Judged]) -> Sheet:
    width, height = page.screenshot_size if page.screenshot else (design.width, design.height)
    absence = page.problem or evaluation.failure.partition("\n")[0] or "No screenshot came with it."
    image = evidence_url(evaluation, page.screenshot)
    return Sheet("Build", width, height, image, width, absence, [_build_mark(judged) for judged in anchors])


def _build_mark(judged: Judged) -> Mark:
    anchor, found = judged.anchor, judged.verdict.found
    expected = judged.verdict.expected or anchor.box
    if found is None:
        return Mark(anchor, judged.label, expected, judged.grade, judged.url, is_missing=True)
    shifted = expected if expected.distance(found.box) > NOTICEABLE_SHIFT else None
    return Mark(anchor, judged.label, found.box, judged.grade, judged.url, shifted, text=found.text)


def share_width(sheets: list[Sheet]) -> list[Sheet]:
    """A build can overflow its window. Side by side, a pixel must be the same size on every sheet."""
    width = max(sheet.width for sheet in sheets)
    for sheet in sheets:
        sheet.width = width
    return sheets
