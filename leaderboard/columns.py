"""A board's columns: one list that the table, its sorting and its exports all work from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmark.plugin import Metric
from leaderboard import formatting
from leaderboard.boards import Table
from leaderboard.ranking import Row


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    meaning: str
    # None where the figure is unknown.
    value: Callable[[Row], Any]
    format: Callable[[Any], str] = str
    # Which way the first click sorts: always best first.
    highest_first: bool = False
    kind: str = "text"
    # The condition that it stands under, where conditions are side by side.
    heading: str = ""
    is_metric: bool = False
    condition: str = ""
    # For a pooled metric, its 95% interval.
    interval: Callable[[Row], list[float] | None] = lambda _row: None

    @property
    def full_label(self) -> str:
        return f"{self.heading} {self.label}".strip()

    def interval_text(self, row: Row) -> str:
        return " to ".join(map(self.format, self.interval(row) or ()))

    def text(self, row: Row) -> str:
        value = self.value(row)
        return "" if value is None else self.format(value)


def harness_name(row: Row) -> str | None:
    entrant = row.entrant
    return f"{entrant.harness} {entrant.harness_version}".strip() or None


def full_name(row: Row) -> str:
    entrant = row.entrant
    owner = row.owner_name and f"by {row.owner_name}"
    privacy = "" if row.standing.is_public else "private"
    return " · ".join(filter(None, (entrant.model, harness_name(row), entrant.effort, owner, privacy)))


EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
RANK = Column("rank", "Rank", "Among rows of the same group. A range shows statistical ties.", lambda row: row.rank)
NAME = Column("name", "Entrant", "The model", lambda row: row.entrant.model)
HARNESS = Column("harness", "Harness", "The program that drove the model, and its version", harness_name)
EFFORT = Column("effort", "Effort", "The model’s reasoning effort", lambda row: row.entrant.effort or None, str, True)
TOKENS = Column(
    "tokens",
    "Tokens",
    "Input that was not cached, plus output: the median per task",
    lambda row: row.standing.tokens,
    formatting.count,
    kind="number",
)
COST = Column(
    "cost", "Cost", "US dollars: the median per task", lambda row: row.standing.cost_usd, formatting.usd, kind="number"
)
TIME = Column(
    "time",
    "Time",
    "The agent’s wall time: the median per task",
    lambda row: row.standing.seconds,
    formatting.span,
    kind="number",
)


def sort_key(column: Column, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    level = EFFORTS.index(value.lower()) if column is EFFORT and value.lower() in EFFORTS else -1
    return level, formatting.natural_order(value)


def columns_of(table: Table) -> list[Column]:
    """Rank, name and the ranking metric come first, so that a phone shows them without scrolling."""
    benchmark = table.board.benchmark
    about = [HARNESS, EFFORT, TOKENS, COST, TIME]
    if not benchmark.conditions_side_by_side:
        return [RANK, NAME, *(_metric_column(metric, table.condition, table) for metric in benchmark.metrics), *about]
    conditions = dict.fromkeys([table.condition, *table.conditions])
    ranking, *others = [_metric_column(metric, key, table) for key in conditions for metric in benchmark.metrics]
    filled = [column for column in [*others, *about] if any(column.value(row) is not None for row in table.rows)]
    return [RANK, NAME, ranking, *filled]


def _metric_column(metric: Metric, condition: str, table: Table) -> Column:
    benchmark = table.board.benchmark
    side_by_side = benchmark.conditions_side_by_side

    def value(row: Row) -> float | None:
        standing = row.conditions.get(condition)
        return standing.metrics.get(metric.key) if standing else None

    def interval(row: Row) -> list[float] | None:
        standing = row.conditions.get(condition)
        return standing.intervals.get(metric.key) if standing and metric.ratio else None

    return Column(
        key=f"{condition}_{metric.key}" if side_by_side else metric.key,
        label=metric.label,
        meaning=metric.meaning,
        value=value,
        format=lambda figure: formatting.figure(figure, metric.format_spec),
        highest_first=metric.higher_is_better,
        kind="score" if metric is benchmark.metrics[0] and condition == table.condition else "number",
        heading=benchmark.conditions.get(condition, condition) if side_by_side else "",
        is_metric=True,
        interval=interval,
        condition=condition,
    )
