"""Charts with a point for each row: its score against something else."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from leaderboard.charts.drawing import COLOURS, SYMBOLS, Drawing, figure, nth, plain, wrapped
from leaderboard.columns import Column, full_name, harness_name
from leaderboard.formatting import natural_order
from leaderboard.ranking import Group, Row
from leaderboard.selection import lineage

MOST_HARNESSES = 8
# Figures that span more than this factor go on a log axis.
WIDE_RANGE = 10


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """Of (price, merit) pairs, the indexes of those that no other beats on one without losing on the other."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda index: (points[index][0], -points[index][1])):
        if not front or points[index][1] > points[front[-1]][1] or points[index] == points[front[-1]]:
            front.append(index)
    return front


def trade_off(column: Column, axis_title: str, score: Column, groups: list[Group]) -> Drawing:
    traces, lines = [], []
    for number, group in enumerate(groups):
        ranked = [row for row in group.rows if row.can_be_ranked]
        front = [ranked[i] for i in pareto_front([(-_merit(column, row), _merit(score, row)) for row in ranked])]
        # Labels are given room in this order.
        rows = list(dict.fromkeys(front + group.rows))
        details = [f"{score.text(row)} · {column.text(row)}" for row in rows]
        traces += [
            _line([(column.value(row), row.score) for row in front], number, dash="dot", shape="hv"),
            _points(rows, [column.value(row) for row in rows], details, group.title, number),
        ]
        lines += [
            [full_name(row), group.title, score.text(row), column.text(row), "yes" if row in front else ""]
            for row in group.rows
        ]
    across = _axis(column, axis_title, [column.value(row) for group in groups for row in group.rows])
    headers = ["Entrant", "Group", score.full_label, column.full_label, "On the front"]
    return Drawing(figure(traces, xaxis=across, yaxis={"title": {"text": score.full_label}}), headers, lines)


def _merit(column: Column, row: Row) -> float:
    return float(column.value(row)) * (1 if column.highest_first else -1)


def _axis(column: Column, title: str, values: list[float]) -> dict[str, Any]:
    low, high = min(values), max(values)
    if column.is_metric or low <= 0 or high / low < WIDE_RANGE:
        return {"title": {"text": title}}
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [digit * 10.0**power for power in powers for digit in (1, 3)]
    labels = [plain(column.format(tick)) for tick in ticks]
    return {"title": {"text": f"{title} (log scale)"}, "type": "log", "tickvals": ticks, "ticktext": labels}


def with_several_versions(rows: list[Row]) -> list[Row]:
    versions: dict[str, set[str]] = defaultdict(set)
    rows = [row for row in rows if row.score is not None and row.entrant.harness_version]
    for row in rows:
        versions[row.entrant.harness].add(row.entrant.harness_version)
    harnesses = [harness for harness, seen in versions.items() if len(seen) > 1][:MOST_HARNESSES]
    return [row for row in rows if row.entrant.harness in harnesses]


def across_versions(score: Column, groups: list[Group]) -> Drawing:
    names = {row: harness_name(row) or "" for group in groups for row in group.rows}
    places = {name: place for place, name in enumerate(sorted(set(names.values()), key=natural_order))}
    traces, lines = [], []
    for number, group in enumerate(groups):
        families: dict[object, list[tuple[float | None, float | None]]] = defaultdict(list)
        for row in sorted(group.rows, key=lambda row: places[names[row]]):
            families[lineage(row)].append((places[names[row]], row.score))
            lines.append([full_name(row), group.title, score.text(row)])
        # A missing point lifts the pen, so one trace draws every family.
        joined = [point for family in families.values() if len(family) > 1 for point in (*family, (None, None))]
        across = [places[names[row]] for row in group.rows]
        details = [score.text(row) for row in group.rows]
        traces += [_line(joined, number), _points(group.rows, across, details, group.title, number)]
    ticks = {"tickvals": list(places.values()), "ticktext": [wrapped(name) for name in places]}
    axes: dict[str, Any] = {
        "xaxis": ticks | {"range": [-0.6, len(places) - 0.4]},
        "yaxis": {"title": {"text": score.full_label}},
    }
    return Drawing(figure(traces, **axes), ["Entrant", "Group", score.full_label], lines)


def _line(points: Sequence[tuple[float | None, float | None]], number: int, **style: str) -> go.Scatter:
    return go.Scatter(
        x=[x for x, _y in points],
        y=[y for _x, y in points],
        mode="lines",
        line={"color": nth(COLOURS, number), "width": 1.5, **style},
        legendgroup=str(number),
        showlegend=False,
        hoverinfo="skip",
    )


def _points(rows: list[Row], across: Sequence[float], details: list[str], name: str, number: int) -> go.Scatter:
    return go.Scatter(
        x=across,
        y=[row.score for row in rows],
        mode="markers",
        text=[plain(row.entrant.model, 28) for row in rows],
        hovertext=[f"{plain(full_name(row))}<br>{plain(text)}" for row, text in zip(rows, details, strict=True)],
        hoverinfo="text",
        customdata=[row.url for row in rows],
        marker={"color": nth(COLOURS, number), "size": 11 if len(rows) < 60 else 7, "symbol": nth(SYMBOLS, number)},
        cliponaxis=False,
        name=plain(name),
        legendgroup=str(number),
    )
