from collections.abc import Iterator

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.http import require_safe

from benchmark.live import live_sites
from benchmark.models import Evaluation, Submission
from benchmark.registry import BENCHMARKS
from leaderboard.boards import Board
from leaderboard.images import image_response
from leaderboard.models import Cohort
from leaderboard.ranking import cohort_title
from leaderboard.registry import RESULT_PAGES
from leaderboard.result_pages import ResultPages, may_see_items
from leaderboard.visibility import visible_evaluations, visible_runs
from replays.links import Link
from replays.models import JUDGE_EPISODES, Trajectory


@require_safe
def run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(visible_runs(request.user), pk=pk)
    submission, suite = run.submission, run.task.suite
    benchmark = BENCHMARKS[suite.benchmark]
    evaluations = list(run.evaluations.defer("item_scores").order_by("-pk"))
    chosen = [evaluation for evaluation in evaluations if str(evaluation.pk) == request.GET.get("evaluation")]
    # Links from a row name its rules and judge, so that the page shows the figure that was clicked.
    scoring = request.GET.get("version"), request.GET.get("judge", "")
    chosen += [evaluation for evaluation in evaluations if (evaluation.rules_version, evaluation.judge) == scoring]
    if episode := request.GET.get("episode", "").encode():
        chosen += [evaluation for evaluation in evaluations if episode in evaluation.read_report()]
    evaluation = next(iter(chosen + evaluations), None)
    context = {
        "run": run,
        "entrant": submission.entrant,
        "board": Board(suite.benchmark, suite),
        "condition": benchmark.conditions.get(run.condition, run.condition),
        "evaluation": evaluation,
        "app_url": next(reversed(live_sites(run).values()), None),
        "pages": RESULT_PAGES.get(suite.benchmark),
        "other_evaluations": [other for other in evaluations if other != evaluation],
        "is_managed": Submission.objects.managed_by(request.user).filter(pk=submission.pk).exists(),
        "trajectory": Trajectory.objects.visible_to(request.user).filter(pk=run.trajectory_id or 0).first(),
    }
    if evaluation:
        cohort = Cohort(submission.origin, evaluation.rules_version, evaluation.judge, run.front_end_only)
        context["title"] = cohort_title(benchmark, cohort)
        context["figures"] = [(metric, evaluation.metrics.get(metric.key)) for metric in benchmark.metrics]
        if pages := RESULT_PAGES.get(suite.benchmark):
            part = pages.run(request, evaluation, may_see_items(request.user, suite))
            context |= {"part": part.template, **part.context}
    return render(request, "leaderboard/run.html", context)


@require_safe
def cover(request: HttpRequest, pk: int) -> HttpResponseBase:
    """A thumbnail that stands for the run. Lists ask for it without knowing whether there is one."""
    run = get_object_or_404(visible_runs(request.user), pk=pk)
    evaluation = run.evaluations.defer("item_scores").order_by("pk").last()
    pages = RESULT_PAGES.get(run.task.suite.benchmark)
    if evaluation and pages and (name := next(iter(pages.images(evaluation, show_items=False)), None)):
        return image_response(f"{evaluation.evidence}/{name}", thumbnail=True)
    return redirect(static("img/leaderboard/blank.svg"))


@require_safe
def image(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    evaluation, pages, show_items = _open_evaluation(request, pk)
    if name not in pages.images(evaluation, show_items):
        raise Http404("No such image")
    return image_response(f"{evaluation.evidence}/{name}", thumbnail="thumbnail" in request.GET)


@require_safe
def extra(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    evaluation, pages, show_items = _open_evaluation(request, pk)
    return pages.extra(request, evaluation, name, show_items)


def _open_evaluation(request: HttpRequest, pk: int) -> tuple[Evaluation, ResultPages, bool]:
    evaluation = get_object_or_404(
        visible_evaluations(request.user), pk=pk, run__task__suite__benchmark__in=RESULT_PAGES
    )
    suite = evaluation.run.task.suite
    return evaluation, RESULT_PAGES[suite.benchmark], may_see_items(request.user, suite)


def replay_links(request: HttpRequest, trajectory: Trajectory) -> Iterator[Link]:
    """The way back from a replay to the run that it made or judged, and from its steps to what they wrote."""
    run = visible_runs(request.user).filter(trajectory=trajectory).first()
    if run is None:
        yield from _episode_links(request, trajectory)
        return
    yield Link("Results of this run", reverse("leaderboard:run", args=[run.pk]))
    evaluation = run.evaluations.defer("item_scores").order_by("pk").last()
    pages = RESULT_PAGES.get(run.task.suite.benchmark)
    if evaluation and pages and may_see_items(request.user, run.task.suite):
        yield from pages.step_links(evaluation, trajectory)


def _episode_links(request: HttpRequest, trajectory: Trajectory) -> Iterator[Link]:
    if trajectory.collection != JUDGE_EPISODES:
        return
    evaluations = visible_evaluations(request.user).filter(run__episodes__trajectory=trajectory)
    for evaluation in evaluations.annotate(episode=F("run__episodes__key")).order_by("-pk"):
        suite = evaluation.run.task.suite
        pages = RESULT_PAGES.get(suite.benchmark) if may_see_items(request.user, suite) else None
        if pages and (link := pages.episode_link(evaluation, evaluation.episode)):
            yield link
            return
