from typing import Annotated, Any

import msgspec
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router

from benchmark.api import schemas
from benchmark.api.auth import ANYONE
from benchmark.api.submissions import Limit
from benchmark.jobs.status import status_of
from benchmark.models import Run, Submission
from replays.bodies import Replay
from replays.formats.steps import Step

# A page of steps ends early once it is this large, because one step can hold megabytes.
PAGE_BYTES = 4 << 20

router = Router(tags=["runs"], auth=ANYONE)


def _visible_run(request: HttpRequest, pk: int) -> Run:
    return get_object_or_404(Run, pk=pk, submission__in=Submission.objects.visible_to(request.user))


@router.get("/runs/{int:id}", response=schemas.RunDetail)
def run_detail(request: HttpRequest, id: int) -> dict[str, Any]:
    """A run, with its score on each anchor or test."""
    run = _visible_run(request, id)
    status = next(status for status in status_of(run.submission).runs if status.run == run)
    items = None
    if status.evaluation and (request.user.is_staff or not run.submission.suite.hide_items):
        by_metric = status.evaluation.item_scores
        items = [
            {"group": group, "id": item, "kind": kind, "scores": _scores_at(by_metric, index)}
            for index, (group, item, kind) in enumerate(run.task.items)
        ]
    return schemas.describe_run(status) | {"submission": run.submission_id, "items": items}


def _scores_at(by_metric: dict[str, list[float]], index: int) -> dict[str, float]:
    """A quick mode leaves items unjudged."""
    return {key: scores[index] for key, scores in by_metric.items() if scores[index:] and scores[index] is not None}


@router.get("/runs/{int:id}/steps", response=schemas.Steps)
def steps(request: HttpRequest, id: int, start: Annotated[int, Field(ge=1)] = 1, limit: Limit = 50) -> dict[str, Any]:
    """The agent's steps, numbered from 1, with keys and home folders removed. A page can be shorter than `limit`."""
    if not (trajectory := _visible_run(request, id).trajectory):
        raise Http404
    replay, page, size = Replay(trajectory), [], 0
    for number in range(start, min(start + limit, trajectory.step_count + 1)):
        page.append(described := _describe(replay.step(number)))
        if (size := size + len(msgspec.json.encode(described))) > PAGE_BYTES:
            break
    return {"count": trajectory.step_count, "steps": page}


def _describe(step: Step) -> dict[str, Any]:
    fields = msgspec.to_builtins(step, builtin_types=[bytes])
    kept = {name: value for name, value in fields.items() if name not in ("lines", "excerpt")}
    return {name: value.decode(errors="replace") if isinstance(value, bytes) else value for name, value in kept.items()}
