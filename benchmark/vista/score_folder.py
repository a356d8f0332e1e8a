"""Scores apps straight from disk to disk, with no database or queue."""

import csv
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from benchmark.browser.options import BrowserOptions
from benchmark.faults import BadInput, PlatformFault
from benchmark.filetree import FileTree
from benchmark.plugin import EvaluationRequest, FoundRun, Progress
from benchmark.sandbox.app import RunningApp
from benchmark.sandbox.compose.ports import USUAL_PORTS
from benchmark.sandbox.engine import engine_problem
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.sweep import sweep
from benchmark.sandbox.workspace import kind_of_folder
from benchmark.text import as_text_cell, is_address
from benchmark.vista import dataset
from benchmark.vista.eval_result import to_eval_result
from benchmark.vista.evaluation import evaluate
from benchmark.vista.overlay import draw_overlay
from benchmark.vista.report import PageResult, Report
from benchmark.vista.run_folders import find_runs, stated_ports

NEEDS_DOCKER = (
    "holds a Docker Compose project. Add --docker to run it, contained, on this machine's engine, "
    "or start it yourself and give --url."
)
SUMMARY_COLUMNS = {
    "n_critical": "n_critical",
    "found_critical": "found_critical",
    "avg_loc": "avg_localization_critical",
    "avg_beh": "avg_behavior_critical",
    "combined": "combined_score_critical",
    "bypass": "auth_bypass_used",
}


@dataclass
class FolderScorer:
    tasks_dir: Path
    browser: BrowserOptions
    sandbox: DockerOptions
    progress: Progress

    def __post_init__(self) -> None:
        # Each command's job is its process, so that a later one can clear away after one that was killed.
        self.sandbox = replace(self.sandbox, site=f"score on {socket.gethostname()}")
        self.tasks = {folder.name: folder for folder in dataset.find_task_folders(self.tasks_dir)}
        if not self.tasks:
            raise BadInput(f"{self.tasks_dir} holds no VISTA task: none of its folders has interaction/*.json.")

    def score_app(
        self,
        task: str,
        condition: str,
        workspace: Path,
        out: Path,
        running: RunningApp | None = None,
        model: str = "",
        ports: tuple[int, ...] = (),
    ) -> Report:
        """Writes eval_result.json, overlays/ and evidence/."""
        if task not in self.tasks:
            raise BadInput(f"There is no task “{task}”. The tasks are: {', '.join(self.tasks)}.")
        if not running and kind_of_folder(workspace) == "compose":
            self._prepare_engine(workspace)
        definition = dataset.read_task(self.tasks[task]).encode()
        for folder in ("evidence", "overlays"):
            (out / folder).mkdir(parents=True, exist_ok=True)
        request = EvaluationRequest(
            definition,
            condition,
            workspace,
            out / "evidence",
            self.browser,
            self.progress,
            job=str(os.getpid()),
            app_ports=ports,
            sandbox=self.sandbox,
        )
        report = evaluate(request, running)
        result = json.dumps(to_eval_result(report, model or None), indent=1, ensure_ascii=False)
        (out / "eval_result.json").write_text(result, encoding="utf-8")

        def write_overlay(job: tuple[PageResult, bool]) -> None:
            page, strict = job
            overlay = draw_overlay((out / "evidence" / page.screenshot).read_bytes(), page, strict, "JPEG")
            (out / "overlays" / f"{page.name}{'.strict' if strict else ''}.jpg").write_bytes(overlay)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write_overlay, product((page for page in report.pages if page.screenshot), (False, True))))
        return report

    def _prepare_engine(self, workspace: Path) -> None:
        if not self.sandbox.host:
            raise BadInput(f"{workspace} {NEEDS_DOCKER}")
        if problem := engine_problem(self.sandbox):
            raise PlatformFault(problem)
        sweep(self.sandbox, lambda job: psutil.pid_exists(int(job)))

    def find_runs(self, folder: Path) -> list[FoundRun]:
        runs = find_runs(FileTree.of_folder(folder), self.tasks)
        if not runs:
            raise BadInput(f"{folder} holds no run folder. To score one app, name its task with --task.")
        if unknown := next((run for run in runs if run.task not in self.tasks), None):
            raise BadInput(
                f"{folder / unknown.folder} is for “{unknown.task}”, which is not among {', '.join(self.tasks)}."
            )
        return runs


def ports_beside(workspace: Path) -> tuple[int, ...]:
    """Those of the run that the workspace belongs to."""
    meta_file = workspace.parent / "meta.json"
    try:
        meta = dict(json.loads(meta_file.read_bytes())) if meta_file.is_file() else {}
    except (ValueError, TypeError) as error:
        raise BadInput(f"{meta_file} cannot be read: {error}") from error
    return stated_ports(meta, str(meta_file))


def running_app(url: str, backend_urls: list[str], workspace: Path) -> RunningApp:
    """The back end is where the user says, else on the port that the run's meta.json pairs with the front end's."""
    front, *backends = (_origin(address) for address in (url, *backend_urls))
    if not backends:
        front_port, back_port = ports_beside(workspace) or USUAL_PORTS
        host, _, port = front.rpartition(":")
        backends = [f"{host}:{back_port}"] if port == str(front_port) else []
    return RunningApp(front, tuple(backends))


def _origin(url: str) -> str:
    address = url if "://" in url else f"http://{url}"
    if not is_address(address, "http", "https"):
        raise BadInput(f"{url} is not an address like http://localhost:38000.")
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.lower()}"


def write_summary(file: Path, scored: list[tuple[str, FoundRun, Report | None]]) -> None:
    """VISTA's eval_summary.csv. A run with no report could not be started here."""
    with file.open("w", newline="", encoding="utf-8") as output:
        writer = csv.writer(output)
        writer.writerow(["run_id", "task", "variant", "cli", "model", *SUMMARY_COLUMNS, "status"])
        for name, run, report in scored:
            summary: dict[str, Any] = to_eval_result(report)["summary"] if report else {}
            texts = (name, run.task, run.condition, run.entrant.harness, run.entrant.model)
            status = "not_started" if report is None else "app_failed" if report.failure else "ok"
            writer.writerow(
                [*map(as_text_cell, texts), *(summary.get(key) for key in SUMMARY_COLUMNS.values()), status]
            )
