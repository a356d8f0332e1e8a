"""Where every page and file about a run starts."""

from django.db.models import QuerySet

from benchmark.models import Evaluation, Run, Submission
from benchmark.models.submissions import Visitor


def visible_runs(visitor: Visitor) -> QuerySet[Run]:
    runs = Run.objects.filter(submission__in=Submission.objects.visible_to(visitor))
    return runs.select_related("task__suite", "submission__entrant__owner").defer("task__items")


def visible_evaluations(visitor: Visitor) -> QuerySet[Evaluation]:
    evaluations = Evaluation.objects.filter(run__submission__in=Submission.objects.visible_to(visitor))
    related = evaluations.select_related("run__task__suite", "run__submission__entrant", "run__trajectory")
    return related.defer("item_scores", "run__task__items")
