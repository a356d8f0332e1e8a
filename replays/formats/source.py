"""From a file, packed or not, to lines of UTF-8."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import msgspec

from replays.formats.steps import LogError
from replays.formats.values import parse_json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["HEAD_BYTES", "MAX_LINE_BYTES", "MAX_LOG_BYTES", "Source", "batches", "plainly_spelled", "zstd"]

HEAD_BYTES = 256 * 1024
CHUNK_BYTES = 1024 * 1024
PIECE_BYTES = 64 * 1024
MAX_LOG_BYTES = 512 * 1024 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_LINES = 5_000_000
NEEDLESS_ESCAPE = re.compile(rb"\\(?:/|u(?!00[01]))")


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back, since an archive's member or a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes], most_at_once: int) -> None:
        self.head, self.rest, self.most_at_once = io.BytesIO(head), rest, most_at_once

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head.read(len(buffer)) or self.rest.read(min(len(buffer), self.most_at_once))
        buffer[: len(data)] = data
        return len(data)


class Source:
    def __init__(self, file: IO[bytes]) -> None:
        self.is_cut = False
        chunks = self._unpack(file)
        first = next(chunks, b"")
        encoding = json.detect_encoding(first)
        chunks = chain([first], chunks)
        if encoding != "utf-8":
            chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, errors="replace"))
        self.head = next(chunks, b"")
        self._chunks = chain([self.head], chunks)

    def _unpack(self, file: IO[bytes]) -> Iterator[bytes]:
        magic = file.read(4)
        stream: Any = io.BufferedReader(_Rejoined(magic, file, PIECE_BYTES))
        if magic == b"\x28\xb5\x2f\xfd":
            # dsh writes thousands of tiny frames, and whatever was read past the end of each is copied again.
            stream = zstd.open(_Rejoined(magic, file, 8192))
        elif magic[:2] == b"\x1f\x8b":
            stream = gzip.GzipFile(fileobj=stream)
        chunk, size = bytearray(), 0
        try:
            while piece := stream.read1(PIECE_BYTES):
                size += len(piece)
                if size > MAX_LOG_BYTES:
                    raise LogError(f"The log is larger than {MAX_LOG_BYTES >> 20:,} MB unpacked, which is the limit.")
                chunk += piece
                if len(chunk) >= CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
        except (EOFError, zstd.ZstdError, gzip.BadGzipFile, zlib.error) as error:
            if not size:
                raise LogError("The log is compressed, and too damaged to unpack.") from error
            self.is_cut = True
        yield bytes(chunk)

    def lines(self) -> Iterator[bytes]:
        """Split on the newline byte alone: strings in these logs hold U+2028 and its like unescaped."""
        unfinished: list[bytes] = []
        unfinished_size = count = 0
        for chunk in self._chunks:
            *lines, rest = chunk.split(b"\n")
            if lines:
                lines[0] = b"".join([*unfinished, lines[0]])
                unfinished, unfinished_size = [], 0
            unfinished.append(rest)
            unfinished_size += len(rest)
            count += len(lines)
            if unfinished_size > MAX_LINE_BYTES:
                raise LogError(f"The log has a line longer than {MAX_LINE_BYTES >> 20} MB, which is the limit.")
            if count > MAX_LINES:
                raise LogError(f"The log has more than {MAX_LINES:,} lines, which is the limit.")
            yield from lines
        if unfinished_size:
            yield b"".join(unfinished)

    def whole(self) -> bytes:
        document = bytearray()
        for chunk in self._chunks:
            document += chunk
            if len(document) > MAX_LINE_BYTES:
                raise LogError(f"The log is one JSON document of over {MAX_LINE_BYTES >> 20} MB, which is the limit.")
        return bytes(document)


def batches(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Lines joined into pieces of about a megabyte, with no newline at the end."""
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line) + 1
        if size >= CHUNK_BYTES:
            yield b"\n".join(batch)
            batch, size = [], 0
    if batch:
        yield b"\n".join(batch)


def plainly_spelled(batch: bytes) -> bytes:
    """Some JSON writers escape slashes or letters, which would hide a key or a name from redaction."""
    if not NEEDLESS_ESCAPE.search(batch):
        return batch
    return b"\n".join([_respelled(line) if NEEDLESS_ESCAPE.search(line) else line for line in batch.split(b"\n")])


def _respelled(line: bytes) -> bytes:
    try:
        return msgspec.json.encode(parse_json(line))
    except (ValueError, RecursionError):
        return line
