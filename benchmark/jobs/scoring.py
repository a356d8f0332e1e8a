"""The jobs that score one run, and that answer an inquiry into one."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.db import transaction
from rq.timeouts import JobTimeoutException

from benchmark.faults import BadInput, OverBudget, PlatformFault
from benchmark.flags import flag_answer_key, flag_injections
from benchmark.jobs.judge import hold_for_budget, judge_for
from benchmark.jobs.leases import Lease, Work
from benchmark.jobs.queue import attempt_seconds, dispatch
from benchmark.jobs.scratch import disk_is_full, end_processes, job_folder
from benchmark.models import Evaluation, Inquiry, Queue, Run, Submission
from benchmark.plugin import EvaluationRequest, Item, Scored
from benchmark.registry import BENCHMARKS
from benchmark.run_files import open_submission, unpack
from benchmark.signals import results_changed
from benchmark.storage import delete_folder, list_folder, store_bytes, store_file
from benchmark.text import storable
from replays.formats import LogError
from replays.ingest import store_trajectory
from replays.models import Trajectory

WAITING_FOR_DISK = "Waiting for disk space on the worker"
logger = logging.getLogger(__name__)


def score_run(run_id: int) -> None:
    """Safe to deliver twice, late, or for a run that is gone."""
    _work(Run, run_id, _score)


def answer_inquiry(inquiry_id: int) -> None:
    _work(Inquiry, inquiry_id, _answer)


def _work(model: type[Work], pk: int, attempt: Callable[[Lease[Work], Path], None]) -> None:
    if disk_is_full():
        logger.error("Job %s waits: the disk of %s is full.", pk, settings.HOME)
        model.objects.filter(pk=pk, status=Run.Status.QUEUED).update(stage=WAITING_FOR_DISK)
        return
    if not (lease := Lease.claim(model, pk)):
        return
    with job_folder() as folder:
        try:
            attempt(lease, folder)
        except OverBudget:
            hold_for_budget(lease)
        except BadInput as error:
            lease.fail(str(error), is_final=True)
        except Exception as error:
            if disk_is_full():
                lease.hand_back(WAITING_FOR_DISK)
            elif lease.held.exists():
                logger.exception("%s %s: attempt %s failed.", model.__name__, pk, lease.job.attempts)
                lease.fail(_in_words(error, lease.job.queue))
    dispatch()


def _score(lease: Lease[Run], folder: Path) -> None:
    run = lease.job
    stored = f"{run.storage_folder}/{run.lease}"
    try:
        with lease.kept_alive(on_loss=partial(end_processes, folder)):
            evaluation = _evaluate(lease, folder, stored)
        if _record(lease, evaluation):
            logger.info("Run %s (%s) scored in %.1f s.", run.pk, run, evaluation.seconds)
    finally:
        if not Evaluation.objects.filter(run=run, evidence=stored).exists():
            delete_folder(stored)


def _answer(lease: Lease[Inquiry], folder: Path) -> None:
    inquiry, run = lease.job, lease.job.run
    judging = BENCHMARKS[run.submission.suite.benchmark].judging
    if not (judging and judging.inquire) or inquiry.judge != run.submission.judge:
        raise BadInput("The submission has been given to another judge since this was asked.")
    item = next(Item(*item) for item in run.task.items if item[:2] == [inquiry.group, inquiry.item])
    with lease.kept_alive(on_loss=partial(end_processes, folder)), _request(lease, run, folder) as request:
        answer = judging.inquire(request, item)
    lease.end(Run.Status.SCORED, answer=answer, error="", progress=1)


def _in_words(error: Exception, queue: str) -> str:
    if isinstance(error, JobTimeoutException):
        return f"Scoring took longer than the limit of {attempt_seconds(queue)} s."
    if isinstance(error, PlatformFault):
        return str(error)
    # Any other message could name the host's paths or addresses.
    return f"The worker met a fault of its own ({type(error).__name__}). The host's log has the details."


@contextmanager
def _request(lease: Lease[Work], run: Run, folder: Path) -> Iterator[EvaluationRequest]:
    lease.note(f"Attempt {lease.job.attempts} of {settings.RUN_ATTEMPTS}")
    lease.report("Unpacking", 0)
    unpack(run, workspace := folder / "workspace")
    (evidence := folder / "evidence").mkdir()
    with judge_for(run, lease) if run.submission.mode else nullcontext() as judge:
        yield EvaluationRequest(
            run.task.read_definition(),
            run.condition,
            workspace,
            evidence,
            settings.BROWSER,
            lease.report,
            materials=run.task.read_materials(),
            judge=judge,
            needs_engine=run.queue == Queue.DOCKER,
            app_ports=tuple(run.app_ports),
            sandbox=settings.DOCKER,
            job=lease.job.lease,
        )


def _evaluate(lease: Lease[Run], folder: Path, stored: str) -> Evaluation:
    run, started = lease.job, time.monotonic()
    evaluator = BENCHMARKS[run.submission.suite.benchmark].evaluator
    if evaluator is None:
        raise PlatformFault("This worker cannot score that benchmark.")
    with _request(lease, run, folder) as request:
        if run.log_file and run.trajectory_id is None:
            lease.report("Reading the agent's log", 0)
            _store_log(lease)
        scored = evaluator.evaluate(request)
    flag_injections(run, scored.injections)
    # A browser that cannot write misbehaves in ways that look like the app's fault.
    if disk_is_full():
        raise PlatformFault(WAITING_FOR_DISK)
    lease.report("Saving the evidence", 1)
    for file_path in request.evidence_dir.iterdir():
        store_file(f"{stored}/{file_path.name}", file_path)
    evaluation = build_evaluation(run, evaluator.rules_version, scored, stored)
    evaluation.evidence, evaluation.seconds = stored, time.monotonic() - started
    evaluation.judge = run.submission.judge
    return evaluation


def build_evaluation(run: Run, rules_version: str, scored: Scored, folder: str) -> Evaluation:
    """Stores the report. The evaluation itself is the caller's to save."""
    return Evaluation(
        run=run,
        rules_version=rules_version,
        metrics=scored.metrics,
        item_scores=scored.item_scores,
        failure=storable(scored.failure),
        report=store_bytes(f"{folder}/report-{rules_version}", scored.report),
    )


def _record(lease: Lease[Run], evaluation: Evaluation) -> bool:
    run = lease.job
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


def _store_log(lease: Lease[Run]) -> None:
    run, entrant = lease.job, lease.job.submission.entrant
    # An attempt that was killed between storing the log and linking it has left it under this key.
    key = sha256(f"{run.submission.archive} {run.pk}".encode()).hexdigest()
    try:
        with open_submission(run.submission) as archive, archive.tree.open(run.log_file) as log:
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
