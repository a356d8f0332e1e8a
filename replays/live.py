"""The trajectory of an agent that is still at work. Its log is read afresh as it grows."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from replays.formats import LogError
from replays.formats.steps import Totals
from replays.ingest import written_to
from replays.models import Trajectory
from replays.store.layout import Folder
from replays.store.writer import Writer

# A larger log is read again only once it has grown by a share, so that the work stays linear.
ALWAYS_READ_BYTES = 16 * 1024 * 1024
LEAST_GROWTH = 1.05
FROM_LOG = {field.name for field in Trajectory._meta.fields} - {"id", "owner", "is_public", "title", "collection"}


def update_trajectory(trajectory: Trajectory, log: Path, *, secrets: Iterable[str] = (), is_live: bool) -> None:
    """Saves the trajectory, which may be new. Call it every few seconds, and once more when the agent has ended.

    Until that last call no ending counts, whatever the log says, so a recorder that dies leaves no success behind.
    Only the last call raises `LogError`, and the replay then stays as it was.
    """
    size, earlier = log.stat().st_size if log.exists() else 0, trajectory.folder
    has_grown = size > trajectory.log_bytes * (LEAST_GROWTH if size > ALWAYS_READ_BYTES else 1)
    trajectory.heartbeat_at = timezone.now() if is_live else None
    try:
        if size and (has_grown or not is_live):
            trajectory.log_bytes = size
            _read(trajectory, log, secrets, is_live)
    except LogError:
        trajectory.folder = earlier
        if not is_live:
            raise
    finally:
        if not trajectory.folder:
            trajectory.folder = _without_steps()
        if is_live or trajectory.folder == earlier or not size:
            trajectory.outcome = Trajectory.Outcome.INCOMPLETE
        # Who may see it can have changed meanwhile.
        trajectory.save(update_fields=FROM_LOG if trajectory.pk else None)
    if earlier and earlier != trajectory.folder:
        transaction.on_commit(Folder(default_storage, earlier).delete, robust=True)


def _read(trajectory: Trajectory, log: Path, secrets: Iterable[str], is_live: bool) -> None:
    with log.open("rb") as file, tempfile.TemporaryFile() as copy:
        # Half a line can end in half a key, which redaction would not know for one.
        copy.writelines(line for line in file if line.endswith(b"\n") or not is_live)
        copy.seek(0)
        with written_to(default_storage, trajectory, copy, name=log.name, secrets=secrets):
            pass


def _without_steps() -> str:
    folder = Folder.new(default_storage)
    with Writer(folder) as writer:
        writer.finish(Totals("transcript", ""))
    return folder.path
