"""What every `worker` and `serve` does every few seconds, whether or not its jobs are busy."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from benchmark.jobs import scratch
from benchmark.jobs.equipment import sweep_engine
from benchmark.jobs.leases import Lease
from benchmark.jobs.queue import attempt_seconds, dispatch
from benchmark.models import Inquiry, Queue, Run, Upload, Worker

UNCONFIRMED_UPLOADS_STAY = timedelta(days=1)
logger = logging.getLogger(__name__)


def keep_up(name: str, slots: int, queues: Sequence[str] = (Queue.DEFAULT,)) -> None:
    # Files first: on a full disk the database cannot be written until they are gone.
    scratch.sweep()
    now = timezone.now()
    Worker.objects.update_or_create(name=name, defaults={"slots": slots, "queues": list(queues), "heartbeat_at": now})
    Worker.objects.filter(heartbeat_at__lt=now - timedelta(days=1)).delete()
    Upload.objects.filter(created_at__lt=now - UNCONFIRMED_UPLOADS_STAY).delete()
    recover_runs()
    dispatch()


def recover_runs() -> None:
    expiry = timezone.now() - timedelta(seconds=settings.LEASE_SECONDS)
    dead = Q(heartbeat_at__lt=expiry)
    # A job can hang while its heartbeat goes on.
    for queue in Queue.values:
        dead |= Q(queue=queue, started_at__lt=expiry - timedelta(seconds=attempt_seconds(queue)))
    for lease in _leases(dead):
        job = lease.job
        logger.warning("%s: its job on %s stopped answering in attempt %s.", job, job.worker, job.attempts)
        lease.fail("The job stopped answering: it was killed or hung, or its machine went away.")


def sign_off(name: str) -> None:
    """Once the worker's processes have ended."""
    scratch.sweep(grace_seconds=0)
    for lease in _leases(Q(worker=name)):
        lease.hand_back("Its worker was stopped")
    Worker.objects.filter(name=name).delete()
    sweep_engine()


def _leases(which: Q) -> list[Lease[Run] | Lease[Inquiry]]:
    running = which & Q(status=Run.Status.RUNNING)
    return [*(Lease(run) for run in Run.objects.filter(running)), *(Lease(i) for i in Inquiry.objects.filter(running))]
