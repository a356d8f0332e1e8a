import functools
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.contrib.messages import get_messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.utils.text import compress_string
from django.views.decorators.http import require_safe
from django_htmx.http import push_url

from benchmark.registry import BENCHMARKS
from leaderboard import uncertainty
from leaderboard.boards import Table, all_boards, load_table
from leaderboard.columns import NAME, RANK, Column, columns_of, harness_name
from leaderboard.comparison import Comparison
from leaderboard.exports import EXPORTS
from leaderboard.paging import Stretch
from leaderboard.ranking import Group, Row
from leaderboard.registry import RESULT_PAGES
from leaderboard.selection import Selection
from leaderboard.views.responses import precompressed

LEADERS = 5
UNRANKED = '<span class="unknown" role="img" aria-label="not ranked">–</span>'
RANK_RANGE = '<small title="With statistical ties, anywhere from {0} to {1}">{0}–{1}</small>'


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    tables = [load_table(board, request.user) for board in all_boards()]
    return render(request, "leaderboard/home.html", {"cards": [_card(table) for table in tables]})


def _card(table: Table) -> dict[str, Any]:
    groups = [group for group in table.groups if group.is_trusted and not group.is_quick]
    columns = columns_of(table)[2:4]
    sections = [
        {
            "title": group.title,
            "lines": [
                (row, [column.text(row) for column in columns]) for row in _with_own_rows(group.rows[:LEADERS], group)
            ],
            "tie": _top_two_tie(group),
        }
        for group in groups
    ]
    return {"table": table, "columns": columns, "groups": sections}


def _top_two_tie(group: Group) -> bool:
    if len(group.rows) < 2 or not all(row.rank for row in group.rows[:2]):
        return False
    first, second = (row.standing for row in group.rows[:2])
    difference = Comparison(first, second, group.benchmark.metrics[0], {}).difference
    return difference is not None and not difference.is_clear


def _with_own_rows(rows: Sequence[Row], group: Group) -> list[Row]:
    """An owner's private rows are never cut off."""
    return list(dict.fromkeys([*rows, *(row for row in group.rows if not row.standing.is_public)]))


def board_context(selection: Selection, view: str, **state: str) -> dict[str, Any]:
    """What the board's heading, tabs and filters need."""
    table = selection.table
    pages = RESULT_PAGES.get(table.board.benchmark_key)
    tabs = pages.board_tabs if pages and table.board.suite else ()
    return {
        "board": table.board,
        "table": table,
        "selection": selection,
        "view": view,
        "pages": pages,
        "more_tabs": [(name, label, reverse(f"leaderboard:{name}", args=[table.board.slug])) for name, label in tabs],
        "path": reverse(f"leaderboard:{view}", args=[table.board.slug]),
        "query": selection.query(),
        "conditions": [(key, name, selection.query(condition=key, **state)) for key, name in table.conditions.items()],
    }


def with_tidy_url(request: HttpRequest, response: HttpResponse, query: str) -> HttpResponse:
    """A form sends its empty fields too. Where htmx sets the address, it leaves them out."""
    return push_url(response, request.path + query.rstrip("?")) if "HX-Request" in request.headers else response


@require_safe
def board(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    page = request.GET.get("page", "")[:10]
    if request.user.is_anonymous and not get_messages(request):
        response = precompressed(request, _public_page(selection, page), "text/html; charset=utf-8")
    else:
        response = render(request, "leaderboard/board.html", _table_context(selection, page))
    return with_tidy_url(request, response, selection.query())


@functools.lru_cache(maxsize=512)
def _public_page(selection: Selection, page: str) -> bytes:
    """A selection holds its table, which is replaced when any score changes, so nothing stale is found here."""
    context = _table_context(selection, page) | {"user": AnonymousUser()}
    return compress_string(render_to_string("leaderboard/board.html", context).encode())


def _table_context(selection: Selection, page: str) -> dict[str, Any]:
    columns = selection.columns
    stretch = Stretch.asked(page, max((len(group.rows) for group in selection.groups), default=0))
    layout = tuple(column.key for column in columns)
    sections = []
    for group in selection.groups:
        rows = _with_own_rows(stretch.of(group.rows), group) if stretch.number == 1 else stretch.of(group.rows)
        if rows:
            markup = mark_safe("".join([_row_markup(row, group, columns, layout) for row in rows]))
            pager = stretch.links(len(group.rows), lambda number: selection.query(page=str(number)))
            sections.append({"group": group, "rows": markup, "pager": pager})
    context = {
        "headers": [_header(column, previous, selection) for previous, column in pairwise([RANK, *columns])],
        "headings": [(heading, len(list(under))) for heading, under in groupby(columns, lambda c: c.heading)],
        "width": len(columns) + 1,
        "sections": sections,
        "exports": EXPORTS,
    }
    return board_context(selection, "board") | context


def _header(column: Column, previous: Column, selection: Selection) -> dict[str, str]:
    order = "descending" if selection.descending else "ascending"
    return {
        "key": column.key,
        "label": column.label,
        "meaning": column.meaning,
        "classes": column.kind + " edge" * (column.heading != previous.heading),
        "order": order if column is selection.sort_column else "",
        "query": selection.query(sort=selection.next_sort(column)),
    }


def _row_markup(row: Row, group: Group, columns: list[Column], layout: tuple[str, ...]) -> str:
    """The rank moves with every other row's score, so it is drawn apart from the cells that are kept."""
    standing = row.standing
    key = (layout, standing.tasks_total, row.rank_among_published, *(s.revision for s in row.conditions.values()))
    if key not in standing.markup:
        cells = [
            {
                "column": column,
                "text": column.text(row),
                "interval": column.interval_text(row),
                "standing": row.conditions.get(column.condition),
                "starts_heading": column.heading != previous.heading,
            }
            for previous, column in pairwise(columns)
            if column is not NAME
        ]
        context = {
            "row": row,
            "standing": standing,
            "entrant": row.entrant,
            "cells": cells,
            "harness": harness_name(row) or "",
            "spec": group.benchmark.metrics[0].format_spec,
        }
        standing.markup[key] = " ".join(render_to_string("leaderboard/row.html", context).split())
    rank = str(row.rank) if row.rank else UNRANKED
    if row.rank_range:
        rank += RANK_RANGE.format(*row.rank_range)
    return (
        f'<tr class="{"" if standing.is_public else "private"}"><td class="rank">{rank}</td>{standing.markup[key]}</tr>'
    )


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
