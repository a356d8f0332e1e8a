"""Uploading a zip, and confirming what was found in it."""

import errno
from dataclasses import asdict

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect, requires_csrf_token
from django.views.decorators.http import require_http_methods, require_POST

from benchmark.faults import BadInput
from benchmark.forms import EntrantForm
from benchmark.intake import uploads
from benchmark.intake.checks import Findings
from benchmark.models import Entrant, Queue, Suite, Upload, Worker, is_approved
from benchmark.quota import OverQuota, runs_left
from benchmark.registry import BENCHMARKS
from benchmark.views.accounts import account_of
from benchmark.views.judging import figures, judge_choices


# The CSRF check reads the whole body, so it comes after the checks that need none of it: see `_receive`.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def submit(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _form(request, [], 200)
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    try:
        uploads.check_upload_rate(account_of(request))
        return _receive(request)
    except uploads.Refused as error:
        return _form(request, error.problems, 400)
    except OverQuota as error:
        return _form(request, [str(error)], 429)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        return _form(request, [uploads.NO_SPACE], 507)


@csrf_protect
def _receive(request: HttpRequest) -> HttpResponse:
    if "archive" not in request.FILES:
        return _form(request, ["No whole file arrived. Choose a zip and try again."], 400)
    upload = uploads.receive(account_of(request), request.FILES["archive"])  # type: ignore[arg-type]
    return JsonResponse({"next": upload.get_absolute_url()}) if _is_scripted(request) else redirect(upload)


def _is_scripted(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


@requires_csrf_token
def _plain_form(request: HttpRequest, problems: list[str], status: int) -> HttpResponse:
    scored_here = [benchmark for benchmark in BENCHMARKS.values() if benchmark.layout]
    context = {
        "problems": problems,
        "limits": settings.LIMITS,
        "benchmarks": scored_here,
        "suites": Suite.objects.filter(benchmark__in=[benchmark.key for benchmark in scored_here]).order_by("is_demo"),
        "has_demo": Suite.objects.filter(is_demo=True).exists(),
    }
    if request.user.is_authenticated:
        context |= {"is_approved": is_approved(account_of(request)), "runs_left": runs_left(account_of(request))}
    return render(request, "benchmark/submit.html", context, status=status)


def _form(request: HttpRequest, problems: list[str], status: int) -> HttpResponse:
    if problems and _is_scripted(request):
        return JsonResponse({"problems": problems}, status=status)
    return _plain_form(request, problems, status)


@login_required
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    owner = account_of(request)
    if not (draft := Upload.objects.filter(pk=pk, owner=owner).first()):
        messages.info(request, "That upload has been submitted or discarded. One left unconfirmed lasts a day.")
        return redirect("benchmark:submissions")
    findings = Findings.decode(draft.findings)
    form = EntrantForm(request.POST or None, initial=asdict(findings.entrant))
    if form.is_valid():
        try:
            return redirect(uploads.confirm(draft, form.entrant(), request.POST.get("mode", "")))
        except BadInput as error:
            form.add_error(None, str(error))
    suite = get_object_or_404(Suite, slug=findings.suite)
    benchmark = BENCHMARKS[suite.benchmark]
    context = {
        "upload": draft,
        "findings": findings,
        "form": form,
        "suite": suite,
        "benchmark": benchmark,
        "tasks_found": len({run.task for run in findings.runs}),
        "logs_found": sum(bool(run.log_file) for run in findings.runs),
        "entrants": Entrant.objects.filter(owner=owner, submissions__suite=suite).distinct().order_by("-pk")[:8],
        "is_approved": is_approved(owner),
        "lacks_engine": any(run.needs_engine for run in findings.runs) and not Worker.live_slots()[Queue.DOCKER],
        "reports": [(report, figures(benchmark, report.metrics)) for report in findings.self_reported],
        "choices": judge_choices(benchmark, findings.workloads, request.POST.get("mode", ""), None),
    }
    return render(request, "benchmark/upload.html", context)


@login_required
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    uploads.discard(get_object_or_404(Upload, pk=pk, owner=account_of(request)))
    return redirect("benchmark:submit")
