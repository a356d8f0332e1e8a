"""What every `worker` and `serve` does every few seconds, whether or not its jobs are busy."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from benchmark.jobs import scratch
from benchmark.jobs.leases import Lease
from benchmark.jobs.queue import dispatch
from benchmark.models import Run, Upload, Worker

UNCONFIRMED_UPLOADS_STAY = timedelta(days=1)
logger = logging.getLogger(__name__)


def keep_up(name: str, slots: int) -> None:
    # Files first: on a full disk the database cannot be written until they are gone.
    scratch.sweep()
    now = timezone.now()
    Worker.objects.update_or_create(name=name, defaults={"slots": slots, "heartbeat_at": now})
    Worker.objects.filter(heartbeat_at__lt=now - timedelta(days=1)).delete()
    Upload.objects.filter(created_at__lt=now - UNCONFIRMED_UPLOADS_STAY).delete()
    recover_runs()
    dispatch()


def recover_runs() -> None:
    expiry = timezone.now() - timedelta(seconds=settings.LEASE_SECONDS)
    # A job can hang while its heartbeat goes on.
    dead = Q(heartbeat_at__lt=expiry) | Q(started_at__lt=expiry - timedelta(seconds=settings.RUN_SECONDS))
    for run in Run.objects.filter(dead, status=Run.Status.RUNNING).select_related("submission"):
        logger.warning("Run %s: its job on %s stopped answering in attempt %s.", run.pk, run.worker, run.attempts)
        Lease(run).fail("The job stopped answering: it was killed or hung, or its machine went away.")


def sign_off(name: str) -> None:
    """Once the worker's processes have ended."""
    scratch.sweep(grace_seconds=0)
    for run in Run.objects.filter(worker=name, status=Run.Status.RUNNING):
        Lease(run).hand_back("Its worker was stopped")
    Worker.objects.filter(name=name).delete()
