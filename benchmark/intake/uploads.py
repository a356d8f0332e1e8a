"""From a zip to a submission whose runs are on the queue."""

import time
import uuid
from dataclasses import asdict
from typing import IO, Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.faults import BadInput
from benchmark.flags import flag_copies
from benchmark.intake.checks import Findings, check_zip
from benchmark.jobs.queue import dispatch_on_commit
from benchmark.models import Entrant, Run, Submission, Suite, Upload, is_approved
from benchmark.plugin import EntrantName
from benchmark.quota import OverQuota, check_quota
from benchmark.signals import results_changed

# Anyone can make an account, so these bound the disk that a stranger can fill.
MOST_UNCONFIRMED = 3
MOST_BEFORE_APPROVAL = 3
NO_SPACE = "The site's disk is full, so nothing was kept. Try again once its host has made room."


class Refused(BadInput):
    def __init__(self, findings: Findings) -> None:
        super().__init__(" ".join(findings.problems))
        self.problems = findings.problems


def rate_refusal(owner: User) -> str:
    if not is_approved(owner) and Submission.objects.filter(owner=owner).count() >= MOST_BEFORE_APPROVAL:
        return f"A new account can have {MOST_BEFORE_APPROVAL} submissions. Delete one, or wait for staff's approval."
    recent, most = _recent_uploads(owner), settings.LIMITS.uploads_per_hour
    if owner.is_staff or len(recent) < most:
        return ""
    minutes = int(min(recent, default=time.time()) + 3600 - time.time()) // 60 + 1
    return f"You have reached the limit of {most} uploads an hour. Try again in {minutes} min."


def check_upload_rate(owner: User) -> None:
    if refusal := rate_refusal(owner):
        raise OverQuota(refusal)


def _recent_uploads(owner: User) -> list[float]:
    return [moment for moment in cache.get(f"uploads-{owner.pk}", []) if moment > time.time() - 3600]


def receive(owner: User, file: "File[Any]") -> Upload:
    """Keeps a zip that passes the checks. One that does not leaves nothing behind."""
    check_upload_rate(owner)
    cache.set(f"uploads-{owner.pk}", [*_recent_uploads(owner), time.time()], 3600)
    name = (file.name or "upload.zip")[-255:]
    findings = _passing(file, name)
    check_quota(owner, len(findings.runs))
    for stale in Upload.objects.filter(owner=owner).order_by("-pk")[MOST_UNCONFIRMED - 1 :]:
        discard(stale)
    return Upload.objects.create(owner=owner, archive=_keep(file), name=name, findings=findings.encode())


def confirm(upload: Upload, entrant: EntrantName) -> Submission:
    with transaction.atomic():
        # Two requests of one account take turns, so neither a double click nor a race gets past the quota.
        owner = User.objects.select_for_update(no_key=True).get(pk=upload.owner_id)
        # Emptied first, so that deleting the upload leaves the zip to the submission.
        if not Upload.objects.filter(pk=upload.pk).update(archive=""):
            raise BadInput("This upload has already been submitted or discarded.")
        Upload.objects.filter(pk=upload.pk).delete()
        findings = Findings.decode(upload.findings)
        check_quota(owner, len(findings.runs))
        return _create(owner, entrant, findings, str(upload.archive), upload.name)


@transaction.atomic
def discard(upload: Upload) -> None:
    # Read afresh under a lock: if it has just been confirmed, its zip is the submission's.
    for current in Upload.objects.select_for_update().filter(pk=upload.pk):
        current.delete()


def submit_for_site(file: "File[Any]", name: str) -> Submission:
    """A public submission that belongs to no account, under the entrant that its runs name."""
    findings = _passing(file, name)
    archive = _keep(file)
    with transaction.atomic():
        return _create(None, findings.entrant, findings, archive, name)


def _passing(file: "File[Any]", name: str) -> Findings:
    findings = check_zip(cast(IO[bytes], file.file), name)
    if findings.problems:
        raise Refused(findings)
    return findings


def _keep(file: "File[Any]") -> str:
    name = f"uploads/{uuid.uuid4().hex}.zip"
    try:
        return default_storage.save(name, file)
    except OSError:
        default_storage.delete(name)
        raise


def _create(owner: User | None, entrant: EntrantName, findings: Findings, archive: str, name: str) -> Submission:
    if not (suite := Suite.objects.filter(slug=findings.suite).first()):
        raise BadInput("The suite that this zip was checked against is gone. Upload it again.")
    submission = Submission.objects.create(
        owner=owner,
        entrant=Entrant.objects.get_or_create(owner=owner, **asdict(entrant))[0],
        suite=suite,
        is_public=owner is None,
        archive=archive,
        name=name,
    )
    tasks = dict(suite.tasks.values_list("name", "pk"))
    status = Run.waiting_status(owner)
    # A run without an app goes with the others, or a round of them would leave the row whose mean it lowers.
    any_front_end = any(run.front_end_only for run in findings.runs)
    Run.objects.bulk_create(
        Run(
            submission=submission,
            task_id=tasks[run.task],
            condition=run.condition,
            round=run.round,
            workspace=run.workspace,
            log_file=run.log_file,
            fingerprint=run.fingerprint,
            front_end_only=run.front_end_only if run.has_app else any_front_end,
            status=status,
        )
        for run in findings.runs
    )
    flag_copies(submission)
    results_changed.send(Submission, entrant_id=submission.entrant_id)
    dispatch_on_commit()
    return submission
