"""Reads the line-by-line files of an output folder without holding one in memory."""

import io
import json
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from benchmark.faults import BadInput
from benchmark.filetree import FileTree

# A visual turn's message carries its drawing.
LONGEST_LINE = 32 << 20
MOST_LINES = 200_000

Row = TypeVar("Row")


def rows(tree: FileTree, path: str, shape: type[Row], expected: str, naming: str = "") -> Iterator[Row]:
    """With `naming`, only the lines that open with that word are parsed."""
    with tree.open(path) as file:
        encoding = json.detect_encoding(file.read(4))
    with tree.open(path) as file, io.TextIOWrapper(file, encoding, errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
            if number > MOST_LINES or len(line) == LONGEST_LINE:
                raise BadInput(f"{path} is past the limit of {MOST_LINES:,} lines of {LONGEST_LINE >> 20} MB each.")
            if naming.lower() not in line[:200].lower() or line.isspace():
                continue
            try:
                yield msgspec.convert(json.loads(line), shape)
            except (ValueError, RecursionError) as error:
                # A run that was killed leaves its last line unfinished.
                if line.endswith("\n") or number == 1:
                    raise BadInput(f"Line {number} of {path} is not {expected}.") from error
