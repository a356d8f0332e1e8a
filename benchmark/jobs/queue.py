"""Feeds Redis from the database, which alone knows what is left to do.

A submission has only as many jobs out as there are worker slots, and its next one joins the back of the queue. So
submissions take turns, however large they are.
"""

import logging
import uuid
from collections import defaultdict

import django_rq
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from redis import RedisError

from benchmark.models import Run, Worker

logger = logging.getLogger(__name__)


def is_due() -> Q:
    return Q(status=Run.Status.QUEUED) & (Q(not_before=None) | Q(not_before__lte=timezone.now()))


def enqueue(run_id: int) -> None:
    django_rq.get_queue().enqueue(
        "benchmark.jobs.scoring.score_run",
        run_id,
        job_id=f"run-{run_id}-{uuid.uuid4().hex[:8]}",
        job_timeout=settings.RUN_SECONDS,
        result_ttl=0,
        failure_ttl=24 * 3600,
    )


def enqueued_runs() -> list[int]:
    """In the order in which workers will take them."""
    return [int(job.split("-")[1]) for job in django_rq.get_queue().get_job_ids() if job.startswith("run-")]


def dispatch() -> None:
    """Safe to call at any time and from anywhere. At worst a run gets two jobs, of which one does nothing."""
    runs = Run.objects.filter(is_due() | Q(status=Run.Status.RUNNING)).order_by("pk")
    by_submission: dict[int, list[tuple[int, str]]] = defaultdict(list)
    try:
        enqueued = set(enqueued_runs())
        for submission, run, status in runs.values_list("submission", "pk", "status"):
            by_submission[submission].append((run, status))
        slots = max(Worker.live_slots(), 1)
        for own in by_submission.values():
            idle = [run for run, status in own if status == Run.Status.QUEUED and run not in enqueued]
            for run in idle[: max(slots - (len(own) - len(idle)), 0)]:
                enqueue(run)
    except RedisError as error:
        logger.warning("The queue cannot be reached; runs wait in the database. %s", error)


def dispatch_on_commit() -> None:
    transaction.on_commit(dispatch)
