"""The text that search reads, and the filter that lets it skip most of a large log."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replays.formats.reader import ANSI_ESCAPE
from replays.formats.steps import Step
from replays.formats.values import parse_event
from replays.formats.workspace import shorten

GRAM_BITS = 19
FILTER_BYTES = 2**GRAM_BITS // 8
SLICE = 128 * 1024


def searchable(step: Step, root: str, changed_lines: list[tuple[str, str]]) -> list[str]:
    """Every text that the step shows."""
    texts = [step.text, step.command, *(todo.text for todo in step.todos), step.output or "", step.tool, step.path]
    if step.arguments and not (step.command or step.changes or step.todos):
        texts.append("\n".join(_strings(step.arguments)))
    texts = [shorten(root, ANSI_ESCAPE.sub("", text) if "\x1b" in text else text) for text in texts if text]
    code = [side for sides in changed_lines for side in reversed(sides) if side]
    return [*code, *texts, *(change.path for change in step.changes), step.title]


def _strings(arguments: bytes) -> Iterator[str]:
    pending: list[Any] = [parse_event(arguments) or {}]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        else:
            yield str(value)


def folded(text: str) -> bytes:
    """In slices, since folding takes twelve bytes for each character unless all are ASCII."""
    if len(text) <= SLICE:
        return text.casefold().encode(errors="replace")
    return b"".join([folded(text[start : start + SLICE]) for start in range(0, len(text), SLICE)])


def _gram_hashes(data: bytes) -> NDArray[np.uint32]:
    grams: NDArray[np.uint32] = np.ndarray((max(len(data) - 3, 0),), "<u4", data, strides=(1,))
    hashes = grams * np.uint32(2654435761)
    hashes >>= np.uint32(32 - GRAM_BITS)
    return hashes


def gram_filter(data: bytes) -> bytes:
    """One bit for each hash of four bytes in a row."""
    seen = np.zeros(2**GRAM_BITS, np.bool_)
    for start in range(0, len(data), SLICE):
        seen[_gram_hashes(data[start : start + SLICE + 3])] = True
    return np.packbits(seen, bitorder="little").tobytes()


def blocks_that_may_hold(filters: bytes, needle: bytes) -> list[int]:
    table = np.frombuffer(filters, np.uint8).reshape(-1, FILTER_BYTES)
    hashes = _gram_hashes(needle)
    has_each_gram = (table[:, hashes >> 3] >> (hashes & 7)) & 1
    return [int(block) for block in np.flatnonzero(has_each_gram.all(axis=1))]
