from dataclasses import asdict
from typing import Annotated, Any, Literal

from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Status, UploadedFile

from benchmark import submissions
from benchmark.api import schemas
from benchmark.api.auth import ANYONE, Token, UploaderToken
from benchmark.budgets import request_judging
from benchmark.faults import BadInput
from benchmark.forms import EntrantForm
from benchmark.intake import uploads
from benchmark.intake.checks import Findings
from benchmark.jobs.status import own_submissions, state_of
from benchmark.models import Submission, is_approved
from benchmark.quota import runs_left
from benchmark.views.accounts import account_of

router = Router(tags=["submissions"], auth=Token())
Offset = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int, Field(ge=1, le=200)]


@router.get("/me", response=schemas.Account)
def account(request: HttpRequest) -> dict[str, Any]:
    """Whose token this is, and what it may do."""
    user = account_of(request)
    return {
        "username": user.username,
        "approved": is_approved(user),
        "runs_left_today": runs_left(user),
        "max_zip_bytes": settings.LIMITS.zip_bytes,
        "upload_refusal": uploads.rate_refusal(user),
    }


@router.post(
    "/submissions",
    auth=UploaderToken(),
    response={201: schemas.SubmissionOut, frozenset({400, 429}): schemas.Problems},
)
def submit(request: HttpRequest, archive: File[UploadedFile], details: Form[schemas.NewSubmission]) -> Status[Any]:
    """Checks a zip and queues its runs. A refused zip leaves nothing behind."""
    upload = uploads.receive(account_of(request), archive)
    findings = Findings.decode(upload.findings)
    form = EntrantForm({name: getattr(details, name) or found for name, found in asdict(findings.entrant).items()})
    try:
        if not form.is_valid():
            raise BadInput(" ".join(f"The entrant's {name}: {errors[0]}" for name, errors in form.errors.items()))
        submission = uploads.confirm(upload, form.entrant(), details.mode, details.judge_budget)
    finally:
        uploads.discard(upload)
    if details.publish:
        try:
            submissions.set_public(submission, True)
        except BadInput as refusal:
            findings.warnings.append(str(refusal))
    return Status(201, schemas.describe(submission, request.user) | {"warnings": findings.warnings})


@router.get("/submissions", response=list[schemas.SubmissionSummary])
def list_submissions(request: HttpRequest, offset: Offset = 0, limit: Limit = 50) -> list[dict[str, Any]]:
    """Your own, newest first."""
    page = own_submissions(account_of(request))[offset : offset + limit]
    return [schemas.summarise(submission, state_of(submission)) for submission in page]


@router.get("/submissions/{int:id}", auth=ANYONE, response=schemas.SubmissionOut)
def status(request: HttpRequest, id: int) -> dict[str, Any]:
    return schemas.describe(get_object_or_404(Submission.objects.visible_to(request.user), pk=id), request.user)


@router.post("/submissions/{int:id}/judge", response=schemas.SubmissionOut)
def judge(request: HttpRequest, id: int, asked: Form[schemas.JudgeRequest]) -> dict[str, Any]:
    """Asks for judging in a mode. Staff start it, or raise its cap, by giving a budget."""
    submission = get_object_or_404(Submission.objects.managed_by(request.user), pk=id)
    request_judging(submission, asked.mode or submission.mode, asked.judge_budget, account_of(request))
    return schemas.describe(submission, request.user)


@router.post("/submissions/{int:id}/{action}", response=schemas.SubmissionOut)
def act(request: HttpRequest, id: int, action: Literal["publish", "withdraw", "cancel", "retry"]) -> dict[str, Any]:
    """Publishes, withdraws, cancels or retries."""
    submission = get_object_or_404(Submission.objects.managed_by(request.user), pk=id)
    match action:
        case "publish" | "withdraw":
            submissions.set_public(submission, action == "publish")
        case "cancel":
            submissions.cancel(submission)
        case "retry":
            submissions.retry(submission, account_of(request))
    return schemas.describe(submission, request.user)


@router.delete("/submissions/{int:id}", response={204: None})
def delete(request: HttpRequest, id: int) -> Status[None]:
    submissions.delete(get_object_or_404(Submission.objects.managed_by(request.user), pk=id))
    return Status(204, None)
