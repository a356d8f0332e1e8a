import re
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize
from tqdm import tqdm

from benchmark.faults import BadInput
from benchmark.ingest.archives import RunArchive
from benchmark.ingest.datasets import ingest_datasets, ingest_materials
from benchmark.ingest.figures import find_figures, load_shipped_figures, store_figures
from benchmark.management.base import SiteCommand
from benchmark.models import Suite
from benchmark.registry import BENCHMARKS
from replays.archive import find_logs, run_folder, store_folder
from replays.models import Trajectory

GIT_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")


class Command(SiteCommand):
    help = "Loads a dataset, published figures or an archive of runs, recognised by content. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="PATH_OR_GIT_URL")
        parser.add_argument("--as-of", type=date.fromisoformat, metavar="YYYY-MM-DD", help="the figures' date")

    def handle(self, *args: Any, source: str, as_of: date | None, **options: Any) -> None:
        with _fetched(source) as path:
            load_shipped_figures()
            found = False
            for line in self._ingest(path, as_of):
                found = True
                self.stdout.write(line)
        if not found:
            raise BadInput(
                f"{source} holds nothing to ingest. Expected a benchmark's dataset, a folder of agents' logs, "
                "or a CSV with a “model” column and a benchmark's score columns."
            )

    def _ingest(self, path: Path, as_of: date | None) -> Iterator[str]:
        for suite, is_new, images in ingest_datasets(path):
            tasks = suite.tasks.count()
            state = "new" if is_new else "already here"
            yield f"Suite {suite}: {tasks} task{pluralize(tasks)}, {state}; {images} image{pluralize(images)} added."
        tables = sorted(path.glob("[!.]*.[cCtT][sS][vV]")) if path.is_dir() else [path]
        for figures in find_figures(tables):
            changed = store_figures(figures, as_of)
            yield (
                f"{figures.file.name}: {len(figures.rows)} row{pluralize(len(figures.rows))} "
                f"of {figures.benchmark.name} figures; {changed} published result{pluralize(changed)} added or changed."
            )
        if path.is_dir():
            suites = Suite.objects.filter(is_demo=False, benchmark__in=BENCHMARKS)
            for suite, tasks in ingest_materials(path, suites):
                yield f"Suite {suite}: references for {tasks} of its {suite.tasks.count()} tasks."
            replays: dict[Path, Trajectory] = {}
            archive = RunArchive(path)
            yield from self._store_logs(archive, replays)
            yield from archive.ingest_results(replays)

    def _store_logs(self, archive: RunArchive, replays: dict[Path, Trajectory]) -> Iterator[str]:
        if not (logs := find_logs(archive.root)):
            return
        new = unusable = 0
        stored = store_folder(archive.root, describe=archive.describe, logs=logs)
        for log in tqdm(stored, total=len(logs), unit="log", disable=None, leave=False):
            if log.trajectory:
                replays[run_folder(log.path)] = log.trajectory
                new += log.is_new
            else:
                unusable += 1
                tqdm.write(f"{log.path.relative_to(archive.root)}: {log.problem}", file=sys.stderr)
        yield f"{len(logs)} log{pluralize(len(logs))}: {new} new public replay{pluralize(new)}, {unusable} unusable."


@contextmanager
def _fetched(source: str) -> Iterator[Path]:
    if not GIT_URL.match(source):
        if not Path(source).exists():
            raise BadInput(f"{source} does not exist.")
        yield Path(source).resolve()
        return
    with tempfile.TemporaryDirectory(prefix="anchorboard-") as scratch:
        clone = Path(scratch, "repository")
        # A link in somebody's repository could point at any file of this machine.
        command = ["git", "clone", "--depth=1", "--config=core.symlinks=false", "--", source, str(clone)]
        try:
            subprocess.run(command, check=True)
        except FileNotFoundError as error:
            raise BadInput("Ingesting a URL needs git, which is not installed.") from error
        except subprocess.CalledProcessError as error:
            raise BadInput(f"git could not clone {source}.") from error
        yield clone
