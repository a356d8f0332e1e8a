import sys
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from benchmark.faults import BadInput, PlatformFault
from benchmark.management.base import SiteCommand
from benchmark.sandbox.workspace import kind_of_folder
from benchmark.vista.report import Report
from benchmark.vista.run_folders import DEFAULT_CONDITION
from benchmark.vista.score_folder import FolderScorer, ports_beside, running_app, write_summary

USUAL_ENGINE = "unix:///var/run/docker.sock"


class Command(SiteCommand):
    help = "Scores one VISTA app, or a folder of runs, with no database or queue."
    uses_database = False
    stage = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="the app's workspace (with --task), or a folder of runs")
        parser.add_argument("--tasks", type=Path, required=True, metavar="DIR", help="VISTA's tasks folder")
        parser.add_argument("--task", metavar="NAME", help="the task that the workspace is for, such as 6_chat")
        parser.add_argument("--variant", default=DEFAULT_CONDITION, help="the condition it was built under")
        parser.add_argument("--url", help="where the app already runs; otherwise it is started here")
        parser.add_argument(
            "--docker",
            action="store_true",
            help=f"run Compose projects on the engine at {USUAL_ENGINE}, unless ANCHORBOARD_DOCKER_HOST names one",
        )
        parser.add_argument(
            "--backend-url", action="append", default=[], metavar="URL", help="another address of the app"
        )
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")

    def handle(self, *args: Any, **options: Any) -> None:
        folder: Path = options["folder"].resolve()
        if not folder.is_dir():
            raise BadInput(f"{options['folder']} is not a folder.")
        if options["url"] and not options["task"]:
            raise BadInput("--url scores one app: name its task with --task.")
        sandbox = replace(settings.DOCKER, host=settings.DOCKER.host or (USUAL_ENGINE if options["docker"] else ""))
        scorer = FolderScorer(options["tasks"], settings.BROWSER, sandbox, self.show_progress)
        try:
            if options["task"]:
                self.score_one(scorer, folder / "workspace" if (folder / "workspace").is_dir() else folder, options)
            else:
                self.score_all(scorer, folder, options["out"])
        except (PlatformFault, OSError) as fault:
            raise CommandError(fault) from fault

    def score_one(self, scorer: FolderScorer, workspace: Path, options: dict[str, Any]) -> None:
        running = running_app(options["url"], options["backend_url"], workspace) if options["url"] else None
        kind = None if running else kind_of_folder(workspace)
        if not running and not kind:
            raise BadInput(
                f"{workspace} has no Compose file, and no index.html at its root or in dist/ or build/. "
                "If the app runs, give --url."
            )
        ports = ports_beside(workspace) if kind == "compose" else ()
        report = scorer.score_app(options["task"], options["variant"], workspace, options["out"], running, ports=ports)
        self.show_result(options["task"], report)

    def score_all(self, scorer: FolderScorer, folder: Path, out: Path) -> None:
        scored = []
        for run in scorer.find_runs(folder):
            name, report = run.folder or folder.name, None
            try:
                report = scorer.score_app(
                    run.task,
                    run.condition,
                    folder / run.workspace,
                    out / name,
                    model=run.entrant.model,
                    ports=run.app_ports,
                )
            except (BadInput, PlatformFault) as fault:
                self.stderr.write(f"{name}: {_printable(str(fault))}")
            else:
                self.show_result(name, report)
            scored.append((name, run, report))
        out.mkdir(parents=True, exist_ok=True)
        write_summary(out / "eval_summary.csv", scored)
        if left := sum(report is None for *_, report in scored):
            raise BadInput(f"{left} of {len(scored)} runs could not be started, and have no score.")

    def show_progress(self, stage: str, share: float) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{share:4.0%} {stage}", end="", file=sys.stderr, flush=True)
        elif stage != self.stage:
            print(f"{stage}…", file=sys.stderr)
        self.stage = stage

    def show_result(self, name: str, report: Report) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        line = "{name}: score {score:.3f}, strict {strict:.3f} (L {localization:.3f}, B {behavior:.3f})"
        self.stdout.write(line.format(name=name, **report.metrics()))
        for problem in (
            [report.failure] if report.failure else (f"{p.title}: {p.problem}" for p in report.pages if p.problem)
        ):
            self.stdout.write("  " + _printable(problem))


def _printable(text: str) -> str:
    return "\n  ".join("".join(filter(str.isprintable, line)) for line in text.split("\n"))
