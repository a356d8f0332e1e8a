"""What judging a submission would cost, and staff's word that it may."""

import math
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from benchmark.faults import BadInput
from benchmark.jobs.queue import dispatch_on_commit
from benchmark.judging import FULL, Workload
from benchmark.models import Budget, Run, Submission
from benchmark.plugin import Benchmark
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed
from replays.formats.steps import Tokens, Totals
from replays.prices import Price, cost_of

NO_JUDGE = (
    "No judge is configured. The host sets ANCHORBOARD_JUDGE_MODEL (such as gpt-4o) and its provider's key, "
    "with ANCHORBOARD_JUDGE_API_BASE for a local endpoint, and starts the site and its workers again."
)
NO_PRICE = (
    "The price of {model} is unknown, so no cap could hold. The host sets ANCHORBOARD_JUDGE_PRICE to its US dollars "
    "for a million tokens in and out, such as 2.5,10, or 0,0 for a model that costs nothing."
)
# An estimate guesses how many steps the judge takes.
HEADROOM = 1.5


class Estimate(NamedTuple):
    mode: str
    label: str
    workload: Workload
    # None while the judge or its price is unknown.
    usd: float | None


def judge_price() -> Price:
    """Raises `BadInput` with what the host has to set."""
    if not (model := settings.JUDGE.model):
        raise BadInput(NO_JUDGE)
    if settings.JUDGE_PRICE:
        return Price(*settings.JUDGE_PRICE)
    million_in, million_out = Tokens(input=10**6, output=0), Tokens(input=0, output=10**6)
    for name in (model, model.rpartition("/")[2]):
        reading, writing = (cost_of(Totals("", "", name, tokens=used)).usd for used in (million_in, million_out))
        if reading is not None and writing is not None:
            return Price(reading, writing)
    raise BadInput(NO_PRICE.format(model=model))


def judge_problem() -> str:
    try:
        judge_price()
    except BadInput as problem:
        return str(problem)
    return ""


def estimates(benchmark: Benchmark, workloads: dict[str, list[int]]) -> list[Estimate]:
    """As if nothing had been judged before."""
    price = None if not workloads or judge_problem() else judge_price()
    modes = benchmark.judging.modes if benchmark.judging else {}
    loads = {mode: Workload(*workloads[mode]) for mode in modes if mode in workloads}
    return [Estimate(mode, modes[mode], load, _cost(load, price) if price else None) for mode, load in loads.items()]


def _cost(load: Workload, price: Price) -> float:
    return (load.input_tokens * price.input + load.output_tokens * price.output) / 1e6


def suggested_cap(estimate: Estimate, spent_usd: float = 0) -> int:
    return math.ceil(spent_usd + HEADROOM * (estimate.usd or 0))


def check_request(benchmark: Benchmark, mode: str, cap_usd: float | None, by: User | None) -> None:
    if not benchmark.judging:
        raise BadInput(f"No model judges {benchmark.name}, so it takes no mode or budget.")
    if mode not in benchmark.judging.modes:
        raise BadInput(f"There is no mode “{mode[:40]}”. {benchmark.name} has {', '.join(benchmark.judging.modes)}.")
    if cap_usd is not None and by and not by.is_staff:
        raise BadInput("Only staff can set a budget. Leave it out, and the submission waits for them.")
    if cap_usd is not None and not 0 <= cap_usd < 10**7:
        raise BadInput("The budget should be a number of US dollars, 0 or more.")


@transaction.atomic
def request_judging(submission: Submission, mode: str, cap_usd: float | None, by: User | None) -> None:
    """With a cap, which covers all that the submission ever costs, judging starts. Without one it waits for staff."""
    benchmark = BENCHMARKS[submission.suite.benchmark]
    check_request(benchmark, mode, cap_usd, by)
    before = Submission.objects.select_for_update(no_key=True).get(pk=submission.pk)
    if not (before.mode and benchmark.judging and benchmark.evaluator):
        raise BadInput("This submission has no sites of its own to judge.")
    judge = ""
    if cap_usd is not None:
        price, model = judge_price(), settings.JUDGE.model
        terms = {"model": model, "input_price": price.input, "output_price": price.output, "cap_usd": cap_usd}
        Budget.objects.update_or_create(terms | {"approved_by": by, "is_exhausted": False}, submission=submission)
        # Rows are ranked only with those that have the same text here.
        judge = model if mode == FULL else f"{model}, {benchmark.judging.modes[mode]}"
    Submission.objects.filter(pk=submission.pk).update(mode=mode, judge=judge)
    submission.refresh_from_db()

    # Raising the cap leaves the jobs that are at work alone.
    runs = submission.runs.exclude(status=Run.Status.RUNNING) if judge == before.judge else submission.runs.all()
    judged = runs.filter(evaluations__judge=judge, evaluations__rules_version=benchmark.evaluator.rules_version)
    runs.exclude(pk__in=judged).update(**Run.afresh(submission.waiting_status()))
    judged.update(**Run.afresh(Run.Status.SCORED) | {"progress": 1})
    results_changed.send(Submission, entrant_id=submission.entrant_id)
    dispatch_on_commit()
