"""How many runs an account may have scored in a day. Errors of ours and cancelled runs do not count."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Sum
from django.utils import timezone

from benchmark.faults import BadInput
from benchmark.models import DeletedRound, Origin, Run


class OverQuota(BadInput):
    """The same request will work later."""


def runs_left(owner: User) -> int | None:
    """None for staff, who have no quota."""
    if owner.is_staff:
        return None
    since = timezone.now() - timedelta(days=1)
    own = Run.objects.filter(submission__owner=owner, submission__origin=Origin.SCORED_HERE)
    kept = own.filter(queued_at__gte=since).exclude(status__in=Run.RETRIABLE)
    deleted = DeletedRound.objects.filter(entrant__owner=owner, submitted_at__gte=since).aggregate(runs=Sum("runs"))
    return max(int(settings.LIMITS.runs_per_day - kept.count() - (deleted["runs"] or 0)), 0)


def check_quota(owner: User, runs: int) -> None:
    if (left := runs_left(owner)) is not None and runs > left:
        most = settings.LIMITS.runs_per_day
        raise OverQuota(f"That is {runs} more runs, and you have {left} left of {most} in 24 hours. Try again later.")
