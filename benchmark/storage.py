"""The few things that the site asks of its storage, on a disk or in a bucket alike."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from benchmark.filetree import join


def store_bytes(name: str, data: bytes) -> str:
    return default_storage.save(name, ContentFile(data))


def store_file(name: str, path: Path) -> str:
    with path.open("rb") as file:
        return default_storage.save(name, File(file))


def read_bytes(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())


class StoredFiles(Mapping[str, bytes]):
    """Given storage names by key, it fetches each file when it is asked for."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def __getitem__(self, key: str) -> bytes:
        return read_bytes(self._names[key])

    def __contains__(self, key: object) -> bool:
        return key in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
    return [join(folder, name) for name in folders], [join(folder, name) for name in files]


def walk(folder: str) -> Iterator[str]:
    folders, files = list_folder(folder)
    yield from files
    for inner in folders:
        yield from walk(inner)


def delete_folder(folder: str) -> None:
    folders, files = list_folder(folder)
    for name in files:
        default_storage.delete(name)
    for inner in folders:
        delete_folder(inner)
    # A job that has lost its run can still be writing here. It clears up after itself.
    with suppress(OSError):
        default_storage.delete(folder)


def open_in_place(name: str) -> IO[bytes]:
    """Fetches only the parts that are read. A bucket's own `open` would download a whole zip for each of its runs."""
    if bucket := getattr(default_storage, "bucket", None):
        if not default_storage.exists(name):
            raise FileNotFoundError(name)
        return io.BufferedReader(_RangeReader(bucket.Object(name)), buffer_size=1 << 20)
    return Path(default_storage.path(name)).open("rb")


class _RangeReader(io.RawIOBase):
    def __init__(self, stored: Any) -> None:
        self._stored = stored
        self._size: int = stored.content_length
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        data = self._stored.get(Range=f"bytes={self._position}-{end - 1}")["Body"].read()
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
