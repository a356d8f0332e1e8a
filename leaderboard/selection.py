"""What a board's URL asks for: which rows, in which order."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import HttpRequest
from django.utils.functional import cached_property

from benchmark.models import Origin
from leaderboard.boards import Table, find_board, load_table
from leaderboard.columns import RANK, Column, columns_of, sort_key
from leaderboard.formatting import natural_order
from leaderboard.ranking import Group, Row


@dataclass(frozen=True)
class Selection:
    table: Table
    search: str = ""
    harness: str = ""
    origin: str = ""
    latest_only: bool = False
    # A column's key, after a minus sign for highest first.
    sort: str = ""

    @classmethod
    def from_request(cls, request: HttpRequest, slug: str) -> "Selection":
        query = request.GET
        return cls(
            load_table(find_board(slug), request.user, query.get("condition", "")),
            search=query.get("q", "").strip()[:200],
            harness=query.get("harness", ""),
            origin=query.get("origin", ""),
            latest_only=bool(query.get("latest")),
            sort=query.get("sort", ""),
        )

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.table)

    @cached_property
    def sort_column(self) -> Column:
        return next((column for column in self.columns if column.key == self.sort.removeprefix("-")), RANK)

    @property
    def descending(self) -> bool:
        return self.sort == f"-{self.sort_column.key}"

    @property
    def is_filtered(self) -> bool:
        return bool(self.search or self.harness or self.origin or self.latest_only)

    @cached_property
    def groups(self) -> list[Group]:
        groups = [group for group in self.table.groups if self.origin in ("", group.cohort.origin)]
        selected = [replace(group, rows=self._sorted(self._filtered(group.rows))) for group in groups]
        return [group for group in selected if group.rows]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    @property
    def harnesses(self) -> list[str]:
        return sorted((self.table.harnesses | {self.harness}) - {""}, key=str.casefold)

    @property
    def origins(self) -> list[Origin]:
        present = {group.cohort.origin for group in self.table.groups} | {self.origin}
        return [origin for origin in Origin if origin in present]

    def query(self, **changes: str) -> str:
        """This view's query string, with its question mark and without defaults."""
        default_condition = next(iter(self.table.board.benchmark.conditions))
        state = {
            "condition": self.table.condition,
            "q": self.search,
            "harness": self.harness,
            "origin": self.origin,
            "latest": "1" if self.latest_only else "",
            "sort": self.sort,
        } | changes
        if state["condition"] == default_condition:
            del state["condition"]
        return "?" + urlencode({name: value for name, value in state.items() if value})

    def next_sort(self, column: Column) -> str:
        descending = not self.descending if column is self.sort_column else column.highest_first
        return f"-{column.key}" if descending else column.key

    def _filtered(self, rows: list[Row]) -> list[Row]:
        if self.latest_only:
            rows = _latest_harness(rows)
        if self.harness:
            rows = [row for row in rows if row.entrant.harness == self.harness]
        for word in self.search.casefold().split():
            rows = [row for row in rows if word in row.search_text]
        return rows

    def _sorted(self, rows: list[Row]) -> list[Row]:
        column = self.sort_column
        if column is RANK and not self.descending:
            return rows
        values = {row: column.value(row) for row in rows}
        keys = {row: sort_key(column, value) for row, value in values.items() if value is not None}
        return sorted(keys, key=keys.__getitem__, reverse=self.descending) + [row for row in rows if row not in keys]


def lineage(row: Row) -> tuple[int | None, str, str, str]:
    """What stays the same while a harness goes through its versions."""
    entrant = row.entrant
    return entrant.owner_id, entrant.model, entrant.harness, entrant.effort


def _latest_harness(rows: list[Row]) -> list[Row]:
    by_version = sorted(rows, key=lambda row: natural_order(row.entrant.harness_version))
    latest = {lineage(row): row.entrant.harness_version for row in by_version}
    return [row for row in rows if row.entrant.harness_version == latest[lineage(row)]]
