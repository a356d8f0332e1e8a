"""Applies today's rules to the evidence of runs that older rules scored."""

from collections import Counter
from collections.abc import Iterable

from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from benchmark.budgets import request_judging
from benchmark.faults import MissingObservation
from benchmark.jobs.queue import dispatch
from benchmark.jobs.scoring import build_evaluation
from benchmark.models import Origin, Run
from benchmark.plugin import Evaluator
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed
from benchmark.storage import read_bytes


def outdated_runs(suite_slug: str | None = None) -> list[tuple[Run, Evaluator]]:
    runs = Run.objects.filter(status=Run.Status.SCORED, submission__origin=Origin.SCORED_HERE)
    if suite_slug:
        runs = runs.filter(submission__suite__slug=suite_slug)
    return [
        (run, benchmark.evaluator)
        for benchmark in BENCHMARKS.values()
        if benchmark.evaluator
        for run in runs.filter(submission__suite__benchmark=benchmark.key)
        .exclude(evaluations__rules_version=benchmark.evaluator.rules_version)
        .select_related("submission", "task")
    ]


def rescore(runs: Iterable[tuple[Run, Evaluator]]) -> Counter[str]:
    """Counts the runs that were "rescored", those "queued" to be observed again, and those "held" for a budget."""
    outcomes: Counter[str] = Counter()
    for run, evaluator in runs:
        outcomes[_rescore(run, evaluator)] += 1
    if outcomes["queued"]:
        dispatch()
    return outcomes


def _rescore(run: Run, evaluator: Evaluator) -> str:
    last = run.evaluations.latest("pk")
    run.submission.refresh_from_db(fields=["judge"])
    try:
        scored = evaluator.rescore(run.task.read_definition(), lambda name: read_bytes(f"{last.evidence}/{name}"))
    except (MissingObservation, FileNotFoundError):
        if run.submission.mode:
            # The cap was given for judging it once.
            if run.submission.judge:
                request_judging(run.submission, run.submission.mode, None, None)
            return "held"
        with transaction.atomic():
            again = Run.afresh(run.submission.waiting_status())
            Run.objects.filter(pk=run.pk, status=Run.Status.SCORED).update(**again)
            results_changed.send(Run, entrant_id=run.submission.entrant_id)
        return "queued"
    evaluation = build_evaluation(run, evaluator.rules_version, scored, last.evidence)
    evaluation.evidence, evaluation.judge = last.evidence, last.judge
    try:
        with transaction.atomic():
            evaluation.save()
            results_changed.send(Run, entrant_id=run.submission.entrant_id)
    except IntegrityError:
        # Another `rescore` got there first, or the run has been deleted.
        default_storage.delete(str(evaluation.report))
    return "rescored"
