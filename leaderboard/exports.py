"""The current view of a board as a file. Names are other people's text, so each format escapes them its own way."""

import csv
import io
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmark.models import Origin
from benchmark.text import as_text_cell
from leaderboard import formatting
from leaderboard.columns import EFFORT, HARNESS, NAME, RANK, Column
from leaderboard.ranking import Group, Row
from leaderboard.selection import Selection

FORMAT_VERSION = 1
UNITS = {"tokens": "tokens_per_task", "cost": "cost_per_task_usd", "time": "seconds_per_task"}
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "·": r"$\cdot$", "≈": r"$\approx$"}
)


def _record(row: Row, group: Group, selection: Selection) -> dict[str, Any]:
    standing, entrant = row.standing, row.entrant
    best, worst = row.rank_range or (row.rank, row.rank)
    low, high = standing.interval or (None, None)
    figures = [column for column in selection.columns if column not in (RANK, NAME, HARNESS, EFFORT)]
    return {
        "group": group.title,
        "rank": row.rank,
        "rank_best": best,
        "rank_worst": worst,
        "model": entrant.model,
        "harness": entrant.harness,
        "harness_version": entrant.harness_version,
        "effort": entrant.effort,
        "owner": row.owner_name or None,
        **{UNITS.get(column.key, column.key): _tidy(column.value(row)) for column in figures},
        "sd": _tidy(standing.standard_deviation),
        "interval_low": _tidy(low),
        "interval_high": _tidy(high),
        **{
            f"{column.key}_{end}": _tidy(value)
            for column in figures
            if column.is_metric and selection.table.board.benchmark.metrics[0].ratio
            for end, value in zip(("low", "high"), column.interval(row) or (None, None), strict=True)
        },
        "cost_is_estimate": standing.cost_is_estimate,
        "rounds": standing.rounds or None,
        "rounds_scored": standing.rounds_scored or None,
        "tasks_run": standing.tasks_run,
        "origin": Origin(standing.origin).label,
        "condition": standing.condition,
        "rules_version": standing.rules_version,
        "judge": standing.judge,
        "front_end_only": standing.front_end_only,
        "private": not standing.is_public,
        "held": standing.is_held,
        "labels": "; ".join(standing.labels),
        "note": standing.note,
    }


def _tidy(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def _records(selection: Selection) -> list[dict[str, Any]]:
    return [_record(row, group, selection) for group in selection.groups for row in group.rows]


def as_json(selection: Selection) -> str:
    board = selection.table.board
    about = {"format_version": FORMAT_VERSION, "benchmark": board.benchmark_key, "board": board.slug}
    return json.dumps(about | {"credit": board.benchmark.credit, "rows": _records(selection)}, ensure_ascii=False)


def as_csv(selection: Selection) -> str:
    records = _records(selection)
    # Excel reads a file without a byte order mark in a legacy encoding.
    file = io.StringIO()
    file.write("\N{BYTE ORDER MARK}")
    writer = csv.writer(file)
    writer.writerow(records[0] if records else ["group", "rank", "model"])
    writer.writerows(
        [as_text_cell(value) if isinstance(value, str) else value for value in record.values()] for record in records
    )
    return file.getvalue()


def _printed(column: Column, row: Row, group: Group) -> str:
    """A cell for people to read, with the caveats that the page shows beside it."""
    standing, text = row.standing, column.text(row)
    if column is RANK and row.rank_range:
        return f"{text} ({row.rank_range[0]}–{row.rank_range[1]})"
    if column is NAME:
        caveats = [
            row.owner_name and f"by {row.owner_name}",
            "" if standing.is_public else "private",
            "unfinished" if standing.is_held else "",
            f"{standing.tasks_run} of {standing.tasks_total} tasks" if standing.lacks_tasks else "",
            *standing.labels,
        ]
        return f"{text} ({', '.join(filter(None, caveats))})" if any(caveats) else text
    if column.kind == "score" and standing.standard_deviation is not None:
        return f"{text} ± {formatting.figure(standing.standard_deviation, group.benchmark.metrics[0].format_spec)}"
    if column.key == "cost" and text and standing.cost_is_estimate:
        return f"≈{text}"
    return text or "–"


def _headers(selection: Selection) -> list[str]:
    return [column.full_label for column in selection.columns]


def as_markdown(selection: Selection) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    rule = line(["---" if column.kind == "text" else "--:" for column in selection.columns])
    lines = []
    for group in selection.groups:
        lines += [f"**{escape(group.title)}.** {escape(group.explanation)}.", "", line(_headers(selection)), rule]
        lines += [line([_printed(column, row, group) for column in selection.columns]) for row in group.rows]
        lines.append("")
    return "\n".join(lines)


def as_latex(selection: Selection) -> str:
    def escape(text: str) -> str:
        return " ".join(text.split()).translate(LATEX_ESCAPES)

    def line(cells: list[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    columns = selection.columns
    alignment = "".join("l" if column.kind == "text" else "r" for column in columns)
    lines = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines.append(line(_headers(selection)))
    for group in selection.groups:
        caption = escape(f"{group.title}. {group.explanation}.")
        lines += [r"\midrule", rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{caption}}}}} \\"]
        lines += [line([_printed(column, row, group) for column in columns]) for row in group.rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


class Export(NamedTuple):
    label: str
    content_type: str
    write: Callable[[Selection], str]


EXPORTS = {
    "csv": Export("CSV", "text/csv", as_csv),
    "json": Export("JSON", "application/json", as_json),
    "md": Export("Markdown", "text/markdown", as_markdown),
    "tex": Export("LaTeX", "application/x-tex", as_latex),
}
