"""Where a submission stands: what its page and the API report."""

import statistics
from collections import Counter
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Count, Max, Prefetch, QuerySet
from django.utils import timezone

from benchmark.models import Evaluation, Run, Submission, Worker

RECENT_TIMINGS = 30


@dataclass(frozen=True)
class RunStatus:
    run: Run
    # The latest, if it has been scored.
    evaluation: Evaluation | None
    # 1 is next. None unless it is queued.
    position: int | None


@dataclass(frozen=True)
class SubmissionStatus:
    runs: list[RunStatus]
    state: str
    worker_slots: int
    # None until this suite has a timing to go by, and while nothing can move.
    seconds_left: int | None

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
    evaluations = Prefetch("evaluations", Evaluation.objects.defer("item_scores").order_by("-pk"))
    runs = list(
        submission.runs.select_related("task")
        .defer("task__items")
        .prefetch_related(evaluations)
        .order_by("condition", "round", "task__position")
    )
    state = _overall_state({run.status for run in runs})
    positions = _positions(submission, runs)
    slots = Worker.live_slots()
    is_moving = slots and state in (Run.Status.RUNNING, Run.Status.QUEUED)
    return SubmissionStatus(
        [RunStatus(run, next(iter(run.evaluations.all()), None), positions.get(run.pk)) for run in runs],
        state,
        slots,
        _seconds_left(submission, runs, max(positions.values(), default=0), slots) if is_moving else None,
    )


def _positions(submission: Submission, runs: list[Run]) -> dict[int, int]:
    """Submissions take turns, and whichever has waited longest since its last turn goes first."""
    queued = sorted(run.pk for run in runs if run.status == Run.Status.QUEUED)
    if not queued:
        return {}
    waiting = Counter(
        dict(Run.objects.filter(status=Run.Status.QUEUED).values_list("submission").annotate(Count("pk")))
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
