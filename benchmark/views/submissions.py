"""A submission's status page, and what its owner can do there."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from benchmark import submissions
from benchmark.budgets import request_judging
from benchmark.faults import BadInput
from benchmark.forms import JudgeForm
from benchmark.jobs.status import own_submissions, state_of, status_of
from benchmark.models import Budget, Flag, Run, Submission, Upload, is_approved
from benchmark.registry import BENCHMARKS
from benchmark.storage import open_in_place
from benchmark.views.accounts import account_of
from benchmark.views.judging import figures, judge_choices

PAGE_SIZE = 50
# A larger submission shows the logs of its unscored runs alone.
MOST_JOURNALS = 30


def _managed(request: HttpRequest, pk: int) -> Submission:
    return get_object_or_404(Submission.objects.managed_by(request.user), pk=pk)


@login_required
@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    user = account_of(request)
    page = Paginator(own_submissions(user), PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, object] = {
        "page": page,
        "rows": [(row, state_of(row)) for row in page],
        "uploads": Upload.objects.filter(owner=user).defer("findings").order_by("-pk"),
    }
    if user.is_staff:
        waiting = User.objects.filter(submission__runs__status=Run.Status.HELD, approval=None, is_staff=False)
        unpaid = Submission.objects.filter(Q(judge="") | Q(budget__is_exhausted=True), runs__status=Run.Status.HELD)
        unpaid = unpaid.exclude(mode="").exclude(owner__in=waiting.values("pk"))
        context["unpaid"] = unpaid.distinct().select_related("entrant", "owner").order_by("pk")
        context["waiting"] = waiting.annotate(held=Count("submission__runs")).order_by("pk")
        context["open_flags"] = Flag.objects.filter(reviewed=False).count()
    return render(request, "benchmark/submissions.html", context)


@require_safe
@never_cache
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    visible = Submission.objects.visible_to(request.user).select_related("entrant", "suite", "owner")
    submission = get_object_or_404(visible, pk=pk)
    status, benchmark = status_of(submission), BENCHMARKS[submission.suite.benchmark]
    budget = Budget.objects.filter(submission=submission).first()
    related = visible.filter(Q(came_with=submission) | Q(self_reported=submission))
    context = {
        "submission": submission,
        "status": status,
        "metrics": benchmark.metrics,
        "rows": [(row, figures(benchmark, row.evaluation.metrics if row.evaluation else {})) for row in status.runs],
        "totals": [(total, figures(benchmark, total.metrics)) for total in status.totals],
        "journals": [
            row.run
            for row in status.runs
            if row.run.journal and (len(status.runs) <= MOST_JOURNALS or row.run.status != Run.Status.SCORED)
        ][:MOST_JOURNALS],
        "is_approved": is_approved(submission.owner),
        "related": related.first(),
        "budget": budget,
        "choices": judge_choices(benchmark, submission.workloads, submission.mode, budget),
        "has_conditions": len({row.run.condition for row in status.runs}) > 1,
        "can_manage": Submission.objects.managed_by(request.user).filter(pk=pk).exists(),
        "flags": Flag.objects.filter(run__submission=submission).select_related("run__task")
        if request.user.is_staff
        else [],
    }
    is_poll = "X-Status-Only" in request.headers
    return render(request, "benchmark/status.html" if is_poll else "benchmark/submission.html", context)


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    submission = _managed(request, pk)
    try:
        messages.success(request, _perform(action, submission, request))
    except BadInput as error:
        messages.error(request, str(error))
    return redirect(submission)


def _perform(action: str, submission: Submission, request: HttpRequest) -> str:
    user = account_of(request)
    match action:
        case "publish":
            submissions.set_public(submission, True)
            return "Published. Everyone can now see its scores, evidence and replays."
        case "withdraw":
            submissions.set_public(submission, False)
            return "Withdrawn. Only you and staff can see it."
        case "cancel":
            count = submissions.cancel(submission)
            return f"Cancelled {count} run{pluralize(count)}."
        case "retry":
            count = submissions.retry(submission, user)
            return f"{count} run{pluralize(count)} will be tried again."
        case "judge":
            mode, cap_usd = JudgeForm(request.POST).asked()
            request_judging(submission, mode, cap_usd, user)
            return "It waits for staff to give it a budget." if cap_usd is None else f"Judging, within ${cap_usd:,.2f}."
    raise Http404


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _managed(request, pk)
    if request.method == "GET":
        return render(request, "benchmark/delete.html", {"submission": submission})
    submissions.delete(submission)
    messages.success(request, f"{submission.name} is deleted, with its files and replays.")
    return redirect("benchmark:submissions")


@require_safe
@never_cache
def archive(request: HttpRequest, pk: int) -> FileResponse:
    """Never public: the logs in it are as they came, keys and all."""
    submission = _managed(request, pk)
    if not submission.archive:
        raise Http404
    file = open_in_place(str(submission.archive))
    return FileResponse(file, as_attachment=True, filename=submission.name, content_type="application/zip")
