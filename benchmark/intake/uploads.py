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

from benchmark.budgets import check_request, judge_problem, request_judging
from benchmark.faults import BadInput
from benchmark.flags import flag_copies
from benchmark.intake.archive import open_archive
from benchmark.intake.checks import CheckedRun, Findings, check_zip, own_results
from benchmark.intake.self_reported import RULES_VERSION, Results
from benchmark.jobs.queue import dispatch_on_commit
from benchmark.jobs.scoring import build_evaluation
from benchmark.judging import FULL
from benchmark.models import Entrant, Evaluation, Origin, Queue, Run, Submission, Suite, Upload, is_approved
from benchmark.plugin import EntrantName, FoundRun
from benchmark.quota import OverQuota, check_quota
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed
from benchmark.storage import open_in_place

# Anyone can make an account, so these bound the disk that a stranger can fill.
MOST_UNCONFIRMED = 3
MOST_BEFORE_APPROVAL = 3
GONE = "This upload has already been submitted or discarded."
NO_SPACE = "The site's disk is full, so nothing was kept. Try again once its host has made room."


class Refused(BadInput):
    def __init__(self, findings: Findings) -> None:
        super().__init__(" ".join(findings.problems))
        self.problems = findings.problems


def rate_refusal(owner: User) -> str:
    if (
        not is_approved(owner)
        and Submission.objects.filter(owner=owner, came_with=None).count() >= MOST_BEFORE_APPROVAL
    ):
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
    check_quota(owner, findings.runs_to_score)
    for stale in Upload.objects.filter(owner=owner).order_by("-pk")[MOST_UNCONFIRMED - 1 :]:
        discard(stale)
    return Upload.objects.create(owner=owner, archive=_keep(file), name=name, findings=findings.encode())


def confirm(upload: Upload, entrant: EntrantName, mode: str = "", cap_usd: float | None = None) -> Submission:
    """`mode` and `cap_usd` are for a benchmark that a paid model judges: see `request_judging`."""
    findings = Findings.decode(upload.findings)
    if is_asked := bool(findings.runs_to_score and (mode or cap_usd is not None)):
        check_request(BENCHMARKS[findings.benchmark], mode or FULL, cap_usd, upload.owner)
    try:
        results = _results(findings, str(upload.archive), upload.name)
    except FileNotFoundError:
        raise BadInput(GONE) from None
    with transaction.atomic():
        # Two requests of one account take turns, so neither a double click nor a race gets past the quota.
        owner = User.objects.select_for_update(no_key=True).get(pk=upload.owner_id)
        # Emptied first, so that deleting the upload leaves the zip to the submission.
        if not Upload.objects.filter(pk=upload.pk).update(archive=""):
            raise BadInput(GONE)
        Upload.objects.filter(pk=upload.pk).delete()
        check_quota(owner, findings.runs_to_score)
        submission = _create(owner, entrant, findings, results, str(upload.archive), upload.name)
        if is_asked:
            # With no judge to pay, it waits and says what to set.
            request_judging(submission, mode or FULL, None if judge_problem() else cap_usd, owner)
        return submission


@transaction.atomic
def discard(upload: Upload) -> None:
    # Read afresh under a lock: if it has just been confirmed, its zip is the submission's.
    for current in Upload.objects.select_for_update().filter(pk=upload.pk):
        current.delete()


def submit_for_site(file: "File[Any]", name: str) -> Submission:
    """A public submission that belongs to no account, under the entrant that its runs name."""
    findings = _passing(file, name)
    archive = _keep(file)
    results = _results(findings, archive, name)
    with transaction.atomic():
        return _create(None, findings.entrant, findings, results, archive, name)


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


def _suite(findings: Findings) -> Suite:
    if not (suite := Suite.objects.filter(slug=findings.suite).first()):
        raise BadInput("The suite that this zip was checked against is gone. Upload it again.")
    return suite


def _results(findings: Findings, archive: str, name: str) -> Results:
    if not findings.self_reported:
        return {}
    with open_in_place(archive) as file, open_archive(file, name, settings.LIMITS) as opened:
        return own_results(opened, _suite(findings))


def _create(
    owner: User | None, entrant: EntrantName, findings: Findings, results: Results, archive: str, name: str
) -> Submission:
    """The submitter's own results are a submission of their own, since they make a row of another origin."""
    shared = {
        "owner": owner,
        "entrant": Entrant.objects.get_or_create(owner=owner, **asdict(entrant))[0],
        "suite": _suite(findings),
        "is_public": owner is None,
        "archive": archive,
        "name": name,
    }
    made = []
    if findings.runs_to_score:
        mode = FULL if findings.workloads else ""
        made.append(submission := Submission.objects.create(**shared, mode=mode, workloads=findings.workloads))
        _add_runs(submission, findings.runs, submission.waiting_status())
        flag_copies(submission)
    if results:
        came_with = made[0] if made else None
        made.append(Submission.objects.create(**shared, origin=Origin.SELF_REPORTED, came_with=came_with))
        _add_results(made[-1], findings, results)
    results_changed.send(Submission, entrant_id=made[0].entrant_id)
    dispatch_on_commit()
    return made[0]


def _add_runs(submission: Submission, runs: list[CheckedRun], status: Run.Status) -> list[Run]:
    tasks = dict(submission.suite.tasks.values_list("name", "pk"))
    # A run without an app goes with the others, or a round of them would leave the row whose mean it lowers.
    any_front_end = any(run.front_end_only for run in runs)
    return Run.objects.bulk_create(
        Run(
            submission=submission,
            task_id=tasks[run.task],
            condition=run.condition,
            round=run.round,
            workspace=run.workspace,
            log_file=run.log_file,
            # Copies are looked for among the runs that are scored here.
            fingerprint=run.fingerprint if submission.origin == Origin.SCORED_HERE else "",
            front_end_only=run.front_end_only if run.has_app else any_front_end,
            labels=run.labels,
            tokens=run.tokens,
            cost_usd=run.cost_usd,
            app_ports=run.app_ports,
            sites=run.sites,
            queue=Queue.JUDGE if submission.mode else Queue.DOCKER if run.needs_engine else Queue.DEFAULT,
            status=status,
            progress=status == Run.Status.SCORED,
        )
        for run in runs
    )


def _add_results(submission: Submission, findings: Findings, results: Results) -> None:
    def place(run: CheckedRun | FoundRun) -> tuple[str, int, str]:
        return run.condition, run.round, run.task

    reported = {place(found) for scores in results.values() for found in scores}
    checked = [run for run in findings.runs if place(run) in reported]
    runs = dict(zip(map(place, checked), _add_runs(submission, checked, Run.Status.SCORED), strict=True))
    evaluations = []
    for number, (judge, scores) in enumerate(results.items()):
        for found, scored in scores.items():
            run = runs[place(found)]
            evaluations.append(build_evaluation(run, RULES_VERSION, scored, f"{run.storage_folder}/{number}"))
            evaluations[-1].judge = judge
    Evaluation.objects.bulk_create(evaluations)
