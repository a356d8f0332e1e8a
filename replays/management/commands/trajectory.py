import json
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import FileSystemStorage
from django.core.management.base import BaseCommand, CommandError

from replays import summary
from replays.archive import find_logs
from replays.bodies import Replay
from replays.exports import AtifExport
from replays.formats import EmptyLog, LogError
from replays.formats.recognition import FORMAT_NAMES
from replays.formats.steps import Totals
from replays.ingest import written_to
from replays.models import Trajectory


class Command(BaseCommand):
    help = "Prints an agent log's totals. Can also export it as ATIF, or rebuild the files it wrote. Needs no database."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("log", type=Path, help="a log in any supported format, or the folder of one run")
        parser.add_argument("--json", action="store_true", help="print the totals as JSON")
        parser.add_argument("--atif", type=Path, metavar="FILE", help="write an ATIF export, with its images beside it")
        parser.add_argument(
            "--workspace", type=Path, metavar="DIR", help="write the log's files to a new or empty folder"
        )
        parser.add_argument(
            "--step", type=int, metavar="N", help="with --workspace: the files as they stood after step N"
        )
        parser.add_argument("--model", default="", help="the model to price, for a log that does not name one")

    def handle(self, *arguments: Any, **options: Any) -> None:
        try:
            self._run(_only_log(options["log"]), options)
        except EmptyLog as error:
            if options["atif"] or options["workspace"]:
                raise CommandError(f"{options['log']}: {error}") from error
            totals = summary.as_json(Trajectory(outcome="empty"), Totals("", ""))
            self.stdout.write(json.dumps(totals, indent=1) if options["json"] else str(error))
        except LogError as error:
            raise CommandError(f"{options['log']}: {error}") from error
        except OSError as error:
            raise CommandError(f"{error.filename or options['log']}: {error.strerror}.") from error
        except ImproperlyConfigured as error:
            raise CommandError(str(error)) from error

    def _run(self, log: Path, options: dict[str, Any]) -> None:
        atif, workspace = options["atif"], options["workspace"]
        if workspace and workspace.exists() and any(workspace.iterdir()):
            raise CommandError(f"{workspace} is not empty. Name a new folder, so that nothing is overwritten.")
        if atif and atif.exists() and atif.samefile(log):
            raise CommandError("The export would overwrite the log. Name another file.")
        if options["step"] is not None and not workspace:
            raise CommandError("--step goes with --workspace.")
        trajectory = Trajectory(model=options["model"])
        with tempfile.TemporaryDirectory() as scratch:
            storage = FileSystemStorage(scratch)
            with written_to(storage, trajectory, log) as index:
                if workspace:
                    self._write_workspace(Replay(trajectory, storage), workspace, options["step"])
                if atif:
                    _write_atif(Replay(trajectory, storage), atif)
        as_json = json.dumps(summary.as_json(trajectory, index.totals), indent=1)
        self.stdout.write(as_json if options["json"] else _table(trajectory))

    def _write_workspace(self, replay: Replay, folder: Path, step: int | None) -> None:
        if step is not None and not 1 <= step <= len(replay.rows):
            raise CommandError(f"There is no step {step}: the log has {len(replay.rows):,}.")
        states = replay.files_at(step or len(replay.rows))
        if not any(state.is_known for state in states):
            so_far = f" up to step {step}" if step else ""
            raise CommandError(f"The log shows no file's content{so_far}, so there is nothing to rebuild.")
        written = 0
        for path, text in replay.contents(states):
            try:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, "utf-8", newline="")
                written += 1
            except OSError as error:
                self._say(f"Left out {path!r}: {error.strerror}.")
        self._say(f"Wrote {written:,} files to {folder}.")
        for state in states:
            if not state.is_known:
                self._say(f"Left out {state.path!r}: the log does not show all of its content.")
            elif state.latest.uncertain:
                self._say(f"{state.path!r} may differ: a shell command changed it, or failed while writing it.")
        self._say("What scaffolders, scripts and downloads made is not in the log, and so is missing.")

    def _say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


def _only_log(path: Path) -> Path:
    if not path.is_dir():
        return path
    logs = find_logs(path)
    if len(logs) != 1:
        raise CommandError(f"{path} holds {len(logs) or 'no'} logs. Name one log file.")
    return logs[0]


def _write_atif(replay: Replay, file: Path) -> None:
    images = file.with_name(f"{file.stem}-images")

    def save_image(name: str) -> str:
        images.mkdir(exist_ok=True)
        (images / name).write_bytes(replay.folder.read(name))
        return f"{images.name}/{name}"

    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as output:
        output.writelines(AtifExport(replay, save_image))


def _table(trajectory: Trajectory) -> str:
    rows = {
        "Format": FORMAT_NAMES[trajectory.format],
        "Harness": f"{trajectory.harness} {trajectory.harness_version}".strip(),
        "Model": trajectory.model,
        "Outcome": trajectory.get_outcome_display(),
        "Steps": summary.count(trajectory.step_count),
        **{name: ", ".join(filter(None, words)) for name, *words in summary.figures(trajectory)},
    }
    # A log's words must not reach the terminal as control codes.
    printable = {label: "".join(filter(str.isprintable, value)) or summary.UNKNOWN for label, value in rows.items()}
    return "\n".join([*(f"{label:<15}{value}" for label, value in printable.items()), *trajectory.notes])
