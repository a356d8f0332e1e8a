"""A dialogue's tests against its turns: each verdict that is known, and what became of each test."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.urls import reverse
from django.utils.functional import cached_property

from benchmark.frontalk.report import ENDINGS, Breakage, Report, Result, Verdict
from benchmark.frontalk.task import Dialogue, Place, TurnTest
from benchmark.models import Evaluation, Inquiry
from leaderboard.models import Audit

# By the verdicts on the test's own turn and on the last.
FATES = {
    (True, True): "kept",
    (True, False): "forgotten",
    (False, True): "fixed later",
    (False, False): "failed",
    (None, True): "passed",
    (None, False): "failed",
}


@dataclass(frozen=True)
class Cell:
    """A test on one turn's site."""

    turn: int
    verdict: Verdict | None = None
    url: str = ""
    # What staff made of the verdict, if they have looked.
    is_right: bool | None = None

    @property
    def grade(self) -> str:
        return "" if self.verdict is None else "pass" if self.verdict.passed else "fail"

    @property
    def remark(self) -> str:
        return ENDINGS[self.verdict.ending] if self.verdict and self.verdict.ending != "answered" else ""


@dataclass(frozen=True)
class Line:
    result: Result
    test: TurnTest
    # One for each turn of the dialogue.
    cells: list[Cell]
    inquiry: Inquiry | None = None
    broken_by: int | None = None

    @property
    def key(self) -> str:
        return f"{self.result.turn}-{self.result.number}"

    @property
    def fate(self) -> str:
        result = self.result
        if result.final is None:
            return "not judged"
        own = result.own if result.turn < len(self.cells) - 1 else None
        return FATES[own.passed if own else None, result.final.passed]

    @cached_property
    def judged(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.verdict]


def episode_url(run_id: int, key: str) -> str:
    return reverse("benchmark:episode", args=[run_id, key]) if key else ""


def lines_of(evaluation: Evaluation, dialogue: Dialogue, report: Report) -> list[Line]:
    inquiries = {(each.group, each.item): each for each in evaluation.run.inquiries.filter(judge=evaluation.judge)}
    audits = dict(Audit.objects.filter(run=evaluation.run_id).values_list("episode", "is_right"))
    lines = []
    for result in report.results:
        inquiry = inquiries.get((str(result.turn), result.number))
        breakage = Breakage.decode(bytes(inquiry.answer)) if inquiry and inquiry.answer else Breakage(None, {})
        verdicts = breakage.verdicts | dict(verdicts_of(result, report))
        cells = [_cell(evaluation.run_id, turn, verdicts.get(turn), audits) for turn in range(len(dialogue.turns))]
        # With no turn between the pass and the fail, there is nothing to ask.
        is_evident = result.is_lost and result.turn + 1 == report.last_turn
        broken_by = report.last_turn if is_evident else breakage.broken_by
        lines.append(Line(result, dialogue.test(Place(result.turn, result.number)), cells, inquiry, broken_by))
    return lines


def verdicts_of(result: Result, report: Report) -> Iterator[tuple[int, Verdict]]:
    """Those that the scores count, each with the turn whose site it is about."""
    if result.own and result.turn < report.last_turn:
        yield result.turn, result.own
    if result.final:
        yield report.last_turn, result.final


def _cell(run_id: int, turn: int, verdict: Verdict | None, audits: Mapping[str, bool]) -> Cell:
    key = verdict.episode if verdict else ""
    return Cell(turn, verdict, episode_url(run_id, key), audits.get(key))
