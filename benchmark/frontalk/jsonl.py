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
# What even an empty line counts as, since it is lines that take the time.
SHORTEST_LINE = 50

Row = TypeVar("Row")


class Allowance:
    """How much of one kind of file may be read, over all files of that kind."""

    def __init__(self, kind: str, megabytes: int) -> None:
        self.kind, self.megabytes = kind, megabytes
        self._left = megabytes << 20

    def spend(self, line: str) -> None:
        self._left -= max(len(line), SHORTEST_LINE)
        if self._left < 0 or len(line) == LONGEST_LINE:
            raise BadInput(
                f"The {self.kind} are past the limit of {self.megabytes:,} MB, or of {LONGEST_LINE >> 20} MB a line."
            )


def rows(
    tree: FileTree, path: str, shape: type[Row], expected: str, allowance: Allowance, naming: str = ""
) -> Iterator[Row]:
    """With `naming`, only the lines that open with that word are parsed."""
    with tree.open(path) as file:
        encoding = json.detect_encoding(file.read(4))
    with tree.open(path) as file, io.TextIOWrapper(file, encoding, errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
            allowance.spend(line)
            if naming.lower() not in line[:200].lower() or line.isspace():
                continue
            try:
                yield msgspec.convert(json.loads(line), shape)
            except (ValueError, RecursionError) as error:
                # A run that was killed leaves its last line unfinished.
                is_cut = isinstance(error, json.JSONDecodeError) and number > 1 and not line.endswith("\n")
                if not is_cut:
                    raise BadInput(f"Line {number} of {path} is not {expected}.") from error
