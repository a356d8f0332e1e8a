"""A job's own folder, and the clearing away of what a killed job leaves: that folder and its browser."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from django.conf import settings

# Inherited by everything that a job starts. Chromium leaves the job's process group, so nothing else finds it.
MARK = "ANCHORBOARD_JOB_FOLDER"
LEAST_FREE_BYTES = 16 << 20
ABANDONED_UPLOAD_SECONDS = 3600


def disk_is_full() -> bool:
    return shutil.disk_usage(settings.SCRATCH_DIR).free < LEAST_FREE_BYTES


@contextmanager
def job_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="job-", dir=settings.SCRATCH_DIR))
    # The system lets go of this lock when the job dies, however it dies.
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.environ[MARK] = str(folder)
        try:
            yield folder
        finally:
            del os.environ[MARK]
            _clear(folder)


def end_processes(folder: Path) -> None:
    """Kills what the job with this folder started."""
    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(MARK) == str(folder):
            with suppress(psutil.Error):
                for victim in [*process.children(recursive=True), process]:
                    with suppress(psutil.Error):
                        victim.kill()


def sweep(grace_seconds: float = 2) -> None:
    """The grace covers the moment between making a folder and locking it."""
    for leftover in settings.SCRATCH_DIR.iterdir():
        with suppress(OSError):
            age = time.time() - leftover.stat().st_mtime
            if leftover.is_file() and age > ABANDONED_UPLOAD_SECONDS:
                leftover.unlink()
            elif leftover.name.startswith("job-") and age >= grace_seconds:
                with (leftover / "lock").open("a") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _clear(leftover)


def _clear(folder: Path) -> None:
    end_processes(folder)
    shutil.rmtree(folder, ignore_errors=True)
