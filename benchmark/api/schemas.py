from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema

from benchmark.budgets import estimates
from benchmark.jobs.status import RunStatus, status_of
from benchmark.models import Budget, Submission
from benchmark.models.submissions import Visitor
from benchmark.registry import BENCHMARKS

State = Literal["held", "queued", "running", "scored", "error", "cancelled"]


class Problems(Schema):
    problems: list[str]


class Entrant(Schema):
    model: str = ""
    harness: str = ""
    harness_version: str = ""
    effort: str = ""


class JudgeRequest(Schema):
    mode: str = Field("", description="Where a model judges: how much. Default: full.")
    judge_budget: float | None = Field(None, description="A cap in US dollars. Staff only; it starts the judge.")


class NewSubmission(Entrant, JudgeRequest):
    """Blank details are taken from the zip."""

    publish: bool = False


class Account(Schema):
    username: str
    approved: bool
    runs_left_today: int | None
    max_zip_bytes: int
    upload_refusal: str = Field(description="Why an upload would be refused just now. Empty if it would not.")


class RunOut(Schema):
    id: int
    task: str
    condition: str
    round: int
    state: State
    stage: str
    progress: float
    queue_position: int | None
    front_end_only: bool
    labels: list[str]
    metrics: dict[str, float] | None
    rules_version: str | None
    failure: str = Field(description="Why the app scored 0, when that is its own fault.")
    error: str = Field(description="A fault of the site's, which is never a score.")
    has_replay: bool


class ItemOut(Schema):
    group: str
    id: int
    kind: str
    scores: dict[str, float]


class RunDetail(RunOut):
    submission: int
    items: list[ItemOut] | None = Field(description="Null until it is scored, and where the suite hides its items.")


class SubmissionSummary(Schema):
    id: int
    name: str
    suite: str
    entrant: Entrant
    origin: Literal["scored", "published", "self"]
    is_public: bool
    created_at: datetime
    state: State
    path: str


class RoundOut(Schema):
    condition: str
    round: int
    metrics: dict[str, float]
    missing_tasks: int = Field(description="Each counts 0.")


class EstimateOut(Schema):
    episodes: int
    calls: int
    usd: float | None


class JudgingOut(Schema):
    mode: str
    judge: str = Field(description="Empty until staff give a budget.")
    estimates: dict[str, EstimateOut] = Field(description="By mode, as if nothing had been judged before.")
    cap_usd: float | None
    spent_usd: float
    calls: int


class SubmissionOut(SubmissionSummary):
    finished: bool
    progress: float
    seconds_left: int | None
    worker_slots: int = Field(description="0 when no worker is running.")
    waiting_for: str = Field(description="Why some of its runs cannot start. Empty if they can.")
    rounds: list[RoundOut] = Field(description="The totals of those whose runs are all scored.")
    judging: JudgingOut | None = Field(description="Where a paid model judges, for its owner and staff.")
    self_reported: int | None = Field(description="The submission that the zip's own result files became.")
    runs: list[RunOut]
    warnings: list[str] = []


class Steps(Schema):
    count: int
    steps: list[dict[str, Any]]


def describe_run(status: RunStatus) -> dict[str, Any]:
    run, evaluation = status.run, status.evaluation
    return {
        "id": run.pk,
        "task": run.task.name,
        "condition": run.condition,
        "round": run.round,
        "state": run.status,
        "stage": status.stage,
        "progress": run.progress,
        "queue_position": status.position,
        "front_end_only": run.front_end_only,
        "labels": run.labels,
        "metrics": evaluation.metrics if evaluation else None,
        "rules_version": evaluation.rules_version if evaluation else None,
        "failure": evaluation.failure if evaluation else "",
        "error": run.error,
        "has_replay": run.trajectory_id is not None,
    }


def summarise(submission: Submission, state: str) -> dict[str, Any]:
    return {
        "id": submission.pk,
        "name": submission.name,
        "suite": submission.suite.slug,
        "entrant": submission.entrant,
        "origin": submission.origin,
        "is_public": submission.is_public,
        "created_at": submission.created_at,
        "state": state,
        "path": submission.get_absolute_url(),
    }


def _describe_judging(submission: Submission) -> dict[str, Any]:
    budget = Budget.objects.filter(submission=submission).first()
    expected = estimates(BENCHMARKS[submission.suite.benchmark], submission.workloads)
    return {
        "mode": submission.mode,
        "judge": submission.judge,
        "estimates": {estimate.mode: estimate.workload._asdict() | {"usd": estimate.usd} for estimate in expected},
        "cap_usd": budget.cap_usd if budget else None,
        "spent_usd": budget.spent_usd if budget else 0,
        "calls": budget.calls if budget else 0,
    }


def describe(submission: Submission, visitor: Visitor) -> dict[str, Any]:
    status = status_of(submission)
    is_manager = Submission.objects.managed_by(visitor).filter(pk=submission.pk).exists()
    own_results = Submission.objects.visible_to(visitor).filter(came_with=submission)
    return summarise(submission, status.state) | {
        "finished": status.is_finished,
        "progress": status.progress,
        "seconds_left": status.seconds_left,
        "worker_slots": status.worker_slots,
        "waiting_for": status.waiting_for,
        "rounds": status.totals,
        "judging": _describe_judging(submission) if submission.mode and is_manager else None,
        "self_reported": own_results.values_list("pk", flat=True).first(),
        "runs": [describe_run(run) for run in status.runs],
    }
