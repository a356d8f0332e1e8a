from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join
from django.views.decorators.http import require_safe

from benchmark.models import Evaluation, Task
from leaderboard.boards import Board, Table
from leaderboard.columns import full_name
from leaderboard.comparison import Comparison, Gap
from leaderboard.models import Standing
from leaderboard.ranking import Row, cohort_title
from leaderboard.registry import RESULT_PAGES
from leaderboard.result_pages import ResultPages, may_see_items
from leaderboard.selection import Selection
from leaderboard.views.boards import board_context
from leaderboard.visibility import visible_evaluations

LARGEST_GROUPS = 8


@require_safe
def compare(request: HttpRequest, slug: str) -> HttpResponse:
    selection = Selection.from_request(request, slug)
    table, board = selection.table, selection.table.board
    standings = {str(row.standing.pk): row.standing for row in table.rows}
    asked = request.GET.getlist("row")
    if not standings.keys() >= set(asked):
        raise Http404("No such row on this board")
    if len(standings) < 2:
        return render(request, "leaderboard/compare.html", board_context(selection, "compare"))

    # What is not asked for is filled in with the leaders, from the first row's own group if it has any.
    lead = asked[0] if asked else min(standings, key=lambda key: not standings[key].metrics)
    cohort = standings[lead].cohort
    others = sorted(standings, key=lambda key: (not standings[key].metrics, standings[key].cohort != cohort))
    first, second = (standings[key] for key in list(dict.fromkeys([*asked, *others]))[:2])
    tasks = {task.name: task for task in Task.objects.filter(suite=board.suite)}
    comparison = Comparison(first, second, board.benchmark.metrics[0], tasks)
    second_metric = next(iter(board.benchmark.metrics[1:]), None)
    widest = max((abs(gap.difference) for gap in comparison.by_task), default=0)
    context = {
        "comparison": comparison,
        "pair": list(zip("AB", (first, second), comparison.names, strict=True)),
        "pair_query": f"?condition={table.condition}&row={first.pk}&row={second.pk}",
        "pickers": [("A", _options(table, first)), ("B", _options(table, second))],
        "cohorts": [cohort_title(board.benchmark, standing.cohort) for standing in (first, second)],
        "too_many": len(set(asked)) > 2,
        "spec": comparison.metric.format_spec,
        "figures": [(m, first.metrics.get(m.key), second.metrics.get(m.key)) for m in board.benchmark.metrics],
        "second_metric": second_metric,
        "second_difference": second_metric and comparison.difference_in(second_metric),
        "tasks": [
            (gap, tasks.get(gap.part), second_metric and comparison.task_gap(second_metric, gap.part))
            for gap in comparison.by_task
        ],
        "widest": widest or 1,
        "interval_reach": max(map(abs, comparison.difference or [0])) * 1.15 or 1,
    }
    if pages := RESULT_PAGES.get(board.benchmark_key):
        groups = [gap for gap in comparison.by_group[:LARGEST_GROUPS] if gap.share] or comparison.by_group[:1]
        context |= {"groups": [_named(gap, tasks, pages) for gap in groups]}
        context |= _evidence(request, board, comparison, pages)
    return render(request, "leaderboard/compare.html", board_context(selection, "compare") | context)


def _options(table: Table, chosen: Standing) -> str:
    def option(row: Row) -> tuple[int, str, str]:
        return row.standing.pk, " selected" if row.standing.pk == chosen.pk else "", full_name(row)

    groups = (
        (group.title, format_html_join("", '<option value="{}"{}>{}</option>', map(option, group.rows)))
        for group in table.groups
    )
    return format_html_join("", '<optgroup label="{}">{}</optgroup>', groups)


def _named(gap: Gap[tuple[str, str]], tasks: dict[str, Task], pages: ResultPages) -> dict[str, Any]:
    task, group = gap.part
    return {"gap": gap, "task": tasks[task], "group": group, "title": pages.group_title(group)}


def _evidence(request: HttpRequest, board: Board, comparison: Comparison, pages: ResultPages) -> dict[str, Any]:
    """Both rows' work on the part that is asked for, or else on the part that makes the most difference."""
    parts = [gap.part for gap in comparison.by_group]
    parts = [part for part in parts if all(results[part[0]].scored_runs for results in comparison.results)]
    if not parts or not board.suite:
        return {}
    asked_task, asked_group = request.GET.get("task"), request.GET.get("group")
    task, group = min(parts, key=lambda part: (part[0] != asked_task, part[1] != asked_group))
    evaluations: list[Evaluation] = []
    for standing, results in zip((comparison.first, comparison.second), comparison.results, strict=True):
        scorings = visible_evaluations(request.user).filter(run=results[task].scored_runs[0])
        if standing.suite_id:
            scorings = scorings.filter(rules_version=standing.rules_version, judge=standing.judge)
        evaluations += scorings.order_by("-pk")[:1]
    if len(evaluations) < 2:
        return {}
    part = pages.side_by_side(evaluations, group, may_see_items(request.user, board.suite))
    offered = {name for name, _group in parts}
    groups = dict.fromkeys(name for name, _id, _kind in comparison.tasks[task].items)
    return {
        "part": part.template,
        "shown_task": comparison.tasks[task],
        "shown_group": group,
        "task_choices": [choice for name, choice in comparison.tasks.items() if name in offered],
        "group_choices": [(name, pages.group_title(name)) for name in groups],
        "runs": list(zip(comparison.names, evaluations, strict=True)),
        **part.context,
    }
