"""Reads a log from end to end: recognise, settle streamed pieces, redact, and make steps."""

import io
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import msgspec

from replays.formats.reader import Reader, SideFiles, Sink
from replays.formats.recognition import is_array, parse_start, recognise
from replays.formats.redaction import Redactor
from replays.formats.source import HEAD_BYTES, Source, batches, plainly_spelled
from replays.formats.steps import LogError, Step, Totals
from replays.formats.transcript import TranscriptReader
from replays.formats.values import parse_json
from replays.formats.workspace import Workspace

# Any text could be a transcript, so among other files only its name can say that it is one.
TRANSCRIPT_NAME = re.compile(
    r"(?i)(?:transcript|antigravity|(?<![a-z])agy(?![a-z]))(?!.*stderr)[^/]*\.(?:txt|log|md|out|jsonl)\Z"
)
LINES_TO_IDENTIFY = 30
SCRATCH_IN_MEMORY = 8 * 1024 * 1024


@dataclass(frozen=True)
class Identity:
    format: str
    model: str
    harness: str
    harness_version: str
    # Of several logs of one run, the lowest says most.
    rank: int


class _Discard:
    def add_lines(self, lines: list[bytes]) -> None:
        pass

    def add_step(self, step: Step, root: str) -> None:
        pass

    def add_image(self, data: bytes) -> None:
        pass


def no_side_files(name: str) -> None:
    return None


def identify(head: bytes, name: str = "") -> Identity | None:
    """What a file's first `HEAD_BYTES` say about it, or None if it is not a log."""
    try:
        # Unpacked first, so that no more than the start of what it unpacks to is read.
        source = Source(io.BytesIO(Source(io.BytesIO(head[:HEAD_BYTES])).head[:HEAD_BYTES]))
        kind = recognise(source.head)
        lines = list(islice(_lines(source, kind), LINES_TO_IDENTIFY))
    except LogError:
        return None
    if kind is TranscriptReader and not TRANSCRIPT_NAME.search(name):
        return None
    reader = kind(_Discard(), Workspace(io.BytesIO()), no_side_files)
    for line in lines:
        if not reader.totals.model:
            reader.feed(line)
    totals = reader.totals
    names = totals.model[:200], _harness(totals, name)[:100], totals.harness_version[:100]
    model, harness, version = (Redactor().redact(text.encode()).decode().replace("\0", "") for text in names)
    return Identity(totals.format, model, harness, version, kind.rank)


def read_log(
    file: IO[bytes], sink: Sink, *, name: str = "", side_files: SideFiles = no_side_files, secrets: Iterable[str] = ()
) -> Totals:
    """Nothing reaches `sink` before it is redacted. `secrets` are exact values to remove, beside those detected."""
    source = Source(file)
    kind = recognise(source.head)
    redactor = Redactor(secrets)
    with (
        tempfile.SpooledTemporaryFile(SCRATCH_IN_MEMORY) as settled,
        tempfile.SpooledTemporaryFile(SCRATCH_IN_MEMORY) as scratch,
    ):
        sizes = []
        for batch in batches(_lines(source, kind)):
            batch = batch if kind is TranscriptReader else plainly_spelled(batch)
            redactor.learn(batch)
            sizes.append(settled.write(batch))
        settled.seek(0)
        reader = kind(sink, Workspace(scratch, sum(sizes)), side_files)
        for size in sizes:
            lines = redactor.redact(settled.read(size)).split(b"\n")
            sink.add_lines(lines)
            for line in lines:
                reader.feed(line)
        totals = reader.finish()
    totals.harness = _harness(totals, name)
    if source.is_cut:
        totals.notes.append("The file is cut off or damaged. The replay goes as far as it can be read.")
    return totals


def totals_of(file: IO[bytes], name: str = "") -> Totals:
    """Reads a log and keeps nothing else of it."""
    return read_log(file, _Discard(), name=name)


def _harness(totals: Totals, name: str) -> str:
    return totals.harness or ("Antigravity" if re.search(r"(?i)antigravity|(?<![a-z])agy(?![a-z])", name) else "")


def _lines(source: Source, kind: type[Reader]) -> Iterable[bytes]:
    if kind.is_document:
        return [msgspec.json.encode(_document(source))]
    if kind is not TranscriptReader and is_array(source.head):
        return kind.settle(map(msgspec.json.encode, _document(source)))
    return kind.settle(source.lines())


def _document(source: Source) -> Any:
    data = source.whole()
    try:
        return parse_json(data)
    except ValueError as error:
        document, source.is_cut = parse_start(data), True
        if document is None:
            raise LogError(f"This is not valid JSON: {error}.") from error
        return document
