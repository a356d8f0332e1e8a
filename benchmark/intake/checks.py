"""What a zip holds and whether it can be scored: the checks behind the upload page, the API and `validate`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import IO, Any, TypeVar

import msgspec
from django.conf import settings

from benchmark import images
from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.intake.archive import Archive, open_archive
from benchmark.intake.self_reported import Results, SelfReport, read_results, summarise
from benchmark.models import Suite, Task
from benchmark.plugin import Benchmark, EntrantName, FoundRun, RunLayout
from benchmark.registry import BENCHMARKS
from benchmark.storage import StoredFiles
from benchmark.text import storable
from replays.formats import HEAD_BYTES, Identity, identify

MOST_PROBLEMS = 12
Amount = TypeVar("Amount", int, float)


@dataclass
class CheckedRun:
    folder: str
    task: str
    condition: str
    round: int
    workspace: str
    has_app: bool
    front_end_only: bool
    fingerprint: str
    log_file: str
    log_format: str
    needs_engine: bool
    app_ports: tuple[int, ...]
    labels: tuple[str, ...]
    tokens: int | None
    cost_usd: float | None
    sites: dict[str, str]


@dataclass
class Findings:
    # Any problem refuses the zip. A warning does not.
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    benchmark: str = ""
    suite: str = ""
    rounds: int = 0
    runs: list[CheckedRun] = field(default_factory=list)
    entrant: EntrantName = field(default_factory=EntrantName)
    skipped_files: int = 0
    # What the submitter's own result files come to.
    self_reported: list[SelfReport] = field(default_factory=list)
    # Where a paid model judges: each mode's `benchmark.judging.Workload`.
    workloads: dict[str, list[int]] = field(default_factory=dict)
    format_version: int = 1

    @property
    def runs_to_score(self) -> int:
        """0 for a zip of result files alone."""
        return len(self.runs) if any(run.has_app for run in self.runs) else 0

    def encode(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def decode(cls, stored: object) -> "Findings":
        return msgspec.convert(stored, cls)


def check_zip(file: IO[bytes], name: str) -> Findings:
    """Reads the zip's directory and the heads of a few members. Nothing is unpacked."""
    try:
        with open_archive(file, name, settings.LIMITS) as archive:
            return _check(archive)
    except BadInput as error:
        return Findings(problems=[str(error)])


def own_results(archive: Archive, suite: Suite) -> Results:
    """For a zip that has passed the checks: the submitter's own results, by judge."""
    _, layout, _, runs = _recognise(archive.tree)
    return read_results(archive.tree, layout, runs, _definitions(suite, runs))


def _definitions(suite: Suite, runs: list[FoundRun]) -> Mapping[str, bytes]:
    tasks = suite.tasks.filter(name__in={run.task for run in runs})
    return StoredFiles(dict(tasks.values_list("name", "definition")))


def _check(archive: Archive) -> Findings:
    benchmark, layout, suites, runs = _recognise(archive.tree)
    if len(runs) > settings.LIMITS.runs_per_zip:
        raise BadInput(f"The zip holds too many runs; the limit is {settings.LIMITS.runs_per_zip} a zip.")
    # The newest of those that know most of its tasks.
    suite = max(suites, key=lambda suite: (sum(run.task in suites[suite] for run in runs), suite.pk))
    problems = list(dict.fromkeys(_problems(benchmark, layout, suite, suites, runs)))
    definitions = _definitions(suite, runs)
    results = {} if problems else read_results(archive.tree, layout, runs, definitions)
    if not (results or any(run.has_app for run in runs)):
        places = _some(list(dict.fromkeys(run.workspace or "the zip" for run in runs)), 3)
        problems.append(f"No app was found in {places}. Expected {layout.expected_app}.")
    if problems:
        more = [f"And {len(problems) - MOST_PROBLEMS} more."] if len(problems) > MOST_PROBLEMS else []
        return Findings(problems=problems[:MOST_PROBLEMS] + more, benchmark=benchmark.key)

    runs.sort(key=lambda run: (run.condition, run.round, suites[suite].index(run.task)))
    checked, names = [], [run.entrant for run in runs]
    for run in runs:
        files = layout.own_files(archive.tree, run.workspace, run.task)
        _check_images(archive.tree, files)
        log_file, log = _best_log(archive.tree, run)
        if log:
            names.append(EntrantName(log.model, log.harness, log.harness_version))
        checked.append(
            CheckedRun(
                folder=run.folder,
                task=run.task,
                condition=run.condition,
                round=run.round,
                workspace=run.workspace,
                has_app=run.has_app,
                front_end_only=run.front_end_only,
                fingerprint=archive.fingerprint(files) if run.has_app else "",
                log_file=log_file,
                log_format=log.format if log else "",
                needs_engine=run.needs_engine,
                app_ports=run.app_ports,
                labels=tuple(map(storable, run.labels)),
                tokens=_believable(run.tokens),
                cost_usd=_believable(run.cost_usd),
                sites=dict(layout.sites(files)) if run.has_app and not run.needs_engine else {},
            )
        )
    return Findings(
        warnings=list(_warnings(layout, suites[suite], checked)),
        benchmark=benchmark.key,
        suite=suite.slug,
        rounds=len({(run.condition, run.round) for run in runs}),
        runs=checked,
        entrant=_commonest(names[: len(runs)], names[len(runs) :]),
        skipped_files=archive.skipped_files,
        self_reported=summarise(benchmark, suite, results),
        workloads=_workloads(benchmark, runs, definitions),
    )


def _believable(amount: Amount | None) -> Amount | None:
    return amount if amount is not None and 0 <= amount < 10**15 else None


def _workloads(benchmark: Benchmark, runs: list[FoundRun], definitions: Mapping[str, bytes]) -> dict[str, list[int]]:
    if not (judging := benchmark.judging):
        return {}
    visited = [(definitions[run.task], run.condition) for run in runs if run.has_app]
    loads = {mode: [judging.workload(*run, mode) for run in visited] for mode in judging.modes if visited}
    return {mode: [sum(counts) for counts in zip(*each, strict=True)] for mode, each in loads.items()}


def _recognise(tree: FileTree) -> tuple[Benchmark, RunLayout, dict[Suite, list[str]], list[FoundRun]]:
    expected: list[str] = []
    # The first one listed takes almost any folder of apps for its own, so it is asked last.
    for benchmark in reversed(BENCHMARKS.values()):
        if not (layout := benchmark.layout):
            continue
        suites: dict[Suite, list[str]] = {}
        for task in Task.objects.filter(suite__benchmark=benchmark.key).select_related("suite").defer("items"):
            suites.setdefault(task.suite, []).append(task.name)
        known = {name for names in suites.values() for name in names}
        if runs := layout.find_runs(tree, known, settings.LIMITS.runs_per_zip):
            is_foreign = all(run.task and run.task not in known for run in runs)
            if not suites or (is_foreign and all(suite.is_demo for suite in suites)):
                demo = ", only a demo" if suites else ""
                raise BadInput(f"This site has no {benchmark.name} tasks yet{demo}. Its host adds them with `ingest`.")
            return benchmark, layout, suites, runs
        expected.insert(0, layout.expected_run)
    if not tree.paths:
        raise BadInput("The zip holds no files.")
    top = [name for names in tree.children("") for name in names]
    raise BadInput(f"No run was found in the zip, which holds {_some(top, 4)}. Expected {' or '.join(expected)}.")


def _problems(
    benchmark: Benchmark, layout: RunLayout, suite: Suite, suites: dict[Suite, list[str]], runs: list[FoundRun]
) -> Iterator[str]:
    known = [name for names in suites.values() for name in names]
    for run in runs:
        if not run.task:
            yield f"{_place(run)} does not say which task it is for. Expected {layout.expected_run}."
        elif run.task not in known:
            yield f"{_place(run)} names an unknown task, “{run.task[:80]}”. This site has {_some(known, 12)}."
        elif run.task not in suites[suite]:
            yield f"{_place(run)} is for {run.task}, which is not in {suite}. Upload each suite's runs on their own."
        if run.condition not in benchmark.conditions:
            conditions = _some(sorted(benchmark.conditions), 20)
            yield f"{_place(run)} names an unknown condition, “{run.condition}”. {benchmark.name} has {conditions}."
        if run.obstacle:
            yield f"{_place(run)} {run.obstacle}"
    if len(models := {run.entrant.model.casefold(): run.entrant.model for run in runs if run.entrant.model}) > 1:
        yield f"The runs name several models: {_some(list(models.values()), 4)}. Upload one zip for each."


def _warnings(layout: RunLayout, tasks: list[str], runs: list[CheckedRun]) -> Iterator[str]:
    rounds: dict[tuple[str, int], set[str]] = {}
    for run in runs:
        rounds.setdefault((run.condition, run.round), set()).add(run.task)
    empty = [run for run in runs if not run.has_app]
    if len(empty) == len(runs):
        yield "The zip has result files but no app, so nothing will be scored here."
    elif len(empty) > 3:
        yield f"{_some([run.task for run in empty], 3)} have no app and will score 0. Expected {layout.expected_app}."
    else:
        for run in empty:
            place = _place(run) if sum(other.folder == run.folder for other in runs) == 1 else run.task
            yield f"{place} has no app and will score 0. Expected {layout.expected_app}."
    for (condition, number), present in rounds.items():
        if missing := [task for task in tasks if task not in present]:
            yield f"Round {number} ({condition}) lacks {_some(missing, 10)}. A missing task counts 0."
    if layout.expects_logs and (silent := [run.folder or run.task for run in runs if not run.log_file]):
        yield f"No agent log was recognised in {_some(silent, 3)}, so there will be no replay, tokens or cost."


def _check_images(tree: FileTree, files: Mapping[str, str]) -> None:
    for path in files.values():
        if path.lower().endswith(images.SUFFIXES):
            with tree.open(path) as file:
                images.check_pixels(path, file, settings.LIMITS.image_pixels)


def _best_log(tree: FileTree, run: FoundRun) -> tuple[str, Identity | None]:
    logs = []
    for path in run.logs:
        with tree.open(path) as file:
            if identity := identify(file.read(HEAD_BYTES), path.rpartition("/")[2]):
                logs.append((path, identity))
    return min(logs, key=lambda log: log[1].rank) if logs else ("", None)


def _commonest(*sources: list[EntrantName]) -> EntrantName:
    """Each detail comes from the first source that has it."""
    details: dict[str, str] = {}
    for names in sources:
        for key in asdict(EntrantName()):
            for value, _ in Counter(filter(None, (getattr(name, key) for name in names))).most_common(1):
                details.setdefault(key, value[:200])
    return EntrantName(**details)


def _place(run: FoundRun | CheckedRun) -> str:
    return run.folder or "The zip"


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
