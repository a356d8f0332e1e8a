"""Stores a folder of logs, such as VISTA's published trajectories or FronTalk's reference runs."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from django.db import IntegrityError

from replays.formats import HEAD_BYTES, LogError, identify
from replays.ingest import store_trajectory
from replays.models import Trajectory

LOG_NAME = re.compile(r"(?i)\.(?:jsonl?|ndjson|zstd?|gz|txt|log)\Z")
# An empty file has no content to go by.
EMPTY_LOG_NAME = re.compile(r"(?i)\.(?:jsonl|ndjson)(?:\.\w+)?\Z")
SKIPPED_FOLDERS = {"node_modules", "workspace", "inputs", "__MACOSX"}
# These folders hold a run's log and say nothing about the run.
INNER_FOLDERS = {"logs", "agent", "usability_compare_tmpdir"}


class Details(NamedTuple):
    """What a log's place says about it. `model` and `harness_version` count only where the log lacks them."""

    title: str
    collection: str = ""
    model: str = ""
    harness_version: str = ""


class StoredLog(NamedTuple):
    folder: Path
    path: Path
    # None when `problem` says why not.
    trajectory: Trajectory | None
    is_new: bool = False
    problem: str = ""


def find_logs(root: Path) -> list[Path]:
    """Every log under `root`, empty ones too, but no digest or transcript that has a fuller log beside it."""
    logs: list[Path] = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name not in SKIPPED_FOLDERS and name[0] != ".")
        paths = (Path(folder, name) for name in sorted(names) if name[0] != "." and LOG_NAME.search(name))
        ranks = {path: rank for path in paths if (rank := _rank(path)) is not None}
        best = min(ranks.values(), default=0)
        logs += [path for path, rank in ranks.items() if rank == best]
    return logs


def _rank(path: Path) -> int | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head.strip():
        return 99 if EMPTY_LOG_NAME.search(path.name) else None
    identity = identify(head, path.name)
    return identity.rank if identity else None


def run_folder(log: Path) -> Path:
    folder = log.absolute().parent
    return folder.parent if folder.name in INNER_FOLDERS else folder


def details_from_folders(log: Path) -> Details:
    run = run_folder(log)
    return Details(run.name.removesuffix(".html"), run.parent.name.removeprefix("_runs_"))


def store_folder(
    root: Path,
    *,
    owner: Any = None,
    is_public: bool = True,
    describe: Callable[[Path], Details] = details_from_folders,
    logs: list[Path] | None = None,
) -> Iterator[StoredLog]:
    """Safe to repeat, also from a copy of the folder. `logs` is `find_logs(root)`, for a caller who has it already."""
    for path in find_logs(root) if logs is None else logs:
        key = _import_key(path, owner)
        if known := Trajectory.objects.filter(import_key=key).first():
            yield StoredLog(path.parent, path, known)
            continue
        try:
            stored = store_trajectory(
                path, owner=owner, is_public=is_public, import_key=key, **describe(path)._asdict()
            )
        except IntegrityError:
            # Another ingest stored it meanwhile.
            yield StoredLog(path.parent, path, Trajectory.objects.get(import_key=key))
        except LogError as error:
            yield StoredLog(path.parent, path, None, problem=str(error))
        else:
            yield StoredLog(path.parent, path, stored, is_new=True)


def _import_key(path: Path, owner: Any) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(os.fsencode(f"\n{run_folder(path).name}\n{getattr(owner, 'pk', '')}"))
    return digest.hexdigest()
