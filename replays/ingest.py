"""From a log to a stored trajectory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import Storage, default_storage

from replays.formats import EmptyLog, read_log
from replays.formats.reader import SideFiles
from replays.formats.reading import no_side_files
from replays.formats.steps import WORK_KINDS
from replays.models import Trajectory
from replays.prices import cost_of
from replays.store.layout import Folder, Index
from replays.store.writer import Writer

LARGEST_SIDE_FILE = 32 * 1024 * 1024


def store_trajectory(
    log: Path | IO[bytes],
    *,
    title: str,
    owner: Any,
    is_public: bool,
    collection: str = "",
    model: str = "",
    harness: str = "",
    harness_version: str = "",
    name: str = "",
    side_files: SideFiles | None = None,
    secrets: Iterable[str] = (),
    is_lone_upload: bool = False,
    import_key: str = "",
) -> Trajectory:
    """Raises `LogError` for a file that cannot be replayed, and then leaves nothing behind.

    `model` and `harness_version` are used where the log lacks them; `harness` names an agent that writes another's
    format. `name` is the file's name and `side_files` reads the images beside it: a path gives both by itself.
    `secrets` are exact values to redact.
    """
    trajectory = Trajectory(
        title=_column(title, 300),
        owner=owner,
        is_public=is_public,
        collection=_column(collection, 200),
        model=model,
        harness=harness,
        harness_version=harness_version,
        is_lone_upload=is_lone_upload,
        import_key=import_key,
    )
    with written_to(default_storage, trajectory, log, name=name, side_files=side_files, secrets=secrets):
        trajectory.save()
    return trajectory


@contextmanager
def written_to(
    storage: Storage,
    trajectory: Trajectory,
    log: Path | IO[bytes],
    *,
    name: str = "",
    side_files: SideFiles | None = None,
    secrets: Iterable[str] = (),
) -> Iterator[Index]:
    """Writes the log's files and fills in the trajectory, without saving it. A failure removes the files."""
    if isinstance(log, Path):
        name, side_files = name or log.name, side_files or partial(_read_beside, log)
    folder = Folder.new(storage)
    trajectory.folder = folder.path
    try:
        with Writer(folder) as writer, log.open("rb") if isinstance(log, Path) else nullcontext(log) as file:
            totals = read_log(file, writer, name=name, side_files=side_files or no_side_files, secrets=secrets)
            if totals.format == "transcript" and not writer.rows:
                raise EmptyLog
            totals.model = _column(totals.model or trajectory.model, 200)
            totals.harness_version = _column(totals.harness_version or trajectory.harness_version, 100)
            totals.harness = _column(trajectory.harness or totals.harness, 100)
            index = writer.finish(totals)
        _fill_in(trajectory, index)
        yield index
    except BaseException:
        folder.delete()
        raise


def _fill_in(trajectory: Trajectory, index: Index) -> None:
    totals, work = index.totals, Counter(row.work for row in index.rows)
    trajectory.format, trajectory.model = totals.format, totals.model
    trajectory.harness, trajectory.harness_version = totals.harness, totals.harness_version
    trajectory.input_tokens, trajectory.output_tokens = totals.tokens.input, totals.tokens.output
    trajectory.cache_read_tokens, trajectory.cache_write_tokens = totals.tokens.cache_read, totals.tokens.cache_write
    trajectory.undivided_tokens, trajectory.tokens_partial = totals.undivided_tokens, totals.tokens_partial
    trajectory.cost_usd, trajectory.cost_kind = cost_of(totals)
    trajectory.wall_seconds, trajectory.outcome = totals.wall_seconds, totals.outcome or ""
    trajectory.step_count, trajectory.tool_calls = len(index.rows), totals.tool_calls
    trajectory.work_counts = {kind: work[kind] for kind in WORK_KINDS if work[kind]}
    trajectory.notes = list(totals.notes)
    if totals.cost_is_foreign and totals.reported_cost_usd:
        trajectory.notes.append(
            f"The log claims ${totals.reported_cost_usd:,.2f}, but that is Anthropic's rates applied to another"
            " vendor's model, so it is not used."
        )


def _column(text: str, length: int) -> str:
    """PostgreSQL refuses NUL, and every database the surrogates that stand for a file name's undecodable bytes."""
    return text.replace("\0", "").encode(errors="replace").decode().strip()[:length]


def _read_beside(log: Path, name: str) -> bytes | None:
    """A log names these files, so only those inside its own folder are read."""
    try:
        folder = log.parent.resolve()
        path = (folder / name).resolve()
        is_allowed = path.is_relative_to(folder) and path.is_file() and path.stat().st_size <= LARGEST_SIDE_FILE
        return path.read_bytes() if is_allowed else None
    except (OSError, RuntimeError, ValueError):
        return None
