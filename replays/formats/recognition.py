"""Which format a log is in, decided from its content."""

import io
import re
from contextlib import suppress
from typing import Any

import jiter

from replays.formats.atif import AtifReader
from replays.formats.builtin import BuiltinReader
from replays.formats.camel import CamelReader, WorkforceReader
from replays.formats.claude_code import ClaudeCodeReader
from replays.formats.codex import CodexReader
from replays.formats.copilot import CopilotReader
from replays.formats.cursor import CursorReader
from replays.formats.dsh import DshDigestReader, DshReader
from replays.formats.frontalk import FronTalkReader
from replays.formats.gemini import GeminiReader
from replays.formats.kimi import KimiReader
from replays.formats.reader import Reader
from replays.formats.steps import EmptyLog, LogError
from replays.formats.transcript import RECORDERS_LINE, TranscriptReader
from replays.formats.values import objects_of

# In the order in which they are asked: Cursor opens like Claude Code, with less.
READERS: list[type[Reader]] = [
    AtifReader,
    FronTalkReader,
    WorkforceReader,
    BuiltinReader,
    ClaudeCodeReader,
    CursorReader,
    CodexReader,
    CopilotReader,
    GeminiReader,
    DshReader,
    DshDigestReader,
    CamelReader,
    KimiReader,
    TranscriptReader,
]
FORMAT_NAMES = {
    "atif": "ATIF",
    "builtin": "Anchorboard agent",
    "camel-single": "CAMEL",
    "camel-workforce": "CAMEL workforce",
    "claude-code": "Claude Code",
    "codex": "Codex",
    "copilot": "Copilot",
    "cursor": "Cursor",
    "dsh": "dsh",
    "dsh-content-log": "dsh digest",
    "frontalk": "FronTalk",
    "gemini": "Gemini CLI",
    "kimi": "Kimi",
    "transcript": "Plain text",
}
LINES_ASKED = 200


def parse_start(data: bytes) -> Any:
    """As much of a JSON value as is there, or None."""
    with suppress(ValueError):
        return jiter.from_json(data, partial_mode="trailing-strings")
    with suppress(ValueError):
        return jiter.from_json(
            re.sub(rb"\\u[dD][89a-fA-F]..", b"?", data).decode(errors="replace").encode(),
            partial_mode="trailing-strings",
        )
    return None


def is_array(head: bytes) -> bool:
    """Events in one JSON array, as `claude --output-format json --verbose` and `jq -s` give them."""
    return bool(re.match(rb"\s*\[\s*\{", head))


def _check_syntax(head: bytes) -> None:
    try:
        jiter.from_json(head, partial_mode="trailing-strings")
    except ValueError as error:
        raise LogError(f"This is not valid JSON: {error}.") from error


def recognise(head: bytes) -> type[Reader]:
    if not head.strip():
        raise EmptyLog
    document = parse_start(head)
    for reader in READERS:
        if reader.is_document and reader.recognises(document):
            return reader
    # Warnings and banners may come before the first event.
    lines = (line for line, _ in zip(io.BytesIO(head), range(LINES_ASKED), strict=False) if line.lstrip()[:1] == b"{")
    for event in objects_of(document)[:LINES_ASKED] or filter(None, map(parse_start, lines)):
        for reader in READERS:
            if not reader.is_document and reader.recognises(event):
                return reader
    if RECORDERS_LINE.match(head):
        return TranscriptReader
    if re.match(rb'\s*(?:\{\s*["}]|\[\s*[\[\]{"])', head):
        _check_syntax(head)
        known = ", ".join(name for key, name in FORMAT_NAMES.items() if key != "transcript")
        raise LogError(f"This is JSON, but not a log in a known format ({known}).")
    if head.startswith(b"PK\x03\x04"):
        raise LogError("This is a zip archive. Give the log file inside it.")
    if b"\0" in head[:8192] or head[:8192].decode(errors="replace").count("\ufffd") > len(head[:8192]) / 10:
        raise LogError("This is not a log: it is neither JSON nor text.")
    return TranscriptReader
