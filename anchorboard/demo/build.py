"""Writes a demo entrant's work as ordinary VISTA run folders, the same bytes every time."""

import json
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from anchorboard.demo import claude_log, cursor_log
from anchorboard.demo.entrants import ENTRANTS
from anchorboard.demo.script import perform
from anchorboard.demo.sources import FILES, TASKS_DIR
from anchorboard.demo.steps import Recorder

__all__ = ["ENTRANTS", "TASKS_DIR", "write_run_folders", "write_submission"]

HARNESS = "demo-agent"
HARNESS_VERSION = "1.0"
FIRST_START = datetime(2026, 9, 1, 9, tzinfo=UTC)
LOG_WRITERS = {"claude-code": claude_log.events, "cursor": cursor_log.events}


def write_run_folders(entrant: str, folder: Path) -> list[Path]:
    """One run for each task, in the tasks' order. Several entrants can share a folder."""
    runs = _runs(entrant)
    for run_id, files in runs.items():
        for path, text in files.items():
            file = folder / run_id / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
    return [folder / run_id for run_id in runs]


def write_submission(entrant: str, zip_path: Path) -> None:
    runs = _runs(entrant)
    with zipfile.ZipFile(zip_path, "w") as archive:
        for run_id, files in runs.items():
            for path, text in files.items():
                member = zipfile.ZipInfo(f"{run_id}/{path}", FIRST_START.timetuple()[:6])
                member.external_attr = 0o100644 << 16
                archive.writestr(member, text, zipfile.ZIP_DEFLATED)


def _runs(key: str) -> dict[str, dict[str, str]]:
    """Each run's files, by the name of its folder."""
    entrant = ENTRANTS[key]
    runs = {}
    for position, task in enumerate(FILES):
        started = FIRST_START + timedelta(hours=list(ENTRANTS).index(key), minutes=10 * position)
        started_at = f"{started:%Y%m%d_%H%M%S}"
        run_id = f"{started_at}_{task}_c4_demo-{key}"
        meta = {
            "run_id": run_id,
            "task": task,
            "variant": "c4",
            "cli": HARNESS,
            "cli_version": HARNESS_VERSION,
            "model": entrant.name,
            "started_at": started_at,
        }
        steps, workspace = perform(task, entrant.faults.get(task, ()))
        recorder = Recorder(run_id, entrant.name, HARNESS_VERSION, started, entrant.effort)
        events = LOG_WRITERS[entrant.log_format](steps, recorder)
        runs[run_id] = {
            "meta.json": json.dumps(meta, indent=2) + "\n",
            "logs/events.jsonl": "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events),
            **{f"workspace/{path}": text for path, text in workspace.items()},
        }
    return runs
