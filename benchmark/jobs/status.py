"""Where a submission stands: what its page and the API report."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Count, Max, Prefetch, QuerySet
from django.utils import timezone

from benchmark.budgets import judge_problem
from benchmark.models import Evaluation, Queue, Run, Submission, Worker, is_approved
from benchmark.registry import BENCHMARKS

RECENT_TIMINGS = 30
NEEDS = {Queue.DOCKER.value: "needs a Docker worker", Queue.JUDGE.value: "needs a worker with a judge"}
WORKER_WANTED = {
    Queue.DEFAULT.value: "No worker is running. The runs are safe, and start when the host runs `anchorboard worker`.",
    Queue.DOCKER.value: (
        "A Compose project needs a Docker worker, and none is running. It starts when the host runs "
        "a worker with ANCHORBOARD_DOCKER_HOST set."
    ),
    Queue.JUDGE.value: "No running worker has a judge. The host starts one with ANCHORBOARD_JUDGE_MODEL set.",
}


@dataclass(frozen=True)
class RunStatus:
    run: Run
    # The latest, if it has been scored.
    evaluation: Evaluation | None
    # 1 is next. None unless it is queued.
    position: int | None
    stage: str


@dataclass(frozen=True)
class RoundTotal:
    condition: str
    round: int
    metrics: dict[str, float]
    missing_tasks: int


@dataclass(frozen=True)
class SubmissionStatus:
    runs: list[RunStatus]
    state: str
    worker_slots: int
    # None until this suite has a timing to go by, and while nothing can move.
    seconds_left: int | None
    # Why some of its runs cannot start, and what would let them.
    waiting_for: str
    # Of the rounds whose runs are all scored.
    totals: list[RoundTotal]

    @property
    def is_finished(self) -> bool:
        return self.state not in Run.UNFINISHED

    @property
    def can_retry(self) -> bool:
        return any(status.run.status in Run.RETRIABLE for status in self.runs)

    @property
    def scored(self) -> int:
        return sum(status.run.status == Run.Status.SCORED for status in self.runs)

    @property
    def progress(self) -> float:
        return statistics.fmean([status.run.progress for status in self.runs] or [1])


def own_submissions(owner: User) -> QuerySet[Submission]:
    """Newest first, ready for `state_of`."""
    runs = Prefetch("runs", Run.objects.only("status", "submission"))
    own = Submission.objects.filter(owner=owner).select_related("entrant", "suite")
    return own.prefetch_related(runs).order_by("-pk")


def state_of(submission: Submission) -> str:
    return _overall_state({run.status for run in submission.runs.all()})


def _overall_state(statuses: set[str]) -> str:
    order = (Run.Status.RUNNING, Run.Status.QUEUED, Run.Status.HELD, Run.Status.ERROR, Run.Status.CANCELLED)
    return next((status for status in order if status in statuses), Run.Status.SCORED).value


def status_of(submission: Submission) -> SubmissionStatus:
    current = Evaluation.objects.filter(judge=submission.judge) if submission.mode else Evaluation.objects.all()
    evaluations = Prefetch("evaluations", current.defer("item_scores").order_by("-pk"))
    runs = list(
        submission.runs.select_related("task")
        .defer("task__items")
        .prefetch_related(evaluations)
        .order_by("condition", "round", "task__position")
    )
    state = _overall_state({run.status for run in runs})
    live = Worker.live_slots()
    # While nothing at all is running, the order in which ordinary runs will be taken is still known.
    served = {Queue.DEFAULT.value, *live}
    positions = _positions(submission, runs, served)
    rows = [
        RunStatus(
            run,
            next(iter(run.evaluations.all()), None),
            positions.get(run.pk),
            NEEDS[run.queue] if run.status == Run.Status.QUEUED and run.queue not in served else run.stage,
        )
        for run in runs
    ]
    wanted = {run.queue for run in runs if run.status in (Run.Status.QUEUED, Run.Status.RUNNING)}
    slots = min((live[queue] for queue in wanted), default=0)
    lacking = " ".join(WORKER_WANTED[queue] for queue in sorted(wanted) if not live[queue])
    return SubmissionStatus(
        rows,
        state,
        live[Queue.DEFAULT],
        _seconds_left(submission, runs, max(positions.values(), default=0), slots) if slots else None,
        _why_held(submission) if state == Run.Status.HELD else lacking,
        _totals(submission, rows),
    )


def _why_held(submission: Submission) -> str:
    if not is_approved(submission.owner):
        return "Waiting for staff to approve the account. Nothing from a new account is run before that."
    if submission.judge:
        return "Judging stopped, because the next call could pass its cap. Every verdict is kept. Staff can raise it."
    return judge_problem() or "Waiting for staff to give the judge a budget. Nothing is spent before that."


def _totals(submission: Submission, rows: list[RunStatus]) -> list[RoundTotal]:
    rounds: dict[tuple[str, int], list[RunStatus]] = defaultdict(list)
    for row in rows:
        rounds[row.run.condition, row.run.round].append(row)
    totals = []
    for place, own in rounds.items():
        scored = [row.evaluation for row in own if row.evaluation]
        if len(scored) == len(own) and len({evaluation.judge for evaluation in scored}) == 1:
            absent = submission.suite.tasks.exclude(pk__in=[row.run.task_id for row in own])
            left_out = [len(items) for items in absent.values_list("items", flat=True)]
            metrics = BENCHMARKS[submission.suite.benchmark].round_metrics([each.metrics for each in scored], left_out)
            totals.append(RoundTotal(*place, metrics, len(left_out)))
    return totals


def _positions(submission: Submission, runs: list[Run], served: set[str]) -> dict[int, int]:
    """Submissions take turns, and whichever has waited longest since its last turn goes first."""
    queued = sorted(run.pk for run in runs if run.status == Run.Status.QUEUED and run.queue in served)
    if not queued:
        return {}
    waiting = Counter(
        dict(
            Run.objects.filter(status=Run.Status.QUEUED, queue__in=served)
            .values_list("submission")
            .annotate(Count("pk"))
        )
    )
    turns = Submission.objects.filter(pk__in=[*waiting, submission.pk]).annotate(turn=Max("runs__started_at"))
    since = {pk: turn or created for pk, turn, created in turns.values_list("pk", "turn", "created_at")}
    own = since.pop(submission.pk, timezone.now())
    return {
        run: index + 1 + sum(min(waiting[other], index + (moment < own)) for other, moment in since.items())
        for index, run in enumerate(queued)
    }


def _seconds_left(submission: Submission, runs: list[Run], last_position: int, slots: int) -> int | None:
    timed = Evaluation.objects.filter(run__submission__suite=submission.suite_id, seconds__isnull=False)
    timings = [seconds or 0 for seconds in timed.order_by("-pk").values_list("seconds", flat=True)[:RECENT_TIMINGS]]
    if not timings:
        return None
    own = max((1 - run.progress for run in runs if run.status == Run.Status.RUNNING), default=0.5)
    return max(round(statistics.fmean(timings) * (own + last_position / slots)), 1)
