"""A lone log, uploaded to be replayed in private."""

from datetime import timedelta
from pathlib import PurePosixPath
from typing import IO, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from replays.formats import LogError
from replays.formats.source import MAX_LOG_BYTES
from replays.ingest import LARGEST_SIDE_FILE, store_trajectory
from replays.models import Trajectory

UPLOADS_AN_HOUR = 60


class LogForm(forms.Form):
    log = forms.FileField(error_messages={"empty": "The log is empty.", "required": "Choose a log."})
    title = forms.CharField(max_length=300, required=False)
    model = forms.CharField(max_length=200, required=False)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    form = LogForm(request.POST, request.FILES) if request.method == "POST" else LogForm()
    if form.is_valid():
        try:
            return redirect(_store(request, form))
        except LogError as error:
            form.add_error("log", str(error))
    context = {"form": form, "limit": MAX_LOG_BYTES >> 20}
    return render(request, "replays/upload.html", context, status=400 if form.errors else 200)


def _store(request: HttpRequest, form: LogForm) -> Trajectory:
    log = form.cleaned_data["log"]
    if log.size > MAX_LOG_BYTES:
        raise LogError(f"The log is larger than {MAX_LOG_BYTES >> 20} MB, which is the limit.")
    last_hour = Trajectory.objects.filter(is_lone_upload=True, created_at__gte=timezone.now() - timedelta(hours=1))
    if last_hour.filter(owner=request.user.pk).count() >= UPLOADS_AN_HOUR:
        raise LogError(f"You have uploaded {UPLOADS_AN_HOUR} logs in the last hour, which is the limit.")
    images = {image.name: image for image in request.FILES.getlist("images") if (image.size or 0) <= LARGEST_SIDE_FILE}

    def read_image(name: str) -> bytes | None:
        image = images.get(PurePosixPath(name).name)
        return b"".join(image.chunks()) if image else None

    return store_trajectory(
        cast(IO[bytes], log),
        title=form.cleaned_data["title"] or log.name,
        owner=request.user,
        is_public=False,
        model=form.cleaned_data["model"],
        name=log.name,
        side_files=read_image,
        is_lone_upload=True,
    )


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    uploads = Trajectory.objects.filter(is_lone_upload=True)
    trajectory = get_object_or_404(uploads if request.user.is_staff else uploads.filter(owner=request.user.pk), pk=pk)
    if request.method != "POST":
        return render(request, "replays/delete.html", {"trajectory": trajectory})
    trajectory.delete()
    messages.success(request, "The replay is deleted.")
    return redirect("replays:list")
