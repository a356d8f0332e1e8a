"""Asking a run's judge when one of its items stopped passing."""

from django.db import transaction

from benchmark.faults import BadInput
from benchmark.jobs.queue import dispatch_on_commit
from benchmark.models import Inquiry, Queue, Run, Submission, is_approved
from benchmark.models.submissions import Visitor
from benchmark.registry import BENCHMARKS


def may_inquire(visitor: Visitor, run: Run) -> bool:
    """It spends the submission's budget, so it is for its owner and staff."""
    submission = run.submission
    judging = BENCHMARKS[submission.suite.benchmark].judging
    return bool(
        judging
        and judging.inquire
        and submission.judge
        and hasattr(submission, "budget")
        and run.status == Run.Status.SCORED
        and (getattr(visitor, "is_staff", False) or not submission.suite.hide_items)
        and Submission.objects.managed_by(visitor).filter(pk=submission.pk).exists()
        and is_approved(submission.owner)
    )


@transaction.atomic
def inquire(run: Run, group: str, item: int) -> Inquiry:
    """Asking twice is one inquiry. One that failed is tried again."""
    if [group, item] not in (known[:2] for known in run.task.items):
        raise BadInput("The task has no such item.")
    asked = {"judge": run.submission.judge, "group": group, "item": item}
    inquiry, _ = run.inquiries.get_or_create(defaults={"queue": Queue.JUDGE}, **asked)
    run.inquiries.filter(pk=inquiry.pk, status__in=Run.RETRIABLE).update(**Run.afresh(Run.Status.QUEUED))
    dispatch_on_commit()
    return inquiry
