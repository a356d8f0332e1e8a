"""What this machine can score besides static sites, and the care of its container engine."""

import logging
import threading

from django.conf import settings
from django.db import close_old_connections

from benchmark.faults import PlatformFault
from benchmark.jobs.leases import is_live
from benchmark.models import Queue

SWEEP_SECONDS = 10
logger = logging.getLogger(__name__)


def _engine_problem() -> str:
    if not settings.DOCKER.host:
        return "No engine is set."
    # The Docker SDK is slow to import, and most sites never need it.
    from benchmark.sandbox.engine import engine_problem

    return engine_problem(settings.DOCKER)


def served_queues() -> list[str]:
    return _queues(has_engine=not _engine_problem())


def _queues(has_engine: bool) -> list[str]:
    served = {Queue.DEFAULT: True, Queue.DOCKER: has_engine, Queue.JUDGE: settings.JUDGE.model}
    return [queue.value for queue, is_served in served.items() if is_served]


def sweep_engine() -> None:
    """Removes what jobs that no longer hold a lease have left there."""
    if settings.DOCKER.host:
        from benchmark.sandbox.sweep import sweep

        try:
            sweep(settings.DOCKER, is_live)
        except PlatformFault as error:
            logger.warning("The engine could not be swept. %s", error)


class EngineKeeper(threading.Thread):
    """A thread of its own, because an engine can take longer to answer than a worker's heartbeat may."""

    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(name="engine keeper", daemon=True)
        self._stopping = stopping
        self.queues = _queues(has_engine=False)

    def run(self) -> None:
        told = ""
        while settings.DOCKER.host and not self._stopping.is_set():
            try:
                if (problem := _engine_problem()) and problem != told:
                    logger.warning("Compose runs wait. %s", problem)
                told, self.queues = problem, _queues(has_engine=not problem)
                if not problem:
                    close_old_connections()
                    sweep_engine()
            except Exception:
                logger.exception("Sweeping the engine failed; trying again.")
            self._stopping.wait(min(SWEEP_SECONDS, settings.LEASE_SECONDS / 2))
