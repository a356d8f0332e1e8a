"""Reads a stored trajectory: its steps, raw events and files. Each call opens only the blocks that it needs."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec
from django.core.files.storage import Storage, default_storage

from replays.formats.steps import Step
from replays.models import Trajectory
from replays.store.layout import Folder, Index, Version, Written

STEP_DECODER = msgspec.msgpack.Decoder(Step)


class FileState(NamedTuple):
    path: str
    # The last change that the log shows, and the last that has content, which a shell command's trace has not.
    latest: Version
    content: Version
    change_count: int

    @property
    def is_known(self) -> bool:
        return self.content.line_count is not None


@lru_cache(maxsize=16)
def _read_index(storage: Storage, path: str) -> Index:
    """A folder is never written to again, so this cannot go stale."""
    return msgspec.json.decode(Folder(storage, path).unpack("index"), type=Index)


class Replay:
    def __init__(self, trajectory: Trajectory, storage: Storage = default_storage) -> None:
        self.trajectory = trajectory
        self.folder = Folder(storage, trajectory.folder)
        self.index = _read_index(storage, trajectory.folder)
        self.rows = self.index.rows
        self.root = self.index.totals.root
        self._last_block: tuple[str, bytes] = "", b""

    def _block(self, name: str) -> bytes:
        if self._last_block[0] != name:
            self._last_block = name, self.folder.unpack(name)
        return self._last_block[1]

    def step(self, number: int, *, abridged: bool = False) -> Step:
        """Steps count from 1. Raises IndexError for one that is not there. `abridged` may cut a huge step's texts."""
        if number < 1:
            raise IndexError(number)
        row = self.rows[number - 1]
        block, offset, size = row.abridged if abridged and row.abridged else (row.block, row.offset, row.size)
        return STEP_DECODER.decode(memoryview(self._block(f"steps-{block}"))[offset : offset + size])

    def steps(self) -> Iterator[Step]:
        return (self.step(row.number) for row in self.rows)

    def raw_events(self, step: Step) -> list[bytes]:
        events = [step.excerpt.encode()] if step.excerpt else []
        for line in step.lines:
            block = bisect_right(self.index.log_starts, line) - 1
            events.append(self._block(f"log-{block}").split(b"\n")[line - self.index.log_starts[block]])
        return events

    def log(self) -> Iterator[bytes]:
        """The redacted log, in pieces."""
        return (self.folder.unpack(f"log-{block}") + b"\n" for block in range(len(self.index.log_starts)))

    def written(self) -> Iterator[Written]:
        decoder = msgspec.json.Decoder(Written)
        for block in range(self.index.written_blocks):
            yield from decoder.decode_lines(self.folder.unpack(f"written-{block}"))

    def file_at(self, path: str, number: int) -> FileState | None:
        """The file as it stood after step `number`, or None if it was not there."""
        versions = [version for version in self.index.files.get(path, []) if version.step <= number]
        if not versions or versions[-1].action == "delete":
            return None
        content = next((version for version in reversed(versions) if version.action != "touch"), versions[-1])
        return FileState(path, versions[-1], content, len(versions))

    def files_at(self, number: int) -> list[FileState]:
        return [state for path in self.index.files if (state := self.file_at(path, number))]

    def content(self, state: FileState) -> str | None:
        return self.step(state.content.step).changes[state.content.change].after

    def contents(self, states: Iterable[FileState]) -> Iterator[tuple[str, str]]:
        """The path and text of each file whose content is known."""
        for state in sorted(states, key=lambda state: state.content.step):
            if state.is_known:
                yield state.path, self.content(state) or ""
