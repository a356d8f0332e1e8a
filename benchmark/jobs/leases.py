"""A job holds its run by a lease, and only the holder's writes count. So a run is scored once, whatever dies."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from benchmark.jobs.queue import is_due
from benchmark.models import Run
from benchmark.signals import results_changed

JOURNAL_LINES = 300
logger = logging.getLogger(__name__)


class Lease:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._stage, self._progress = run.stage, run.progress
        self._journal = run.journal.splitlines()

    @classmethod
    def claim(cls, run_id: int) -> "Lease | None":
        token, now = uuid.uuid4().hex, timezone.now()
        Run.objects.filter(is_due(), pk=run_id).update(
            status=Run.Status.RUNNING,
            lease=token,
            worker=settings.WORKER_NAME,
            attempts=F("attempts") + 1,
            started_at=now,
            heartbeat_at=now,
            stage="",
            progress=0,
        )
        run = Run.objects.filter(pk=run_id, lease=token).select_related("submission__suite", "task").first()
        return cls(run) if run else None

    @property
    def held(self) -> QuerySet[Run]:
        """The run, for as long as this lease holds it."""
        return Run.objects.filter(pk=self.run.pk, lease=self.run.lease, status=Run.Status.RUNNING)

    def report(self, stage: str, progress: float) -> None:
        """Touches no database, so it can be called from the browser's thread."""
        stage = _storable(stage)[:200]
        if stage != self._stage:
            self.note(stage)
        self._stage, self._progress = stage, progress

    def note(self, line: str) -> None:
        self._journal.append(f"{timezone.now():%H:%M:%S}  {_storable(line)[:1000]}")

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
                logger.warning("Run %s: no heartbeat. %s", self.run.pk, error)
                connection.close()
        connection.close()

    def _text(self) -> str:
        return "\n".join(self._journal[-JOURNAL_LINES:])

    def end(self, status: Run.Status, **changes: object) -> bool:
        """False if the lease was lost, and then nothing has changed."""
        changes = {"lease": "", "stage": "", "progress": 0, "journal": self._text()} | changes
        return bool(self.held.update(status=status, **changes))

    def hand_back(self, reason: str) -> None:
        """For a stop that says nothing about the run, so it costs no attempt."""
        self.note(reason)
        self.end(Run.Status.QUEUED, stage=reason, attempts=F("attempts") - 1)

    def fail(self, reason: str, *, is_final: bool = False) -> None:
        """A fault of ours: the run is tried again after a pause that grows, a bounded number of times."""
        self.note(reason := _storable(reason)[:1000])
        if not is_final and self.run.attempts < settings.RUN_ATTEMPTS:
            pause = timedelta(seconds=settings.LEASE_SECONDS / 12 * self.run.attempts**2)
            self.end(Run.Status.QUEUED, stage="Will be tried again", error=reason, not_before=timezone.now() + pause)
            return
        with transaction.atomic():
            if self.end(Run.Status.ERROR, error=reason):
                results_changed.send(Run, entrant_id=self.run.submission.entrant_id)


def _storable(text: str) -> str:
    """Messages can quote a submitted page, and databases refuse NUL and half an emoji."""
    return " ".join(text.replace("\0", "").encode(errors="replace").decode().split())
