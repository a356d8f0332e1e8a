"""Charts with a line for each row: stacked bars, heat maps and lines."""

from collections.abc import Callable, Mapping
from typing import Any

import plotly.graph_objects as go

from leaderboard.charts.drawing import COLOURS, PATTERNS, SYMBOLS, Drawing, figure, nth, plain, wrapped
from leaderboard.columns import full_name, harness_name
from leaderboard.formatting import natural_order
from leaderboard.models import Standing
from leaderboard.ranking import Group, Row

Parts = Callable[[Standing], Mapping[str, float]]
# With more columns than this, a heat map names them only on hover.
MOST_LABELLED = 24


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


def heat_map(
    cells_of: Parts, show: Callable[[float], str], read_titles: Callable[[], Mapping[str, str]], groups: list[Group]
) -> Drawing:
    rows = [row for group in groups for row in group.rows]
    keys = sorted({key for row in rows for key in cells_of(row.standing)}, key=natural_order)
    values = [[cells_of(row.standing).get(key) for key in keys] for row in rows]
    texts = [["" if value is None else show(value) for value in line] for line in values]
    known = read_titles()
    titles = [known.get(key) or key.lstrip("0123456789_").replace("_", " ") or key for key in keys]
    has_room = len(keys) <= MOST_LABELLED
    trace = go.Heatmap(
        z=values,
        text=texts,
        texttemplate="%{text}" if has_room else None,
        textfont={"size": 12},
        hovertext=[
            [f"{plain(full_name(row))}<br>{plain(title)}: {text}" for title, text in zip(titles, line, strict=True)]
            for row, line in zip(rows, texts, strict=True)
        ],
        hoverinfo="text",
        hoverongaps=False,
        customdata=[[row.url] * len(keys) for row in rows],
        zmin=0,
        showscale=False,
        xgap=3 if has_room else 1,
        ygap=3,
    )
    labels = [wrapped(title) for title in titles if has_room]
    across = {"tickvals": list(range(len(labels))), "ticktext": labels, "side": "top", "showgrid": False}
    drawn = figure([trace], _height(rows), xaxis=across, yaxis=_row_axis(groups), showlegend=False)
    return Drawing(drawn, ["Entrant", "Group", *titles], _named(groups, texts))


def across_groups(title_of: Callable[[str], str], show: Callable[[float], str], groups: list[Group]) -> Drawing:
    rows = [(group, row) for group in groups for row in group.rows]
    keys = sorted({key for _group, row in rows for key in row.standing.group_rates}, key=natural_order)
    values = [[row.standing.group_rates.get(key) for key in keys] for _group, row in rows]
    texts = [["" if value is None else show(value) for value in line] for line in values]
    traces = [
        go.Scatter(
            x=list(range(len(keys))),
            y=values[number],
            mode="lines+markers",
            name=plain(row.entrant.model, 32) + (f" · {plain(group.title.lower(), 60)}" if len(groups) > 1 else ""),
            line={"color": nth(COLOURS, number), "width": 2},
            marker={"symbol": nth(SYMBOLS, number), "size": 8},
            hovertext=[f"{plain(full_name(row))}<br>{text}" for text in texts[number]],
            hoverinfo="text",
            customdata=[row.url] * len(keys),
            cliponaxis=False,
        )
        for number, (group, row) in enumerate(rows)
    ]
    titles = list(map(title_of, keys))
    across = {"tickvals": list(range(len(keys))), "ticktext": list(map(plain, titles)), "showgrid": False}
    drawn = figure(traces, 460, xaxis=across, yaxis={"tickformat": ".0%", "range": [0, 1], "title": {"text": "Pass"}})
    return Drawing(drawn, ["Entrant", "Group", *titles], _named(groups, texts))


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
