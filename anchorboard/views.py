"""Pages that belong to the site as a whole."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import django_rq
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from anchorboard.demo.build import write_submission
from anchorboard.first_start import SAMPLE
from benchmark.jobs.scratch import disk_is_full
from benchmark.models import Queue, Worker


@cache
def _sample() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_submission(SAMPLE, path := Path(folder, "sample.zip"))
        return path.read_bytes()


@require_safe
def sample_zip(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="anchorboard-sample.zip"'}
    return HttpResponse(_sample(), "application/zip", headers=headers)


def _answers(question: Callable[[], object]) -> bool:
    try:
        question()
    except Exception:
        return False
    return True


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """200 when the site can take a submission. Whether anything would score it is for the reader to judge."""
    parts = {
        "database": _answers(Worker.live_slots),
        "queue": _answers(lambda: django_rq.get_connection().ping()),
        "storage": _answers(lambda: default_storage.exists("health")),
        "disk": not disk_is_full(),
    }
    is_well = all(parts.values())
    live = Worker.live_slots() if parts["database"] else None
    names = {"worker_slots": Queue.DEFAULT, "docker_slots": Queue.DOCKER, "judge_slots": Queue.JUDGE}
    slots = {name: None if live is None else live[queue] for name, queue in names.items()}
    return JsonResponse({"ok": is_well, **parts, **slots}, status=200 if is_well else 503)
