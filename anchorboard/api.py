"""The JSON API: the benchmark's routes, the boards, and one shape for every error."""

import errno
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from benchmark.api import runs, submissions
from benchmark.api.auth import ANYONE
from benchmark.faults import BadInput
from benchmark.intake.uploads import NO_SPACE, Refused
from benchmark.quota import OverQuota
from leaderboard.boards import all_boards
from leaderboard.exports import as_json
from leaderboard.selection import Selection

api = NinjaAPI(
    title="Anchorboard",
    version="1",
    urls_namespace="api",
    description="Published results need no token. Make one at /accounts/tokens/ to submit and to see your own.",
)
api.add_router("", submissions.router)
api.add_router("", runs.router)


class BoardSummary(Schema):
    slug: str
    name: str
    benchmark: str
    conditions: list[str]
    is_demo: bool


class BoardRow(Schema):
    """It also has the benchmark's metrics, each under its key, and the columns of the board's JSON export."""

    model_config = {"extra": "allow"}

    group: str
    rank: int | None
    model: str
    harness: str
    harness_version: str
    effort: str
    owner: str | None
    origin: str
    condition: str
    rounds: int | None
    rounds_scored: int | None
    private: bool


class BoardOut(Schema):
    format_version: int
    benchmark: str
    board: str
    credit: str
    rows: list[BoardRow]


@api.get("/boards", auth=ANYONE, response=list[BoardSummary], tags=["boards"])
def boards(request: HttpRequest) -> list[dict[str, Any]]:
    return [
        {
            "slug": board.slug,
            "name": board.name,
            "benchmark": board.benchmark_key,
            "conditions": list(board.benchmark.conditions),
            "is_demo": board.is_demo,
        }
        for board in all_boards()
    ]


@api.get("/boards/{slug}", auth=ANYONE, response=BoardOut, tags=["boards"])
def board(request: HttpRequest, slug: str, condition: str = "", q: str = "", sort: str = "") -> HttpResponse:
    """A leaderboard's rows. It takes the same query string as the board's page."""
    return HttpResponse(as_json(Selection.from_request(request, slug)), "application/json")


def _problems(request: HttpRequest, status: int, *problems: str) -> HttpResponse:
    return api.create_response(request, {"problems": problems}, status=status)


@api.exception_handler(BadInput)
def _bad_input(request: HttpRequest, error: BadInput) -> HttpResponse:
    problems = error.problems if isinstance(error, Refused) else [str(error)]
    return _problems(request, 429 if isinstance(error, OverQuota) else 400, *problems)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _problems(request, 400, *(f"{detail['loc'][-1]}: {detail['msg']}." for detail in error.errors))


@api.exception_handler(HttpError)
def _refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error, AuthenticationError):
        return _problems(request, 401, "The token is missing, wrong or revoked. Make one at /accounts/tokens/.")
    return _problems(request, error.status_code, error.message)


@api.exception_handler(Http404)
def _missing(request: HttpRequest, error: Http404) -> HttpResponse:
    return _problems(request, 404, "There is no such thing, or it is private.")


@api.exception_handler(OSError)
def _no_space(request: HttpRequest, error: OSError) -> HttpResponse:
    if error.errno != errno.ENOSPC:
        raise error
    return _problems(request, 507, NO_SPACE)
