"""Who may open a submitted static site, and the tickets that say so where no cookie goes."""

import time

from django.contrib.auth.models import AnonymousUser, User
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from benchmark.models import Run, Submission, is_approved
from benchmark.models.submissions import Visitor

# A ticket to a private site works in the period in which it was made, and in the next.
PERIOD_SECONDS = 3600


def live_sites(run: Run) -> dict[str, str]:
    """Addresses by label. Nothing of a new account's runs anywhere, a visitor's browser included."""
    labels = run.sites if run.sites and is_approved(run.submission.owner) else ()
    return {label: reverse("benchmark:open_app", args=[run.pk, label]) for label in labels}


def openable(visitor: Visitor, run_id: int, label: str) -> Run | None:
    runs = Run.objects.filter(pk=run_id, submission__in=Submission.objects.visible_to(visitor))
    run = runs.select_related("submission__owner", "submission__suite").defer("journal").first()
    return run if run and label in live_sites(run) else None


def ticket_for(visitor: Visitor, run: Run, label: str) -> str:
    """Fit for a host name."""
    place = f"{run.pk}-{label}"
    if run.submission.is_public:
        return place
    return f"{place}-{visitor.pk}-{_seal(place, visitor.pk, periods_ago=0)}"


def redeem(ticket: str) -> tuple[Run, str] | None:
    """The run and its site's label, for as long as the ticket's holder may see them."""
    visitor: Visitor | None = None
    match ticket.split("-"):
        case [run_id, label] if _is_id(run_id):
            visitor = AnonymousUser()
        case [run_id, label, user_id, seal] if _is_id(run_id) and _is_id(user_id):
            if any(constant_time_compare(seal, _seal(f"{run_id}-{label}", int(user_id), ago)) for ago in (0, 1)):
                visitor = User.objects.filter(pk=user_id, is_active=True).first()
    run = visitor and openable(visitor, int(run_id), label)
    return (run, label) if run else None


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 18


def _seal(place: str, user_id: int | None, periods_ago: int) -> str:
    period = int(time.time() / PERIOD_SECONDS) - periods_ago
    return salted_hmac(__name__, f"{place} {user_id} {period}", algorithm="sha256").hexdigest()[:28]
