"""Charts with a line for each row: stacked bars and heat maps."""

from collections.abc import Callable, Mapping
from typing import Any

import plotly.graph_objects as go

from leaderboard.charts.drawing import COLOURS, PATTERNS, Drawing, figure, nth, plain, wrapped
from leaderboard.columns import full_name, harness_name
from leaderboard.formatting import natural_order
from leaderboard.models import Standing
from leaderboard.ranking import Group, Row

Parts = Callable[[Standing], Mapping[str, float]]


def stacked(
    parts_of: Parts, labels: Mapping[str, str], show: Callable[[float], str], axis: dict[str, Any], groups: list[Group]
) -> Drawing:
    rows = [row for group in groups for row in group.rows]
    parts = [parts_of(row.standing) for row in rows]
    # A part keeps its colour when a filter takes another away.
    traces = [
        go.Bar(
            x=[each.get(key) for each in parts],
            y=list(range(len(rows))),
            orientation="h",
            name=label,
            marker={
                "color": nth(COLOURS, number),
                "pattern": {"shape": nth(PATTERNS, number), "fillmode": "overlay", "fgopacity": 0.25},
            },
            hovertext=[f"{label}: {show(each.get(key, 0))}" for each in parts],
            hoverinfo="text",
            customdata=[row.url for row in rows],
        )
        for number, (key, label) in enumerate(labels.items())
        if any(key in each for each in parts)
    ]
    layout = {"barmode": "stack", "bargap": 0.4, "xaxis": axis, "yaxis": _row_axis(groups)}
    lines = [[show(each[key]) if key in each else "" for key in labels] for each in parts]
    return Drawing(
        figure(traces, _height(rows), **layout), ["Entrant", "Group", *labels.values()], _named(groups, lines)
    )


def heat_map(cells_of: Parts, show: Callable[[float], str], groups: list[Group]) -> Drawing:
    rows = [row for group in groups for row in group.rows]
    keys = sorted({key for row in rows for key in cells_of(row.standing)}, key=natural_order)
    values = [[cells_of(row.standing).get(key) for key in keys] for row in rows]
    texts = [["" if value is None else show(value) for value in line] for line in values]
    trace = go.Heatmap(
        z=values,
        text=texts,
        texttemplate="%{text}",
        textfont={"size": 12},
        hovertext=[[f"{plain(full_name(row))}<br>{plain(key)}" for key in keys] for row in rows],
        hoverinfo="text",
        hoverongaps=False,
        customdata=[[row.url] * len(keys) for row in rows],
        zmin=0,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    labels = [wrapped(key.lstrip("0123456789_").replace("_", " ") or key) for key in keys]
    across = {"tickvals": list(range(len(keys))), "ticktext": labels, "side": "top", "showgrid": False}
    drawn = figure([trace], _height(rows), xaxis=across, yaxis=_row_axis(groups), showlegend=False)
    return Drawing(drawn, ["Entrant", "Group", *keys], _named(groups, texts))


def _height(rows: list[Row]) -> int:
    return 110 + 46 * len(rows)


def _named(groups: list[Group], lines: list[list[str]]) -> list[list[str]]:
    names = [(full_name(row), group.title) for group in groups for row in group.rows]
    return [[*name, *line] for name, line in zip(names, lines, strict=True)]


def _row_axis(groups: list[Group]) -> dict[str, Any]:
    """Positions, not categories: two rows may have the same name."""

    def label(group: Group, row: Row) -> str:
        about = (harness_name(row), len(groups) > 1 and group.title.lower(), not row.standing.is_public and "private")
        small = plain(" · ".join(part for part in about if part), 60)
        return f'{plain(row.entrant.model, 32)}<br><span style="font-size:10px">{small}</span>'

    labels = [label(group, row) for group in groups for row in group.rows]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "autorange": "reversed", "showgrid": False}
