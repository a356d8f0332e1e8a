"""The job that scores one run."""

import logging
import time
from functools import partial
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.db import transaction
from rq.timeouts import JobTimeoutException

from benchmark.faults import BadInput, PlatformFault
from benchmark.flags import flag_answer_key
from benchmark.intake.archive import Archive, open_archive
from benchmark.jobs.leases import Lease
from benchmark.jobs.queue import dispatch
from benchmark.jobs.scratch import disk_is_full, end_processes, job_folder
from benchmark.models import Evaluation, Run, Submission
from benchmark.plugin import EvaluationRequest, Scored
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed
from benchmark.storage import delete_folder, list_folder, open_in_place, store_bytes, store_file
from replays.formats import LogError
from replays.ingest import store_trajectory
from replays.models import Trajectory

WAITING_FOR_DISK = "Waiting for disk space on the worker"
logger = logging.getLogger(__name__)


def score_run(run_id: int) -> None:
    """Safe to deliver twice, late, or for a run that is gone."""
    if disk_is_full():
        logger.error("Run %s waits: the disk of %s is full.", run_id, settings.HOME)
        Run.objects.filter(pk=run_id, status=Run.Status.QUEUED).update(stage=WAITING_FOR_DISK)
        return
    if lease := Lease.claim(run_id):
        with job_folder() as folder:
            _attempt(lease, folder)
        dispatch()


def _attempt(lease: Lease, folder: Path) -> None:
    run = lease.run
    stored = f"{run.storage_folder}/{run.lease}"
    try:
        with lease.kept_alive(on_loss=partial(end_processes, folder)):
            evaluation = _evaluate(lease, folder, stored)
        if _record(lease, evaluation):
            logger.info("Run %s (%s) scored in %.1f s.", run.pk, run, evaluation.seconds)
    except BadInput as error:
        lease.fail(str(error), is_final=True)
    except Exception as error:
        if disk_is_full():
            lease.hand_back(WAITING_FOR_DISK)
        elif lease.held.exists():
            logger.exception("Run %s: attempt %s failed.", run.pk, run.attempts)
            lease.fail(_in_words(error))
    finally:
        if not Evaluation.objects.filter(run=run, evidence=stored).exists():
            delete_folder(stored)


def _in_words(error: Exception) -> str:
    if isinstance(error, JobTimeoutException):
        return f"Scoring took longer than the limit of {settings.RUN_SECONDS} s."
    if isinstance(error, PlatformFault):
        return str(error)
    # Any other message could name the host's paths or addresses.
    return f"The worker met a fault of its own ({type(error).__name__}). The host's log has the details."


def _evaluate(lease: Lease, folder: Path, stored: str) -> Evaluation:
    run, started = lease.run, time.monotonic()
    evaluator = BENCHMARKS[run.submission.suite.benchmark].evaluator
    if evaluator is None:
        raise PlatformFault("This worker cannot score that benchmark.")
    lease.note(f"Attempt {run.attempts} of {settings.RUN_ATTEMPTS}")
    lease.report("Unpacking", 0)
    workspace, evidence = folder / "workspace", folder / "evidence"
    evidence.mkdir()
    with (
        open_in_place(str(run.submission.archive)) as file,
        open_archive(file, run.submission.name, settings.LIMITS) as archive,
    ):
        archive.extract(run.workspace, workspace)
        if run.log_file and run.trajectory_id is None:
            lease.report("Reading the agent's log", 0)
            _store_log(lease, archive)
    request = EvaluationRequest(
        run.task.read_definition(), run.condition, workspace, evidence, settings.BROWSER, lease.report
    )
    scored = evaluator.evaluate(request)
    # A browser that cannot write misbehaves in ways that look like the app's fault.
    if disk_is_full():
        raise PlatformFault(WAITING_FOR_DISK)
    lease.report("Saving the evidence", 1)
    for file_path in evidence.iterdir():
        store_file(f"{stored}/{file_path.name}", file_path)
    evaluation = build_evaluation(run, evaluator.rules_version, scored, stored)
    evaluation.evidence, evaluation.seconds = stored, time.monotonic() - started
    return evaluation


def build_evaluation(run: Run, rules_version: str, scored: Scored, folder: str) -> Evaluation:
    """Stores the report. The evaluation itself is the caller's to save."""
    return Evaluation(
        run=run,
        rules_version=rules_version,
        metrics=scored.metrics,
        item_scores=scored.item_scores,
        failure=scored.failure.replace("\0", "").encode(errors="replace").decode(),
        report=store_bytes(f"{folder}/report-{rules_version}", scored.report),
    )


def _record(lease: Lease, evaluation: Evaluation) -> bool:
    run = lease.run
    lease.note(f"Scored 0: {evaluation.failure}" if evaluation.failure else "Scored")
    with transaction.atomic():
        if not lease.end(Run.Status.SCORED, error="", progress=1):
            return False
        if not run.evaluations.filter(rules_version=evaluation.rules_version, judge=evaluation.judge).exists():
            evaluation.save()
        results_changed.send(Run, entrant_id=run.submission.entrant_id)
    # What killed attempts had stored.
    for attempt in set(list_folder(run.storage_folder)[0]) - set(run.evaluations.values_list("evidence", flat=True)):
        delete_folder(attempt)
    return True


def _store_log(lease: Lease, archive: Archive) -> None:
    run, entrant = lease.run, lease.run.submission.entrant
    # An attempt that was killed between storing the log and linking it has left it under this key.
    key = sha256(f"{run.submission.archive} {run.pk}".encode()).hexdigest()
    try:
        with archive.tree.open(run.log_file) as log:
            trajectory = Trajectory.objects.filter(import_key=key).first() or store_trajectory(
                log,
                title=f"{entrant.model} · {run.task.title} · round {run.round}"[:300],
                owner=run.submission.owner,
                is_public=False,
                collection=entrant.model,
                model=entrant.model,
                harness=entrant.harness,
                harness_version=entrant.harness_version,
                name=run.log_file.rpartition("/")[2],
                import_key=key,
            )
    except LogError as error:
        lease.note(f"No replay: {error}")
        return
    try:
        flag_answer_key(run, trajectory)
        with transaction.atomic():
            # Locked, so that it is not published or withdrawn between reading this and linking the log.
            submission = Submission.objects.select_for_update(no_key=True).filter(pk=run.submission_id).first()
            if submission and lease.held.update(trajectory=trajectory):
                trajectory.is_public = submission.is_public
                trajectory.save(update_fields=["is_public"])
    finally:
        if not Run.objects.filter(trajectory=trajectory).exists():
            trajectory.delete()
