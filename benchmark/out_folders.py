"""Writing to an --out folder that a killed command must be able to go on from."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark.faults import BadInput

PARTIAL = ".partial"
LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps every other command out of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / LOCK).open("w")
    except OSError as error:
        raise BadInput(f"{folder} cannot be written to: {error.strerror}. Give another --out.") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise BadInput(f"Another command is working in {folder}. Wait, or give another --out.") from error
        yield


def write_whole(file: Path, data: bytes) -> None:
    """A kill leaves the old file or the new one."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(file.name + PARTIAL)
    partial.write_bytes(data)
    partial.replace(file)
