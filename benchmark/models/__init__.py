from benchmark.models.entrants import Entrant, Origin, PublishedResult
from benchmark.models.runs import Evaluation, Run
from benchmark.models.submissions import Submission
from benchmark.models.suites import Suite, Task

__all__ = ["Entrant", "Evaluation", "Origin", "PublishedResult", "Run", "Submission", "Suite", "Task"]
