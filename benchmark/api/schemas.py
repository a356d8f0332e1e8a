from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema

from benchmark.jobs.status import RunStatus, status_of
from benchmark.models import Submission

State = Literal["held", "queued", "running", "scored", "error", "cancelled"]


class Problems(Schema):
    problems: list[str]


class Entrant(Schema):
    model: str = ""
    harness: str = ""
    harness_version: str = ""
    effort: str = ""


class NewSubmission(Entrant):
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
    is_public: bool
    created_at: datetime
    state: State
    path: str


class SubmissionOut(SubmissionSummary):
    finished: bool
    progress: float
    seconds_left: int | None
    worker_slots: int = Field(description="0 when no worker is running.")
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
        "stage": run.stage,
        "progress": run.progress,
        "queue_position": status.position,
        "front_end_only": run.front_end_only,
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
        "is_public": submission.is_public,
        "created_at": submission.created_at,
        "state": state,
        "path": submission.get_absolute_url(),
    }


def describe(submission: Submission) -> dict[str, Any]:
    status = status_of(submission)
    return summarise(submission, status.state) | {
        "finished": status.is_finished,
        "progress": status.progress,
        "seconds_left": status.seconds_left,
        "worker_slots": status.worker_slots,
        "runs": [describe_run(run) for run in status.runs],
    }
