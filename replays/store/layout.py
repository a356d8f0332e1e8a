"""The files of one trajectory, in one flat folder. All but images are zstd.

index      `Index`: a row for each step, and where everything else is
steps-N    whole steps, as MessagePack
log-N      the redacted log
text-N     what search reads: each step's text in lower case
grams      for a large log, which four-byte sequences each text block holds
written-N  the code that each step added, for finding who wrote an element
image-N.*  as they came
"""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Literal

from django.core.files.base import ContentFile
from django.core.files.storage import Storage
from msgspec import Struct

from replays.formats.source import zstd
from replays.formats.steps import Kind, Totals

FORMAT_VERSION = 1
IMAGE_TYPES = {"png": "image/png", "jpg": "image/jpeg", "gif": "image/gif", "webp": "image/webp"}


class Row(Struct, array_like=True, gc=False):
    """What lists and the timeline need of a step, and where the step is."""

    number: int
    kind: Kind
    work: str
    tool: str
    title: str
    parent: int | None
    seconds: float | None
    block: int
    offset: int
    size: int
    # Running totals: input with its cached part, and output.
    tokens_in: int | None = None
    tokens_out: int | None = None
    depth: int = 0
    # For a huge step: the block, offset and size of a copy with only the two ends of each text.
    abridged: tuple[int, int, int] | None = None


class Version(Struct, array_like=True, gc=False):
    """One change of a file."""

    step: int
    # Which of the step's changes it is.
    change: int
    action: Literal["write", "append", "edit", "delete", "touch"]
    # None: the log does not show the content.
    line_count: int | None
    uncertain: bool


class TextBlock(Struct, array_like=True):
    steps: list[int]
    # Where each step's text starts.
    offsets: list[int]


class Written(Struct, array_like=True):
    step: int
    path: str
    code: str


class Index(Struct):
    version: int
    totals: Totals
    rows: list[Row]
    files: dict[str, list[Version]]
    # The number of the first line of each block of the log.
    log_starts: list[int]
    text_blocks: list[TextBlock]
    has_grams: bool
    written_blocks: int
    # Commands that may have changed files unseen, such as scaffolders and scripts.
    shell_writes: int


@cache
def _pool_of(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(4, "replay-blocks")


def block_threads() -> ThreadPoolExecutor:
    """Packing and storage release the interpreter's lock, so blocks are handled side by side.

    The threads are kept, since an object store connects anew in each; and a forked process gets its own.
    """
    return _pool_of(os.getpid())


class Folder:
    def __init__(self, storage: Storage, path: str) -> None:
        self.storage, self.path = storage, path

    @classmethod
    def new(cls, storage: Storage) -> "Folder":
        return cls(storage, f"replays/{uuid.uuid4().hex}")

    def write(self, name: str, data: bytes) -> None:
        self.storage.save(f"{self.path}/{name}", ContentFile(data))

    def read(self, name: str) -> bytes:
        with self.storage.open(f"{self.path}/{name}") as file:
            return bytes(file.read())

    def pack(self, name: str, data: bytes) -> None:
        self.write(name, zstd.compress(data, 1))

    def unpack(self, name: str) -> bytes:
        return zstd.decompress(self.read(name))

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            for name in self.storage.listdir(self.path)[1]:
                self.storage.delete(f"{self.path}/{name}")
            self.storage.delete(self.path)
