"""The charts that a board offers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

from benchmark.models import Task
from leaderboard import formatting
from leaderboard.charts import breakdowns, points
from leaderboard.charts.drawing import COLOURS, Drawing
from leaderboard.columns import COST, TIME, TOKENS, Column
from leaderboard.ranking import Group, Row
from leaderboard.registry import RESULT_PAGES
from leaderboard.selection import Selection
from replays.formats.steps import WORK_KINDS

MOST_LINES = 30
TOKEN_LABELS = {
    "input": "Input",
    "cache_write": "Cache write",
    "cache_read": "Cache read",
    "output": "Output",
    "undivided": "Not split",
}
WORK_LABELS = {kind: kind.capitalize() for kind in WORK_KINDS}


@dataclass(frozen=True)
class Chart:
    label: str
    caption: str
    # The selected rows that have what it needs, in the table's order, and how many of them fit.
    rows: list[Row]
    draw_groups: Callable[[list[Group]], Drawing]
    most: int | None = None

    def draw(self, selection: Selection) -> Drawing:
        shown = set(self.rows[: self.most])
        groups = [replace(group, rows=[row for row in group.rows if row in shown]) for group in selection.groups]
        return self.draw_groups([group for group in groups if group.rows])


def charts_of(selection: Selection) -> dict[str, Chart]:
    rows = selection.rows
    score, *other_metrics = (column for column in selection.columns if column.is_metric)

    def trade_off(column: Column, axis_title: str) -> Chart:
        caption = (
            f"{score.full_label} against {axis_title if column.is_metric else axis_title.lower()}. "
            "The dotted line is each group’s Pareto front: the rows that nothing in the group beats on both."
        )
        known = [row for row in rows if row.score is not None and column.value(row) is not None]
        return Chart(column.full_label, caption, known, partial(points.trade_off, column, axis_title, score))

    def breakdown(label: str, caption: str, field: str, draw: Callable[..., Drawing], *how: object) -> Chart:
        parts_of = attrgetter(field)
        known = [row for row in rows if parts_of(row.standing)]
        return Chart(label, caption, known, partial(draw, parts_of, *how), MOST_LINES)

    board, percent = selection.table.board, "{:.0%}".format
    pages = RESULT_PAGES.get(board.benchmark_key)
    kind = pages.kind_noun if pages else "item"
    charts = {
        "cost": trade_off(COST, "Dollars per task"),
        "tokens": trade_off(TOKENS, "Tokens per task"),
        "time": trade_off(TIME, "Seconds per task"),
        **{column.key: trade_off(column, column.full_label) for column in other_metrics[:1]},
        "tasks": breakdown(
            "By task",
            "Each entrant’s score on each task, as a mean over its rounds.",
            "task_means",
            breakdowns.heat_map,
            score.format,
            lambda: dict(Task.objects.filter(suite=board.suite).values_list("name", "title")),
        ),
        "kinds": breakdown(
            f"By kind of {kind}",
            f"The share of {kind}s of each kind that got full marks.",
            "pass_rates",
            breakdowns.heat_map,
            percent,
            dict,
        ),
        "versions": Chart(
            "Harness versions",
            "Scores by harness version. A line joins the rows of one model; other points differ in their model too.",
            points.with_several_versions(rows),
            partial(points.across_versions, score),
        ),
        "token-mix": breakdown(
            "Token mix",
            "Where the tokens went: the median per task of each kind, from the agents’ logs.",
            "token_parts",
            breakdowns.stacked,
            TOKEN_LABELS,
            formatting.count,
            {"title": {"text": "Tokens per task"}},
        ),
        "work": breakdown(
            "Kinds of work",
            "What the agents spent their steps on, from their logs.",
            "work_shares",
            breakdowns.stacked,
            WORK_LABELS,
            percent,
            {"title": {"text": "Share of steps"}, "tickformat": ".0%", "range": [0, 1]},
        ),
    }
    if not (pages and pages.groups_are_in_order):
        return charts
    noun = pages.group_noun
    by_group = Chart(
        f"By {noun}",
        f"The share of each {noun}’s {pages.item_noun}s that pass in the end.",
        [row for row in rows if row.standing.group_rates],
        partial(breakdowns.across_groups, pages.group_title, percent),
        len(COLOURS),
    )
    return {"groups": by_group, "kinds": charts["kinds"]} | charts
