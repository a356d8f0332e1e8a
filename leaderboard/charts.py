"""A board's charts. Each is a Plotly figure and a table of the same numbers, for those who cannot see it."""

import html
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import plotly.graph_objects as go

from benchmark.plugin import Metric
from leaderboard import formatting
from leaderboard.columns import COST, TIME, TOKENS, Column, full_name, harness_name
from leaderboard.formatting import natural_order
from leaderboard.models import Standing
from leaderboard.ranking import Group, Row
from leaderboard.selection import Selection, lineage
from replays.formats.steps import WORK_KINDS

# A chart with a line or a bar for each row shows this many, in the table's order.
MOST_ROWS = 30
MOST_LINES = 8
# Okabe and Ito's colours, which stay apart for colour-blind readers, adjusted to show on light and dark.
COLOURS = ("#1b8fa0", "#e69f00", "#8f7ee0", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#8a9499")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star", "cross", "hexagon")
PATTERNS = ("", "/", "", ".", "", "\\", "", "x")
TOKEN_LABELS = {
    "input": "Input",
    "cache_write": "Cache write",
    "cache_read": "Cache read",
    "output": "Output",
    "undivided": "Not split",
}


@dataclass(frozen=True)
class Drawing:
    figure: go.Figure
    headers: list[str]
    lines: list[list[str]]
    # How many rows have this chart's data, when that is more than are drawn.
    cut_from: int = 0


@dataclass(frozen=True)
class Chart:
    label: str
    caption: str
    # The rows that have what it needs.
    pick: Callable[[list[Row]], list[Row]]
    draw: Callable[[Selection, list[Row]], Drawing]


def _plain(text: str, longest: int = 200) -> str:
    """Plotly reads a few HTML tags in any text, links among them."""
    return html.escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


def _metric(selection: Selection) -> Metric:
    return selection.table.board.benchmark.metrics[0]


def _figure(traces: Sequence[Any], height: int = 520, **layout: Any) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    return go.Figure(list(traces), {"template": {}, "height": height, "legend": legend, **layout})


def _row_axis(selection: Selection, rows: list[Row]) -> dict[str, Any]:
    """Positions, not categories: two rows may have the same name."""
    titles = _group_titles(selection)
    mixed = len({titles[row] for row in rows}) > 1
    labels = [_plain(full_name(row), 44) + (f"<br><sub>{_plain(titles[row])}</sub>" if mixed else "") for row in rows]
    return {"tickvals": list(range(len(rows))), "ticktext": labels, "autorange": "reversed", "showgrid": False}


def _group_titles(selection: Selection) -> dict[Row, str]:
    return {row: group.title for group in selection.groups for row in group.rows}


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """Of (price, merit) pairs, the indexes of those that no other beats on one without losing on the other."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda index: (points[index][0], -points[index][1])):
        if not front or points[index][1] > points[front[-1]][1] or points[index] == points[front[-1]]:
            front.append(index)
    return front


def _front_of(group: Group, rows: list[Row], column: Column) -> list[Row]:
    direction = 1 if group.benchmark.metrics[0].higher_is_better else -1
    ranked = [row for row in rows if row.can_be_ranked]
    return [ranked[i] for i in pareto_front([(column.value(row), direction * (row.score or 0)) for row in ranked])]


def _score_against(column: Column, axis_title: str, selection: Selection, rows: list[Row]) -> Drawing:
    metric, picked = _metric(selection), set(rows)
    # A log axis has no place for 0.
    is_log = all(column.value(row) > 0 for row in rows)
    traces, lines = [], []
    for number, group in enumerate(group for group in selection.groups if picked.intersection(group.rows)):
        members = [row for row in group.rows if row in picked]
        front = _front_of(group, members, column)
        colour, symbol = COLOURS[number % len(COLOURS)], SYMBOLS[number % len(SYMBOLS)]
        labelled = set(members if len(rows) <= 15 else front)
        scores = [formatting.figure(row.score or 0, metric.format_spec) for row in members]
        traces += [
            go.Scatter(
                x=[column.value(row) for row in front],
                y=[row.score for row in front],
                mode="lines",
                line={"color": colour, "width": 1.5, "dash": "dot", "shape": "hv"},
                name="Pareto front",
                legendgroup=str(number),
                showlegend=False,
                hoverinfo="skip",
            ),
            go.Scatter(
                x=[column.value(row) for row in members],
                y=[row.score for row in members],
                mode="markers+text",
                text=[_plain(row.standing.entrant.model, 28) if row in labelled else "" for row in members],
                textposition="top center",
                cliponaxis=False,
                hovertext=[
                    f"{_plain(full_name(row))}<br>{score} · {_plain(column.text(row))}"
                    for row, score in zip(members, scores, strict=True)
                ],
                hoverinfo="text",
                customdata=[row.standing.get_absolute_url() for row in members],
                marker={"color": colour, "size": 11, "symbol": symbol},
                name=_plain(group.title),
                legendgroup=str(number),
            ),
        ]
        lines += [
            [full_name(row), group.title, score, column.text(row), "yes" if row in front else ""]
            for row, score in zip(members, scores, strict=True)
        ]
    across = {"title": {"text": axis_title + ", log scale" * is_log}, "type": "log" if is_log else "linear"}
    figure = _figure(traces, xaxis=across, yaxis={"title": {"text": metric.label}}, showlegend=True)
    return Drawing(figure, ["Entrant", "Group", metric.label, column.label, "On the front"], lines)


def _stacked(
    parts_of: Callable[[Standing], Mapping[str, float]],
    labels: Mapping[str, str],
    show: Callable[[float], str],
    axis: dict[str, Any],
    selection: Selection,
    picked: list[Row],
) -> Drawing:
    rows = picked[:MOST_ROWS]
    parts = [parts_of(row.standing) for row in rows]
    present = {key for each in parts for key in each}
    names = {key: labels.get(key, key.capitalize()) for key in [*labels, *sorted(present)] if key in present}
    traces = [
        go.Bar(
            x=[each.get(key) for each in parts],
            y=list(range(len(rows))),
            orientation="h",
            name=_plain(name),
            marker={
                "color": COLOURS[number % len(COLOURS)],
                "pattern": {"shape": PATTERNS[number % len(PATTERNS)], "fillmode": "overlay", "fgopacity": 0.3},
            },
            hovertext=[f"{_plain(name)}: {show(each.get(key, 0))}" for each in parts],
            hoverinfo="text",
            customdata=[row.standing.get_absolute_url() for row in rows],
        )
        for number, (key, name) in enumerate(names.items())
    ]
    layout = {"barmode": "stack", "bargap": 0.35, "xaxis": axis, "yaxis": _row_axis(selection, rows)}
    lines = [
        [full_name(r), *(show(p[key]) if key in p else "" for key in names)] for r, p in zip(rows, parts, strict=True)
    ]
    figure = _figure(traces, 130 + 42 * len(rows), showlegend=True, **layout)
    return Drawing(figure, ["Entrant", *names.values()], lines, len(picked) if len(picked) > len(rows) else 0)


def _heat_map(
    cells_of: Callable[[Standing], Mapping[str, float]], spec: str, selection: Selection, picked: list[Row]
) -> Drawing:
    rows = picked[:MOST_ROWS]
    spec = spec or _metric(selection).format_spec
    keys = sorted({key for row in rows for key in cells_of(row.standing)}, key=natural_order)
    values = [[cells_of(row.standing).get(key) for key in keys] for row in rows]
    texts = [["" if value is None else formatting.figure(value, spec) for value in line] for line in values]
    trace = go.Heatmap(
        z=values,
        text=texts,
        texttemplate="%{text}",
        hovertext=[[f"{_plain(full_name(row))}<br>{_plain(key)}" for key in keys] for row in rows],
        hoverinfo="text",
        customdata=[[row.standing.get_absolute_url()] * len(keys) for row in rows],
        zmin=0,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    labels = [_plain(key.replace("_", " "), 22) for key in keys]
    across = {"tickvals": list(range(len(keys))), "ticktext": labels, "side": "top", "showgrid": False}
    figure = _figure([trace], 130 + 42 * len(rows), xaxis=across, yaxis=_row_axis(selection, rows))
    lines = [[full_name(row), *line] for row, line in zip(rows, texts, strict=True)]
    return Drawing(figure, ["Entrant", *keys], lines, len(picked) if len(picked) > len(rows) else 0)


def _lineages(rows: list[Row]) -> list[list[Row]]:
    """Rows that differ only in their harness's version, oldest first."""
    families: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if row.score is not None and row.standing.entrant.harness_version:
            families[lineage(row), row.standing.cohort].append(row)
    ordered = [
        sorted(f, key=lambda row: natural_order(row.standing.entrant.harness_version)) for f in families.values()
    ]
    return [family for family in ordered if len({row.standing.entrant_id for row in family}) > 1]


def _across_versions(selection: Selection, picked: list[Row]) -> Drawing:
    metric, families = _metric(selection), _lineages(picked)[:MOST_LINES]
    rows = [row for family in families for row in family]
    versions = sorted({harness_name(row) or "" for row in rows}, key=natural_order)
    traces = [
        go.Scatter(
            x=[versions.index(harness_name(row) or "") for row in family],
            y=[row.score for row in family],
            mode="lines+markers",
            name=_plain(f"{family[0].standing.entrant.model} {family[0].standing.entrant.effort}".strip(), 40),
            marker={"color": colour, "symbol": symbol, "size": 10},
            hovertext=[f"{_plain(full_name(row))}<br>{row.score:{metric.format_spec}}" for row in family],
            hoverinfo="text",
            customdata=[row.standing.get_absolute_url() for row in family],
        )
        for family, colour, symbol in zip(families, COLOURS, SYMBOLS, strict=False)
    ]
    across = {"tickvals": list(range(len(versions))), "ticktext": [_plain(version, 30) for version in versions]}
    figure = _figure(traces, xaxis=across, yaxis={"title": {"text": metric.label}}, showlegend=True)
    lines = [[full_name(row), formatting.figure(row.score or 0, metric.format_spec)] for row in rows]
    return Drawing(figure, ["Entrant", metric.label], lines, len(picked) if len(picked) > len(rows) else 0)


def _having(data: Callable[[Standing], object]) -> Callable[[list[Row]], list[Row]]:
    return lambda rows: [row for row in rows if data(row.standing)]


def _trade_off(column: Column, axis_title: str) -> Chart:
    return Chart(
        column.label,
        f"Score against {column.label.lower()}. The dotted line is each group’s Pareto front: "
        "the rows that nothing in the group beats on both.",
        lambda rows: [row for row in rows if row.score is not None and column.value(row) is not None],
        partial(_score_against, column, axis_title),
    )


CHARTS = {
    "cost": _trade_off(COST, "US dollars per task"),
    "tokens": _trade_off(TOKENS, "Tokens per task"),
    "time": _trade_off(TIME, "Seconds per task"),
    "tasks": Chart(
        "By task",
        "Each entrant’s score on each task, as a mean over its rounds.",
        _having(lambda standing: standing.task_means),
        partial(_heat_map, lambda standing: standing.task_means, ""),
    ),
    "kinds": Chart(
        "By kind of control",
        "The share of controls of each kind that got full marks.",
        _having(lambda standing: standing.pass_rates),
        partial(_heat_map, lambda standing: standing.pass_rates, ".0%"),
    ),
    "versions": Chart(
        "Harness versions",
        "One model’s score as its harness went from version to version.",
        lambda rows: [row for family in _lineages(rows) for row in family],
        _across_versions,
    ),
    "token-mix": Chart(
        "Token mix",
        "Where the tokens went: the median per task of each kind, from the agents’ logs.",
        _having(lambda standing: standing.token_parts),
        partial(
            _stacked,
            lambda standing: standing.token_parts,
            TOKEN_LABELS,
            formatting.count,
            {"title": {"text": "Tokens per task"}},
        ),
    ),
    "work": Chart(
        "Kinds of work",
        "What the agents spent their steps on, from their logs.",
        _having(lambda standing: standing.work_shares),
        partial(
            _stacked,
            lambda standing: standing.work_shares,
            {kind: kind.capitalize() for kind in WORK_KINDS},
            "{:.0%}".format,
            {"title": {"text": "Share of steps"}, "tickformat": ".0%", "range": [0, 1]},
        ),
    ),
}
