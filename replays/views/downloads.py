"""Files out of a replay. All come from the redacted log, and none is served as anything a browser would run."""

import posixpath
from collections.abc import Iterable

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from replays.bodies import Replay
from replays.exports import AtifExport, workspace_zip
from replays.formats.recognition import READERS
from replays.store.layout import IMAGE_TYPES
from replays.store.text import searchable
from replays.views import open_replay, step_or_404

TEXT = "text/plain; charset=utf-8"
EXTENSIONS = {reader.format: "json" if reader.is_document else "jsonl" for reader in READERS} | {"transcript": "txt"}


def _attachment(pieces: Iterable[bytes], name: str, content_type: str = TEXT) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "private, no-cache"}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)


def _stem(replay: Replay) -> str:
    return slugify(replay.trajectory.title)[:80] or "replay"


@require_safe
def log(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    replay = open_replay(request, pk)
    return _attachment(replay.log(), f"{_stem(replay)}.{EXTENSIONS[replay.index.totals.format]}")


@require_safe
def atif(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    replay = open_replay(request, pk)
    export = AtifExport(replay, lambda name: request.build_absolute_uri(reverse("replays:image", args=[pk, name])))
    return _attachment(export, f"{_stem(replay)}.atif.json", "application/json")


@require_safe
def workspace(request: HttpRequest, pk: int, number: int) -> StreamingHttpResponse:
    replay = open_replay(request, pk)
    step_or_404(replay, number)
    return _attachment(workspace_zip(replay, number), f"{_stem(replay)}-step-{number}.zip", "application/zip")


@require_safe
def file(request: HttpRequest, pk: int, number: int) -> StreamingHttpResponse:
    replay = open_replay(request, pk)
    state = replay.file_at(request.GET.get("file", ""), number)
    if state is None or (content := replay.content(state)) is None:
        raise Http404("The log does not show that file at this step.")
    name = "".join(filter(str.isprintable, posixpath.basename(state.path)))
    return _attachment([content.encode()], name or "file")


@require_safe
def step_text(request: HttpRequest, pk: int, number: int) -> StreamingHttpResponse:
    """All of a step that is too long for a page."""
    replay = open_replay(request, pk)
    step = step_or_404(replay, number)
    if request.GET.get("view") == "raw":
        return _attachment([event + b"\n" for event in replay.raw_events(step)], f"{_stem(replay)}-step-{number}.jsonl")
    texts = searchable(step, replay.root, [change.sides() for change in step.changes])
    return _attachment((text.encode() + b"\n" for text in texts), f"{_stem(replay)}-step-{number}.txt")


@require_safe
@cache_control(private=True, max_age=3600)
def image(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    try:
        data = open_replay(request, pk).folder.read(name)
    except FileNotFoundError as error:
        raise Http404("There is no such image.") from error
    return HttpResponse(data, content_type=IMAGE_TYPES[name.rpartition(".")[2]])
