import functools
import statistics
from typing import Any

from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from benchmark.models import Entrant, Origin, Submission, Task
from leaderboard.boards import Table, all_boards, board_of, load_table
from leaderboard.models import Standing, TaskStanding
from leaderboard.published_logs import log_sets
from leaderboard.ranking import Group, cohort_title
from leaderboard.registry import RESULT_PAGES


@require_safe
def entrant(request: HttpRequest, pk: int) -> HttpResponse:
    entrant = get_object_or_404(Entrant.objects.select_related("owner"), pk=pk)
    task_standings = Prefetch("tasks", TaskStanding.objects.defer("item_scores").order_by("pk"))
    standings = list(Standing.objects.visible_to(request.user).filter(entrant=entrant).prefetch_related(task_standings))
    if not standings and not Submission.objects.visible_to(request.user).filter(entrant=entrant).exists():
        raise Http404("No such entrant")

    boards = all_boards()
    table_of = functools.cache(lambda board, condition: load_table(board, request.user, condition))
    suites = {board_of(standing, boards).suite for standing in standings} - {None}
    tasks = {(task.suite_id, task.name): task for task in Task.objects.filter(suite__in=suites).defer("items")}
    sections = [
        _section(standing, table_of(board_of(standing, boards), standing.condition), tasks) for standing in standings
    ]
    sections.sort(key=lambda section: (boards.index(section["board"]), section["order"]))
    submissions = Submission.objects.managed_by(request.user).filter(entrant=entrant).order_by("-pk")
    context = {"entrant": entrant, "sections": sections, "submissions": submissions}
    if any(standing.suite_id is None for standing in standings):
        context["log_sets"] = log_sets(entrant)
    return render(request, "leaderboard/entrant.html", context)


def _section(standing: Standing, table: Table, tasks: dict[tuple[int, str], Task]) -> dict[str, Any]:
    board, benchmark = table.board, table.board.benchmark
    found = [(group, row) for group in table.groups for row in group.rows if row.standing == standing]
    # Staff can open other people's private rows, which are on no board of theirs.
    group, row = found[0] if found else (Group(benchmark, standing.cohort, []), None)
    results = list(standing.tasks.all())
    lines = [
        {
            "result": result,
            "task": tasks.get((board.suite.pk, result.task)) if board.suite else None,
            "figures": [(metric, result.metrics.get(metric.key)) for metric in benchmark.metrics],
        }
        for result in results
    ]
    conditions = [*benchmark.conditions, standing.condition]
    return {
        "standing": row.standing if row else standing,
        "row": row,
        "group": group,
        "board": board,
        "pages": RESULT_PAGES.get(board.benchmark_key),
        "order": (conditions.index(standing.condition), group.order, not standing.is_public),
        "title": cohort_title(benchmark, standing.cohort),
        "condition": benchmark.conditions.get(standing.condition, standing.condition),
        "ranked_count": sum(other.rank is not None for other in group.rows),
        "spec": benchmark.metrics[0].format_spec,
        "figures": [(metric, standing.metrics.get(metric.key)) for metric in benchmark.metrics],
        "lines": lines,
        "has_covers": standing.origin == Origin.SCORED_HERE,
        "round_numbers": range(1, len(results[0].attempts) + 1) if results else (),
        "mean_of_rounds": statistics.fmean(standing.round_scores) if standing.round_scores else None,
        "deviation_of_rounds": statistics.stdev(standing.round_scores) if len(standing.round_scores) > 1 else None,
    }
