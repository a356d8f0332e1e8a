"""Takes steps as a reader finds them and writes a trajectory's files, holding only a few blocks in memory."""

import posixpath
import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Self

import msgspec
from msgspec.structs import replace

from replays.formats.reader import took_effect
from replays.formats.steps import Step, Tokens, Totals
from replays.formats.workspace import is_absolute, is_inside, relative_to, shorten
from replays.store.layout import FORMAT_VERSION, Folder, Index, Row, TextBlock, Version, Written, block_threads
from replays.store.text import folded, gram_filter, searchable

STEP_BLOCK_BYTES = 384 * 1024
BLOCK_BYTES = 1024 * 1024
# With fewer text blocks, reading them all is as quick as reading a filter.
FEWEST_FILTERED_BLOCKS = 4
MOST_UNSAVED_BYTES = 6 * 1024 * 1024
# More than a page shows of a text until it is asked for the rest.
ABRIDGED_END = 20_000
MOST_IMAGES = 20_000
MOST_WRITTEN_BYTES = 8 * 1024 * 1024
IMAGE_START = re.compile(rb"(?P<png>\x89PNG\r\n)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.S)
# Files that can name an element and do not make one.
NOT_INTERFACE = re.compile(
    r"(?i)\.(?:md|txt|s?css|sh|sql|ya?ml|lock|log)\Z|[._](?:test|spec)\.|(?:\A|/)(?:tests?|e2e)/"
)


class _Series:
    """Records gathered into numbered blocks. A large record gets a block of its own, so that it slows no other."""

    def __init__(self, block_bytes: int, save: Callable[[int, bytes], None]) -> None:
        self.block_bytes, self.save = block_bytes, save
        self.records: list[bytes] = []
        self.block = self.size = 0

    def add(self, record: bytes) -> tuple[int, int]:
        """Returns the record's block and its offset in it."""
        if self.size + len(record) > self.block_bytes:
            self.flush()
        place = self.block, self.size
        self.records.append(record)
        self.size += len(record) + 1
        if self.size > self.block_bytes:
            self.flush()
        return place

    def flush(self) -> None:
        if self.records:
            self.save(self.block, b"\n".join(self.records))
            self.records, self.size, self.block = [], 0, self.block + 1


class Writer:
    """Use it as a context manager: on leaving, no block is still being written."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.saving: deque[tuple[Future[None], int]] = deque()
        self.steps = _Series(STEP_BLOCK_BYTES, partial(self._save_block, "steps"))
        self.log = _Series(BLOCK_BYTES, partial(self._save_block, "log"))
        self.written = _Series(BLOCK_BYTES, partial(self._save_block, "written"))
        self.text = _Series(BLOCK_BYTES, partial(self._save_block, "text"))
        self.rows: list[Row] = []
        self.usage: dict[int, Tokens] = {}
        self.files: dict[str, list[Version]] = {}
        self.log_starts: list[int] = []
        self.text_blocks: list[TextBlock] = []
        self.filters: dict[int, bytes] = {}
        self.line_count = self.image_count = self.written_bytes = self.shell_writes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        wait([future for future, _ in self.saving])

    def _in_background(self, save: Callable[[], None], size: int) -> None:
        self.saving.append((block_threads().submit(save), size))
        while self.saving and (self.saving[0][0].done() or sum(size for _, size in self.saving) > MOST_UNSAVED_BYTES):
            self.saving.popleft()[0].result()

    def _save_block(self, series: str, block: int, data: bytes) -> None:
        def save() -> None:
            self.folder.pack(f"{series}-{block}", data)
            if series == "text":
                self.filters[block] = gram_filter(data)

        self._in_background(save, len(data))

    def add_lines(self, lines: list[bytes]) -> None:
        for line in lines:
            self.line_count += 1
            if self.log.add(line)[1] == 0:
                self.log_starts.append(self.line_count)

    def add_image(self, data: bytes) -> str | None:
        """Only formats that cannot hold a script."""
        kind = IMAGE_START.match(data)
        if not kind or self.image_count >= MOST_IMAGES:
            return None
        self.image_count += 1
        name = f"image-{self.image_count}.{kind.lastgroup}"
        self._in_background(partial(self.folder.write, name, data), len(data))
        return name

    def add_step(self, step: Step, root: str) -> None:
        place = self._add_body(step)
        self.rows.append(
            Row(step.number, step.kind, step.work, step.tool, step.title, step.parent, step.seconds, *place)
        )
        if place[2] > BLOCK_BYTES and not any(change.before or change.old for change in step.changes):
            self.rows[-1].abridged = self._add_body(_abridged(step))
        if step.usage:
            self.usage[step.number] = step.usage
        changed_lines = [change.changed_lines() for change in step.changes]
        self._add_text(step.number, b"\n".join(map(folded, searchable(step, root, changed_lines))))
        self.shell_writes += bool(step.command) and step.work in ("write", "setup")
        if took_effect(step):
            self._add_changes(step, [added for _, added in changed_lines])

    def _add_body(self, step: Step) -> tuple[int, int, int]:
        record = msgspec.msgpack.encode(step)
        return *self.steps.add(record), len(record)

    def _add_text(self, number: int, text: bytes) -> None:
        block, offset = self.text.add(text)
        if offset == 0:
            self.text_blocks.append(TextBlock([], []))
        self.text_blocks[block].steps.append(number)
        self.text_blocks[block].offsets.append(offset)

    def _add_changes(self, step: Step, added_code: list[str]) -> None:
        for index, (change, code) in enumerate(zip(step.changes, added_code, strict=True)):
            text = change.after
            line_count = None if text is None else text.count("\n") + (text[-1:] not in ("", "\n"))
            version = Version(step.number, index, change.action, line_count, change.uncertain)
            self.files.setdefault(change.path, []).append(version)
            if not NOT_INTERFACE.search(change.path):
                self._add_written(Written(step.number, change.path, code))
        if step.command and step.work == "write" and not any(added_code):
            self._add_written(Written(step.number, "", step.command))

    def _add_written(self, written: Written) -> None:
        if written.code and self.written_bytes + len(written.code) < MOST_WRITTEN_BYTES:
            self.written_bytes += len(written.code)
            self.written.add(msgspec.json.encode(written))

    def finish(self, totals: Totals) -> Index:
        for series in (self.steps, self.log, self.written, self.text):
            series.flush()
        while self.saving:
            self.saving.popleft()[0].result()
        has_grams = len(self.filters) >= FEWEST_FILTERED_BLOCKS
        if has_grams:
            self.folder.pack("grams", b"".join([self.filters.pop(block) for block in range(len(self.filters))]))
        self.rows.sort(key=lambda row: row.number)
        if not totals.root and all(map(is_absolute, self.files)):
            totals.root = _common_folder(list(self.files))
        used = Tokens()
        for row in self.rows:
            if row.number in self.usage:
                used += self.usage[row.number]
            row.tokens_in, row.tokens_out = used.prompt, used.output
            row.depth = self.rows[row.parent - 1].depth + 1 if row.parent else 0
            row.title = shorten(totals.root, row.title.removeprefix(totals.root + "/") if totals.root else row.title)
        index = Index(
            version=FORMAT_VERSION,
            totals=totals,
            rows=self.rows,
            files=self._workspace_files(totals.root),
            log_starts=self.log_starts,
            text_blocks=self.text_blocks,
            has_grams=has_grams,
            written_blocks=self.written.block,
            shell_writes=self.shell_writes,
        )
        self.folder.pack("index", msgspec.json.encode(index))
        return index

    def _workspace_files(self, root: str) -> dict[str, list[Version]]:
        files: dict[str, list[Version]] = {}
        for logged_path, versions in self.files.items():
            if is_inside(path := relative_to(root, logged_path)):
                files.setdefault(path, []).extend(versions)
        return {path: sorted(files[path], key=lambda version: version.step) for path in sorted(files)}


def _abridged(step: Step) -> Step:
    def ends(text: str) -> str:
        return f"{text[:ABRIDGED_END]}\n{text[-ABRIDGED_END:]}" if len(text) > 2 * ABRIDGED_END else text

    return replace(
        step,
        text=ends(step.text),
        command=ends(step.command),
        output=step.output and ends(step.output),
        arguments=ends(step.arguments.decode()).encode(),
        changes=[replace(change, after=change.after and ends(change.after)) for change in step.changes],
        excerpt="",
    )


def _common_folder(paths: list[str]) -> str:
    """For a log that never names its workspace. Scratch files and settings in hidden folders are not part of it."""
    folders = [posixpath.dirname(path).split("/") for path in paths]
    likely = [parts for parts in folders if parts != ["", "tmp"] and not any(part[:1] == "." for part in parts)]
    shared = []
    for parts in zip(*(likely or folders), strict=False):
        if len(set(parts)) > 1:
            break
        shared.append(parts[0])
    return "/".join(shared)
