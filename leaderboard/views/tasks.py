from typing import Any

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from benchmark.models import Task
from benchmark.registry import BENCHMARKS
from leaderboard.boards import Board, load_table
from leaderboard.images import image_response
from leaderboard.models import Standing, TaskStanding
from leaderboard.paging import Stretch
from leaderboard.ranking import Group
from leaderboard.registry import RESULT_PAGES
from leaderboard.result_pages import ItemRecord, ItemRecords, may_see_items
from leaderboard.selection import Selection
from leaderboard.views.boards import board_context


@require_safe
def task_list(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    board = selection.table.board
    tasks = Task.objects.filter(suite=board.suite)
    cards = [{"task": task, "cover": min(task.images, default=None), "groups": _group_count(task)} for task in tasks]
    context = {"cards": cards, "has_covers": any(card["cover"] for card in cards)}
    return render(request, "leaderboard/tasks.html", board_context(selection, "tasks") | context)


def _group_count(task: Task) -> int:
    return len({group for group, _id, _kind in task.items})


@require_safe
def task(request: HttpRequest, pk: int) -> HttpResponse:
    task = get_object_or_404(Task.objects.select_related("suite"), pk=pk, suite__benchmark__in=BENCHMARKS)
    board = Board(task.suite.benchmark, task.suite)
    table = load_table(board, request.user, request.GET.get("condition", ""))
    standings = board.standings().filter(condition=table.condition)
    # Only those that belong to a row of the visitor's table are used.
    results = {r.standing_id: r for r in TaskStanding.objects.filter(standing__in=standings, task=task.name)}
    ranked = [(group, _best_first(group, results)) for group in table.groups]
    stretch = Stretch.asked(request.GET.get("rows", ""), max((len(lines) for _group, lines in ranked), default=0))
    sections = [
        {
            "group": group,
            "lines": [_line(standing, result, group) for standing, result in stretch.of(lines)],
            "pager": stretch.links(len(lines), lambda number: f"?condition={table.condition}&rows={number}#entrants"),
        }
        for group, lines in ranked
    ]
    context = {
        "task": task,
        "board": board,
        "table": table,
        "sections": [section for section in sections if section["lines"]],
    }
    if pages := RESULT_PAGES.get(board.benchmark_key):
        trusted = [group for group in table.groups if group.is_trusted]
        counted = [results[row.standing.pk] for g in trusted for row in g.rows if row.standing.pk in results]
        records = _item_records(task, counted)
        part = pages.task(request, task, table.condition, records, may_see_items(request.user, task.suite))
        context |= {"pages": pages, "part": part.template, **part.context}
    return render(request, "leaderboard/task.html", context)


def _best_first(group: Group, results: dict[int, TaskStanding]) -> list[tuple[Standing, TaskStanding]]:
    metric = group.benchmark.metrics[0]
    direction = -1 if metric.higher_is_better else 1
    pairs = [(row.standing, results.get(row.standing.pk)) for row in group.rows]
    tried = [(standing, result) for standing, result in pairs if result and any(result.attempts)]
    return sorted(tried, key=lambda pair: direction * pair[1].metrics.get(metric.key, direction * np.inf))


def _line(standing: Standing, result: TaskStanding, group: Group) -> dict[str, Any]:
    figures = [(result.metrics.get(metric.key), metric.format_spec) for metric in group.benchmark.metrics]
    return {"standing": standing, "attempts": result.attempts, "figures": figures}


def _item_records(task: Task, results: list[TaskStanding]) -> ItemRecords:
    known = [result for result in results if result.item_scores and len(result.item_means) == len(task.items)]
    if not known:
        return {}
    means = np.mean([result.item_means for result in known], axis=0).tolist()
    bests = np.max([result.item_bests for result in known], axis=0).tolist()
    return {
        (group, item_id): ItemRecord(mean, best)
        for (group, item_id, _kind), mean, best in zip(task.items, means, bests, strict=True)
    }


@require_safe
def image(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    images = get_object_or_404(Task.objects.only("images"), pk=pk).images
    if name not in images:
        raise Http404("No such image")
    return image_response(images[name], thumbnail="thumbnail" in request.GET)
