from benchmark.models.accounts import ApiToken, Approval, is_approved
from benchmark.models.entrants import Entrant, Origin, PublishedResult
from benchmark.models.jobs import Job, Queue
from benchmark.models.judging import Budget, Episode, Inquiry
from benchmark.models.runs import Evaluation, Flag, Run, rounds_scored
from benchmark.models.submissions import DeletedRound, Submission, Upload
from benchmark.models.suites import Suite, Task
from benchmark.models.workers import Worker

__all__ = [
    "ApiToken",
    "Approval",
    "Budget",
    "DeletedRound",
    "Entrant",
    "Episode",
    "Evaluation",
    "Flag",
    "Inquiry",
    "Job",
    "Origin",
    "PublishedResult",
    "Queue",
    "Run",
    "Submission",
    "Suite",
    "Task",
    "Upload",
    "Worker",
    "is_approved",
    "rounds_scored",
]
