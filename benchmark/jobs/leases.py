"""A job holds its run by a lease, and only the holder's writes count. So a run is scored once, whatever dies."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Generic, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from benchmark.jobs.queue import is_due
from benchmark.models import Inquiry, Run
from benchmark.signals import results_changed
from benchmark.text import storable

JOURNAL_LINES = 300
Work = TypeVar("Work", Run, Inquiry)
logger = logging.getLogger(__name__)


def is_live(token: str) -> bool:
    return any(model.objects.filter(status=Run.Status.RUNNING, lease=token).exists() for model in (Run, Inquiry))


class Lease(Generic[Work]):
    def __init__(self, job: Work) -> None:
        self.job: Work = job
        self._stage, self._progress = job.stage, job.progress
        self._journal = job.journal.splitlines()

    @classmethod
    def claim(cls, model: type[Work], pk: int) -> "Lease[Work] | None":
        token, now = uuid.uuid4().hex, timezone.now()
        model.objects.filter(is_due(), pk=pk).update(
            status=Run.Status.RUNNING,
            lease=token,
            worker=settings.WORKER_NAME,
            attempts=F("attempts") + 1,
            started_at=now,
            heartbeat_at=now,
            stage="",
            progress=0,
        )
        job = model.objects.filter(pk=pk, lease=token).first()
        return cls(job) if job else None

    @property
    def held(self) -> QuerySet[Work]:
        """Its row, for as long as this lease holds it."""
        return type(self.job).objects.filter(pk=self.job.pk, lease=self.job.lease, status=Run.Status.RUNNING)

    def report(self, stage: str, progress: float) -> None:
        """Touches no database, so it can be called from the browser's thread."""
        stage = _one_line(stage)[:200]
        if stage != self._stage:
            self.note(stage)
        self._stage, self._progress = stage, progress

    def note(self, line: str) -> None:
        self._journal.append(f"{timezone.now():%H:%M:%S}  {_one_line(line)[:1000]}")

    @contextmanager
    def kept_alive(self, on_loss: Callable[[], None]) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._beat, args=(done, on_loss), name="heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _beat(self, done: threading.Event, on_loss: Callable[[], None]) -> None:
        while not done.wait(min(settings.LEASE_SECONDS / 6, 1)):
            try:
                now = timezone.now()
                if not self.held.update(
                    heartbeat_at=now, stage=self._stage, progress=self._progress, journal=self._text()
                ):
                    on_loss()
            except DatabaseError as error:
                logger.warning("Job %s: no heartbeat. %s", self.job.pk, error)
                connection.close()
        connection.close()

    def _text(self) -> str:
        return "\n".join(self._journal[-JOURNAL_LINES:])

    def end(self, status: Run.Status, **changes: object) -> bool:
        """False if the lease was lost, and then nothing has changed."""
        changes = {"lease": "", "stage": "", "progress": 0, "journal": self._text()} | changes
        return bool(self.held.update(status=status, **changes))

    def advance(self) -> None:
        """Some of the work is stored for good. Only attempts that get nowhere count towards the limit."""
        if self.job.attempts > 1:
            self.job.attempts = 1
            self.held.update(attempts=1)

    def hand_back(self, reason: str, status: Run.Status = Run.Status.QUEUED) -> None:
        """For a stop that says nothing about the run, so it costs no attempt."""
        self.note(reason)
        self.end(status, stage=reason, attempts=F("attempts") - 1)

    def fail(self, reason: str, *, is_final: bool = False) -> None:
        """A fault of ours: the run is tried again after a pause that grows, a bounded number of times."""
        self.note(reason := _one_line(reason)[:1000])
        if not is_final and self.job.attempts < settings.RUN_ATTEMPTS:
            pause = timedelta(seconds=settings.LEASE_SECONDS / 12 * self.job.attempts**2)
            self.end(Run.Status.QUEUED, stage="Will be tried again", error=reason, not_before=timezone.now() + pause)
            return
        with transaction.atomic():
            if self.end(Run.Status.ERROR, error=reason):
                results_changed.send(Run, entrant_id=self.job.submission.entrant_id)


def _one_line(text: str) -> str:
    return " ".join(storable(text).split())
