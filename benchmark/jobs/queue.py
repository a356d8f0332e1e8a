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

from benchmark.models import Inquiry, Queue, Run, Worker

FUNCTIONS = {"run": "benchmark.jobs.scoring.score_run", "inquiry": "benchmark.jobs.scoring.answer_inquiry"}
logger = logging.getLogger(__name__)


def is_due() -> Q:
    return Q(status=Run.Status.QUEUED) & (Q(not_before=None) | Q(not_before__lte=timezone.now()))


def attempt_seconds(queue: str) -> int:
    """An app under Docker is pulled, built and started before the time for scoring it begins."""
    start_up = 2 * settings.DOCKER.build_seconds + settings.DOCKER.start_seconds if queue == Queue.DOCKER else 0
    return int(settings.RUN_SECONDS + start_up)


def _enqueue(kind: str, pk: int, queue: str) -> None:
    django_rq.get_queue(queue).enqueue(
        FUNCTIONS[kind],
        pk,
        job_id=f"{kind}-{pk}-{uuid.uuid4().hex[:8]}",
        job_timeout=attempt_seconds(queue),
        result_ttl=0,
        failure_ttl=24 * 3600,
    )


def enqueued(kind: str) -> list[int]:
    """Queue by queue, in the order in which workers will take them."""
    jobs = (job for queue in Queue.values for job in django_rq.get_queue(queue).get_job_ids())
    return [int(job.split("-")[1]) for job in jobs if job.startswith(f"{kind}-")]


def dispatch() -> None:
    """Safe to call at any time and from anywhere. At worst a run gets two jobs, of which one does nothing."""
    runs = Run.objects.filter(is_due() | Q(status=Run.Status.RUNNING)).order_by("pk")
    lines: dict[tuple[int, str], list[tuple[int, str]]] = defaultdict(list)
    try:
        for inquiry in Inquiry.objects.filter(is_due()).exclude(pk__in=enqueued("inquiry")):
            _enqueue("inquiry", inquiry.pk, inquiry.queue)
        out = set(enqueued("run"))
        for submission, queue, run, status in runs.values_list("submission", "queue", "pk", "status"):
            lines[submission, queue].append((run, status))
        slots = Worker.live_slots()
        for (_, queue), own in lines.items():
            idle = [run for run, status in own if status == Run.Status.QUEUED and run not in out]
            for run in idle[: max(max(slots[queue], 1) - (len(own) - len(idle)), 0)]:
                _enqueue("run", run, queue)
    except RedisError as error:
        logger.warning("The queue cannot be reached; runs wait in the database. %s", error)


def dispatch_on_commit() -> None:
    transaction.on_commit(dispatch)
