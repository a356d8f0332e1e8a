from itertools import groupby, pairwise
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe
from django_htmx.http import push_url

from benchmark.models import Origin
from benchmark.registry import BENCHMARKS
from leaderboard import uncertainty
from leaderboard.boards import Table, all_boards, load_table
from leaderboard.columns import HARNESS, NAME, RANK, Column, columns_of
from leaderboard.comparison import Comparison
from leaderboard.exports import EXPORTS
from leaderboard.ranking import Group, Row
from leaderboard.registry import RESULT_PAGES
from leaderboard.selection import Selection

LEADERS = 5
FIRST_ROWS = 50


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    tables = [load_table(board, request.user) for board in all_boards()]
    return render(request, "leaderboard/home.html", {"cards": [_card(table) for table in tables]})


def _card(table: Table) -> dict[str, Any]:
    groups = [group for group in table.groups if not group.is_outdated and group.cohort.origin != Origin.SELF_REPORTED]
    columns = columns_of(table)[2:4]
    sections = [
        {
            "title": group.title,
            "lines": [(row, [column.text(row) for column in columns]) for row in _first_rows(group, LEADERS)],
            "tie": _top_two_tie(group),
        }
        for group in groups
    ]
    row_count = sum(len(group.rows) for group in table.groups)
    return {"table": table, "columns": columns, "groups": sections, "row_count": row_count}


def _top_two_tie(group: Group) -> bool:
    if len(group.rows) < 2 or not all(row.rank for row in group.rows[:2]):
        return False
    first, second = (row.standing for row in group.rows[:2])
    difference = Comparison(first, second, group.benchmark.metrics[0], {}).difference
    return difference is not None and not difference.is_clear


def _first_rows(group: Group, count: int | None) -> list[Row]:
    """An owner's private rows are never cut off."""
    return [row for place, row in enumerate(group.rows) if count is None or place < count or not row.standing.is_public]


def _top_of_scale(table: Table) -> float:
    ends = [(row.standing.interval or [row.score or 0])[-1] for group in table.groups for row in group.rows]
    return max(ends, default=0) or 1


def render_board_page(
    request: HttpRequest, selection: Selection, template: str, context: dict[str, Any], **state: str
) -> HttpResponse:
    """A page under the board's heading, tabs and filters."""
    table = selection.table
    shared = {
        "board": table.board,
        "table": table,
        "selection": selection,
        "query": selection.query(),
        "conditions": [
            (key, label, selection.query(condition=key, **state)) for key, label in table.conditions.items()
        ],
    }
    response = render(request, template, shared | context)
    if request.headers.get("HX-Request"):
        push_url(response, request.path + selection.query(**state).rstrip("?"))
    return response


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    everything = "1" if request.GET.get("all") else ""
    columns = selection.columns
    headers = [_header(column, previous, selection, everything) for previous, column in pairwise([RANK, *columns])]
    layout = tuple(column.key for column in columns)
    sections = []
    for group in selection.groups:
        rows = _first_rows(group, None if everything else FIRST_ROWS)
        markup = mark_safe("".join([_row_markup(row, group, columns, layout) for row in rows]))
        sections.append({"group": group, "rows": markup, "is_cut": len(rows) < len(group.rows)})
    context = {
        "headers": headers,
        "headings": [(heading, len(list(under))) for heading, under in groupby(columns, lambda c: c.heading)],
        "sections": sections,
        "row_count": len(selection.rows),
        "all_rows_query": selection.query(all="1"),
        "top": _top_of_scale(selection.table),
        "has_notes": any(row.standing.note for group in selection.table.groups for row in group.rows),
        "has_task_scores": any(row.standing.task_means for group in selection.table.groups for row in group.rows),
        "exports": EXPORTS,
    }
    return render_board_page(request, selection, "leaderboard/board.html", context, all=everything)


def _header(column: Column, previous: Column, selection: Selection, everything: str) -> dict[str, str]:
    order = "descending" if selection.descending else "ascending"
    return {
        "key": column.key,
        "label": column.label,
        "meaning": column.meaning,
        "classes": column.kind + " edge" * (column.heading != previous.heading),
        "order": order if column is selection.sort_column else "",
        "query": selection.query(sort=selection.next_sort(column), all=everything),
    }


def _row_markup(row: Row, group: Group, columns: list[Column], layout: tuple[str, ...]) -> str:
    if layout not in row.rendered:
        cells = [
            {"column": column, "text": column.text(row), "starts_heading": column.heading != previous.heading}
            for previous, column in pairwise(columns)
            if column not in (RANK, NAME)
        ]
        context = {
            "row": row,
            "standing": row.standing,
            "entrant": row.standing.entrant,
            "cells": cells,
            "harness": HARNESS.text(row),
            "spec": group.benchmark.metrics[0].format_spec,
        }
        row.rendered[layout] = " ".join(render_to_string("leaderboard/row.html", context).split())
    return row.rendered[layout]


@require_safe
def export(request: HttpRequest, slug: str, extension: str) -> HttpResponse:
    if extension not in EXPORTS:
        raise Http404("No such format")
    selection = Selection.from_request(request, slug)
    _label, content_type, write = EXPORTS[extension]
    disposition = content_disposition_header(True, f"{slug}-{selection.table.condition}.{extension}")
    return HttpResponse(
        write(selection), f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition}
    )


@require_safe
def methods(request: HttpRequest) -> HttpResponse:
    benchmarks = [(benchmark, RESULT_PAGES.get(key)) for key, benchmark in BENCHMARKS.items()]
    return render(request, "leaderboard/methods.html", {"benchmarks": benchmarks, "resamples": uncertainty.RESAMPLES})
