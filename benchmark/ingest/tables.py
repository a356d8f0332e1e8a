"""Reads a table of figures as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from benchmark.faults import BadInput
from benchmark.text import decode_text

MOST_BYTES = 20 << 20
_UNKNOWN = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def complain(self, column: str, advice: str) -> BadInput:
        return BadInput(f"{self.place}: {column} is “{self.text(column)[:60]}”; {advice}.")

    def number(self, column: str, most: float = 1e15) -> float | None:
        digits = self._digits(column)
        if digits is None:
            return None
        if "," in digits and "." in digits:
            digits = digits.replace(min(",.", key=digits.rfind), "")
        elif "," in digits and _GROUPED.fullmatch(digits) and most >= 1000:
            raise self.complain(column, "the comma could mark decimals or thousands, so write it without one")
        return self._parse(column, digits.replace(",", "."), most)

    def whole_number(self, column: str, most: float = 1e15) -> int | None:
        digits = self._digits(column)
        if digits and _GROUPED.fullmatch(digits):
            return int(self._parse(column, re.sub("[.,]", "", digits), most))
        number = self.number(column, most)
        if number is not None and not number.is_integer():
            raise self.complain(column, "it should be a whole number")
        return None if number is None else int(number)

    def _digits(self, column: str) -> str | None:
        digits = re.sub(r"[\s$'’]|usd", "", self.text(column).lower())
        return None if digits in _UNKNOWN else digits

    def _parse(self, column: str, digits: str, most: float) -> float:
        try:
            number = round(float(digits[:-1]) * most / 100, 10) if digits.endswith("%") else float(digits)
        except ValueError:
            number = math.nan
        if not 0 <= number <= most:
            raise self.complain(column, "it should be a number" + (f" from 0 to {most:g}" if most < 1e9 else ""))
        return number


def read_table(file: Path, key: str, any_of: Collection[str]) -> list[Row] | None:
    """The rows below the first line that has the heading `key` and one of `any_of`. None if no line does."""
    if file.stat().st_size > MOST_BYTES:
        return None
    text = decode_text(file.read_bytes()).replace("\0", "")
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for index, (_, cells) in enumerate(lines[:50]):
            headings = [_heading(cell) for cell in cells]
            if key in headings and not set(any_of).isdisjoint(headings):
                return _rows(file.name, headings, lines[index + 1 :])
    return None


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


def _rows(name: str, headings: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    if twice := next((heading for heading in headings if heading and headings.count(heading) > 1), None):
        raise BadInput(f"{name} has two columns called {twice}.")
    rows = []
    for number, cells in lines:
        if any(cells[len(headings) :]):
            raise BadInput(f"{name}, line {number}: more cells than headings. Put quotes round text with a separator.")
        # A lone cell is a caption or a footnote.
        if sum(map(bool, cells)) > 1 and [_heading(cell) for cell in cells] != headings:
            rows.append(Row(f"{name}, line {number}", dict(zip(headings, cells, strict=False))))
    return rows
