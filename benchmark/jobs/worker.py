import logging
import random
from importlib import import_module
from typing import Any

import rq
from django.conf import settings

from benchmark.jobs.equipment import served_queues
from benchmark.registry import BENCHMARKS

RECHECK_SECONDS = 5


class ScoringWorker(rq.Worker):
    # RQ's own pause between attempts to reach Redis grows to a minute.
    max_connection_wait_time = 2.0

    def bootstrap(self, *args: Any, **kwargs: Any) -> None:
        # Imported before any fork, so that no job pays for it.
        served = [benchmark for benchmark in BENCHMARKS.values() if settings.JUDGE.model or not benchmark.judging]
        for module in ["benchmark.jobs.scoring", *(name for b in served for name in b.worker_modules)]:
            import_module(module)
        super().bootstrap(*args, **kwargs)

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: int | None = None) -> Any:
        """Takes Docker's jobs only while its engine answers. The queues' order is drawn, so that none starves."""
        while True:
            served = served_queues()
            self._ordered_queues = random.sample([q for q in self.queues if q.name in served], len(served))
            if taken := super().dequeue_job_and_maintain_ttl(timeout, RECHECK_SECONDS):
                return taken

    def handle_warm_shutdown_request(self) -> None:
        # The supervisor is ending the job too, on purpose, and will hand its run back.
        self.log.setLevel(logging.ERROR)
