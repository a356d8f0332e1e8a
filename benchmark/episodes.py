"""A judge's episodes as replays. A full run has thousands, so each becomes one only when somebody opens it."""

import io
import uuid
import zipfile
from collections.abc import Mapping, Sequence

from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.models import Episode, Submission
from benchmark.storage import open_in_place, store_bytes
from replays.ingest import store_trajectory
from replays.models import JUDGE_EPISODES, Trajectory

NAMES_A_QUERY = 500


def store_files(key: str, files: Mapping[str, bytes]) -> str:
    """Returns what goes in `Episode.files`."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for index, (name, content) in enumerate(files.items()):
            # After the log come images, which are compressed already.
            archive.writestr(name, content, zipfile.ZIP_STORED if index else zipfile.ZIP_DEFLATED)
    return store_bytes(f"episodes/{key[:2]}/{uuid.uuid4().hex}.zip", packed.getvalue())


def replay_of(episode: Episode) -> Trajectory:
    if episode.trajectory:
        return episode.trajectory
    run = episode.run
    with open_in_place(episode.files) as file, zipfile.ZipFile(file) as packed:
        names = packed.namelist()
        with packed.open(names[0]) as log:
            trajectory = store_trajectory(
                log,
                title=f"Judging {run.submission.entrant.model} · {run.task.title}",
                owner=None,
                is_public=False,
                collection=JUDGE_EPISODES,
                name=names[0],
                side_files=lambda name: packed.read(name) if name in names else None,
            )
    with transaction.atomic():
        # Locked, so that it is not published or withdrawn between reading this and linking the replay.
        submission = Submission.objects.select_for_update(no_key=True).filter(pk=run.submission_id).first()
        if not (submission and Episode.objects.filter(pk=episode.pk, trajectory=None).update(trajectory=trajectory)):
            trajectory.delete()
        # An episode quotes its test.
        elif not submission.suite.hide_items:
            Trajectory.objects.filter(pk=trajectory.pk).update(owner=submission.owner, is_public=submission.is_public)
    return Trajectory.objects.get(episode=episode)


def delete_unused(files: Sequence[str]) -> None:
    """Of these episodes' files, those that no other run shares."""
    for start in range(0, len(files), NAMES_A_QUERY):
        batch = files[start : start + NAMES_A_QUERY]
        for name in set(batch) - set(Episode.objects.filter(files__in=batch).values_list("files", flat=True)):
            default_storage.delete(name)
