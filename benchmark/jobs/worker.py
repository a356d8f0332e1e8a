import logging
from importlib import import_module
from typing import Any

import rq

from benchmark.registry import BENCHMARKS


class ScoringWorker(rq.Worker):
    # RQ's own pause between attempts to reach Redis grows to a minute.
    max_connection_wait_time = 2.0

    def bootstrap(self, *args: Any, **kwargs: Any) -> None:
        # Imported before any fork, so that no job pays for it.
        for module in ["benchmark.jobs.scoring", *(name for b in BENCHMARKS.values() for name in b.worker_modules)]:
            import_module(module)
        super().bootstrap(*args, **kwargs)

    def handle_warm_shutdown_request(self) -> None:
        # The supervisor is ending the job too, on purpose, and will hand its run back.
        self.log.setLevel(logging.ERROR)
