"""How often a judge is right: staff mark verdicts drawn at random, and everyone sees the tally."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from benchmark.frontalk.plugin import FRONTALK
from benchmark.frontalk.report import RULES_VERSION, Report, Result, Verdict
from benchmark.frontalk.task import Dialogue, Place
from benchmark.live import live_sites
from benchmark.models import Evaluation, Origin, Suite
from leaderboard.frontalk.grid import episode_url, verdicts_of
from leaderboard.models import Audit
from leaderboard.ranking import judge_and_mode
from leaderboard.selection import Selection
from leaderboard.uncertainty import cohens_kappa, wilson_interval
from leaderboard.views.boards import board_context
from replays.selection import whole_number

# Accuracy and κ against people's labels, from FronTalk's project page.
PAPER = (("All tests", 82.0, 62.7), ("Design", 81.2, 62.3), ("Function", 82.9, 62.4))
MOST_DIALOGUES_TRIED = 50
LATEST = 10


class Case(NamedTuple):
    evaluation: Evaluation
    result: Result
    # The turn whose site was judged.
    turn: int
    verdict: Verdict


@dataclass(frozen=True)
class Tally:
    label: str
    audits: Sequence[Audit]

    @property
    def accuracy(self) -> float:
        return 100 * sum(audit.is_right for audit in self.audits) / len(self.audits)

    @property
    def interval(self) -> list[float]:
        return [100 * end for end in wilson_interval(self.accuracy / 100, len(self.audits))]

    @property
    def kappa(self) -> float | None:
        kappa = cohens_kappa([(audit.passed, audit.passed == audit.is_right) for audit in self.audits])
        return None if kappa is None else 100 * kappa

    @property
    def wrong_passes(self) -> int:
        return sum(audit.passed and not audit.is_right for audit in self.audits)

    @property
    def wrong_fails(self) -> int:
        return sum(not audit.passed and not audit.is_right for audit in self.audits)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def audit(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    board = selection.table.board
    if board.benchmark is not FRONTALK or board.suite is None:
        raise Http404("This board has no judge")
    if request.method == "POST":
        return _mark(request, board.suite)
    audits = Audit.objects.filter(suite=board.suite, rules_version=RULES_VERSION).order_by("-marked_at")
    context: dict[str, Any] = {"judges": _tallies(list(audits)), "paper": PAPER}
    if request.user.is_staff:
        case = _draw(board.suite)
        context |= {"case": case and _shown(case), "latest": audits.select_related("auditor", "run__task")[:LATEST]}
    return render(request, "leaderboard/frontalk/audit.html", board_context(selection, "audit") | context)


def _tallies(audits: list[Audit]) -> dict[str, list[Tally]]:
    by_judge: dict[str, list[Audit]] = defaultdict(list)
    for each in audits:
        by_judge[each.judge].append(each)
    tallies = {}
    for judge, own in sorted(by_judge.items()):
        kinds = sorted({each.kind for each in own})
        tallies[judge] = [Tally("All tests", own)]
        tallies[judge] += [Tally(kind.capitalize(), [each for each in own if each.kind == kind]) for kind in kinds]
    return tallies


def _judged(suite: Suite) -> QuerySet[Evaluation]:
    here = Evaluation.objects.filter(run__submission__suite=suite, run__submission__origin=Origin.SCORED_HERE)
    return here.filter(rules_version=RULES_VERSION).select_related("run__task", "run__submission__suite")


def _cases(evaluation: Evaluation) -> Iterator[Case]:
    """Only verdicts that a model gave."""
    report = Report.decode(evaluation.read_report())
    for result in report.results:
        for turn, verdict in verdicts_of(result, report):
            if verdict.episode and verdict.ending in ("answered", "step limit"):
                yield Case(evaluation, result, turn, verdict)


def _draw(suite: Suite) -> Case | None:
    """A dialogue at random, then one of its unmarked verdicts. Left to choose, people would pick the odd ones."""
    for evaluation in _judged(suite).order_by("?")[:MOST_DIALOGUES_TRIED]:
        marked = set(Audit.objects.filter(run=evaluation.run_id).values_list("episode", flat=True))
        if cases := [case for case in _cases(evaluation) if case.verdict.episode not in marked]:
            return random.choice(cases)
    return None


def _shown(case: Case) -> dict[str, Any]:
    run = case.evaluation.run
    dialogue = Dialogue.decode(run.task.read_definition())
    return case._asdict() | {
        "test": dialogue.test(Place(case.result.turn, case.result.number)),
        "intent": dialogue.turns[case.result.turn].intent,
        "episode_url": episode_url(run.pk, case.verdict.episode),
        "site": live_sites(run).get(str(case.turn)),
    }


def _mark(request: HttpRequest, suite: Suite) -> HttpResponse:
    if not request.user.is_staff:
        raise Http404("Only staff audit verdicts")
    if (undone := whole_number(request.POST.get("undo"))) is not None:
        Audit.objects.filter(suite=suite, pk=undone).delete()
        messages.info(request, "The mark is withdrawn.")
        return redirect(request.path)
    evaluation = get_object_or_404(_judged(suite), pk=whole_number(request.POST.get("evaluation")))
    case = next((case for case in _cases(evaluation) if case.verdict.episode == request.POST.get("episode")), None)
    if case is None or request.POST.get("mark") not in ("right", "wrong"):
        raise Http404("No such verdict")
    found = {
        "suite": suite,
        "judge": judge_and_mode(FRONTALK, evaluation.judge)[0],
        "rules_version": evaluation.rules_version,
        "kind": case.result.kind,
        "passed": case.verdict.passed,
        "is_right": request.POST["mark"] == "right",
        "auditor": request.user,
    }
    Audit.objects.update_or_create(found, run=evaluation.run, episode=case.verdict.episode)
    return redirect(request.path)
