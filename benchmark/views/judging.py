"""Choosing what a judge does, opening its episodes, and asking it more."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from benchmark import inquiries
from benchmark.budgets import estimates, judge_problem, suggested_cap
from benchmark.episodes import replay_of
from benchmark.faults import BadInput
from benchmark.judging import FULL
from benchmark.models import Budget, Episode, Run, Submission
from benchmark.plugin import Benchmark


def figures(benchmark: Benchmark, values: Mapping[str, float]) -> list[str]:
    return [format(values[m.key], m.format_spec) if m.key in values else "–" for m in benchmark.metrics]


def judge_choices(
    benchmark: Benchmark, workloads: dict[str, list[int]], mode: str, budget: Budget | None
) -> dict[str, Any] | None:
    """For judge_fields.html. None where no model judges."""
    if not (expected := estimates(benchmark, workloads)):
        return None
    caps = {estimate.mode: suggested_cap(estimate, budget.spent_usd if budget else 0) for estimate in expected}
    mode = mode if mode in caps else FULL
    return {
        "model": settings.JUDGE.model,
        "problem": judge_problem(),
        "estimates": [(estimate, caps[estimate.mode]) for estimate in expected],
        "mode": mode,
        "cap": caps[mode],
    }


@require_safe
@never_cache
def episode(request: HttpRequest, pk: int, key: str) -> HttpResponse:
    episodes = Episode.objects.filter(run__submission__in=Submission.objects.visible_to(request.user))
    if not request.user.is_staff:
        episodes = episodes.filter(run__submission__suite__hide_items=False)
    return redirect(replay_of(get_object_or_404(episodes, run=pk, key=key)))


@require_POST
def inquire(request: HttpRequest, pk: int, group: str, item: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    if not inquiries.may_inquire(request.user, run):
        raise Http404
    try:
        inquiries.inquire(run, group, item)
    except BadInput as error:
        messages.error(request, str(error))
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else run.submission)
