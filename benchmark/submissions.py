"""What an owner, or staff, can do to a submission. Pages, the API and the admin all come here."""

from collections import Counter
from functools import partial

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from benchmark.episodes import delete_unused
from benchmark.faults import BadInput
from benchmark.jobs.queue import dispatch_on_commit
from benchmark.models import (
    Approval,
    DeletedRound,
    Entrant,
    Episode,
    Inquiry,
    Origin,
    Run,
    Submission,
    Upload,
    is_approved,
)
from benchmark.quota import check_quota
from benchmark.signals import results_changed
from benchmark.storage import delete_folder
from replays.models import Trajectory


def _with_own_results(submission: Submission) -> QuerySet[Submission]:
    return Submission.objects.filter(Q(pk=submission.pk) | Q(came_with=submission))


def _trajectories(submission: Submission) -> QuerySet[Trajectory]:
    return Trajectory.objects.filter(pk__in=submission.runs.values("trajectory"))


def _episode_replays(submission: Submission) -> QuerySet[Trajectory]:
    return Trajectory.objects.filter(episode__run__submission=submission)


def _changed(submission: Submission) -> None:
    results_changed.send(Submission, entrant_id=submission.entrant_id)


@transaction.atomic
def set_public(submission: Submission, is_public: bool) -> None:
    # Or anyone could put any text on the front page.
    if is_public and not is_approved(submission.owner):
        raise BadInput("It stays private for now: an account can publish once staff have approved it.")
    _with_own_results(submission).update(is_public=is_public)
    submission.is_public = is_public
    _trajectories(submission).update(is_public=is_public)
    _episode_replays(submission).update(is_public=is_public and not submission.suite.hide_items)
    _changed(submission)


@transaction.atomic
def cancel(submission: Submission) -> int:
    """A job at work on one of the runs finds its lease gone and stops."""
    unfinished = submission.runs.filter(status__in=Run.UNFINISHED)
    count = unfinished.update(status=Run.Status.CANCELLED, lease="", stage="", progress=0)
    _changed(submission)
    return count


@transaction.atomic
def retry(submission: Submission, by: User) -> int:
    stopped = submission.runs.filter(status__in=Run.RETRIABLE)
    check_quota(User.objects.select_for_update(no_key=True).get(pk=by.pk), stopped.count())
    submission.refresh_from_db()
    count = stopped.update(**Run.afresh(submission.waiting_status()), queued_at=timezone.now())
    _changed(submission)
    dispatch_on_commit()
    return count


@transaction.atomic
def delete(submission: Submission) -> None:
    if not Submission.objects.select_for_update().filter(pk=submission.pk):
        return
    scored_here = submission.runs.filter(evaluations__isnull=False, submission__origin=Origin.SCORED_HERE)
    scored = scored_here.values_list("condition", "round", "pk").distinct()
    rounds = Counter((condition, number) for condition, number, _ in scored)
    DeletedRound.objects.bulk_create(
        DeletedRound(
            entrant_id=submission.entrant_id,
            suite_id=submission.suite_id,
            condition=condition,
            runs=runs,
            submitted_at=submission.created_at,
        )
        for (condition, _), runs in rounds.items()
    )
    _trajectories(submission).delete()
    submission.delete()
    _changed(submission)
    unused = {"submissions": None, "published_results": None, "deleted_rounds": None}
    Entrant.objects.filter(pk=submission.entrant_id, **unused).delete()


@transaction.atomic
def approve(user: User) -> None:
    Approval.objects.get_or_create(user=user)
    for submission in Submission.objects.filter(owner=user):
        submission.runs.filter(status=Run.Status.HELD).update(status=submission.waiting_status())
    dispatch_on_commit()


@transaction.atomic
def withdraw_approval(user: User) -> None:
    Approval.objects.filter(user=user).delete()
    if not is_approved(user):
        unfinished = Run.objects.filter(submission__owner=user, status__in=Run.UNFINISHED)
        unfinished.update(status=Run.Status.HELD, lease="", stage="", progress=0)
        asked = Inquiry.objects.filter(run__submission__owner=user, status__in=Run.UNFINISHED)
        asked.update(**Run.afresh(Run.Status.CANCELLED))


def delete_episodes(instance: Submission, **_signal: object) -> None:
    """Runs before a submission goes, with its account too."""
    _episode_replays(instance).delete()
    files = list(Episode.objects.filter(run__submission=instance).values_list("files", flat=True))
    transaction.on_commit(partial(delete_unused, files), robust=True)


def delete_files(instance: Submission | Upload, **_signal: object) -> None:
    """Runs whenever a row goes, with its account too."""
    if instance.archive and not getattr(instance, "came_with_id", None):
        transaction.on_commit(partial(default_storage.delete, str(instance.archive)), robust=True)
    if isinstance(instance, Submission):
        transaction.on_commit(partial(delete_folder, instance.storage_folder), robust=True)
