"""Runs that a benchmark's authors published with their result files: they become the evidence behind their rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from django.db import transaction
from django.template.defaultfilters import pluralize

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.jobs.scoring import build_evaluation
from benchmark.models import Origin, PublishedResult, Run, Submission, Suite, Task
from benchmark.plugin import Benchmark, FoundRun, RunLayout, Scored
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed
from replays.archive import Details, details_from_folders, run_folder
from replays.models import Trajectory

RULES_VERSION = "published"
RESULT_BYTES = 50 << 20
# Published tables round to three decimals.
SAME_SCORE = 0.002


class RunArchive:
    """A folder of sets of runs. Any benchmark's layout may be in it, and logs that belong to none."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.tree = FileTree.of_folder(root)
        self._tasks = list(Task.objects.filter(suite__is_demo=False).select_related("suite").defer("items"))
        self._runs = {
            root / run.folder: (benchmark, run)
            for benchmark in BENCHMARKS.values()
            if benchmark.layout
            for run in benchmark.layout.find_runs(self.tree, self._task_names(benchmark), None)
        }

    def describe(self, log: Path) -> Details:
        details = details_from_folders(log)
        if not (found := self._runs.get(run_folder(log))):
            return details
        return details._replace(model=found[1].entrant.model, harness_version=found[1].entrant.harness_version)

    def ingest_results(self, replays: Mapping[Path, Trajectory]) -> Iterator[str]:
        """`replays` is keyed by run folder. Yields a line for each set of runs, and for each thing left out."""
        sets = {folder.parent: benchmark for folder, (benchmark, run) in self._runs.items() if run.result}
        for folder, benchmark in sorted(sets.items()):
            if not (benchmark.layout and (names := self._task_names(benchmark))):
                yield f"{folder.name}: results left out. Ingest {benchmark.name}'s tasks, then this folder again."
                continue
            # Rounds are numbered within a set.
            tree = self._tree_of(folder)
            found = benchmark.layout.find_runs(tree, names, None)
            runs = [run for run in found if run.result and "/" not in run.folder]
            own = {run: replays.get(folder / run.folder) for run in runs}
            yield from _ingest_set(benchmark, benchmark.layout, self._suite_for(benchmark, runs), tree, own)

    def _task_names(self, benchmark: Benchmark) -> set[str]:
        return {task.name for task in self._tasks if task.suite.benchmark == benchmark.key}

    def _suite_for(self, benchmark: Benchmark, runs: list[FoundRun]) -> Suite:
        """The newest of those that know most of the tasks."""
        wanted = {run.task for run in runs}
        known = Counter(task.suite for task in self._tasks if task.name in wanted)
        suites = {task.suite for task in self._tasks if task.suite.benchmark == benchmark.key}
        return max(suites, key=lambda suite: (known[suite], suite.pk))

    def _tree_of(self, folder: Path) -> FileTree:
        if folder != self.root.parent:
            return FileTree.of_folder(folder)
        # One run was asked for, and its neighbours were not.
        paths = [f"{self.root.name}/{path}" for path in self.tree.paths]
        return FileTree(folder.name, paths, lambda path: (folder / path).open("rb"))


def _ingest_set(
    benchmark: Benchmark,
    layout: RunLayout,
    suite: Suite,
    tree: FileTree,
    replays: Mapping[FoundRun, Trajectory | None],
) -> Iterator[str]:
    tasks = {task.name: task for task in suite.tasks.all()}
    scores: dict[FoundRun, Scored] = {}
    for found in replays:
        try:
            if found.task not in tasks:
                raise BadInput(f"{suite} has no task “{found.task}”")
            data = tree.read(found.result, RESULT_BYTES)
            scores[found] = layout.read_result(tasks[found.task].read_definition(), found.condition, data)
        except BadInput as error:
            yield f"{tree.name}/{found.folder}: results left out. {error}"
    if not scores:
        return
    if not (result := _published_row(benchmark, tree.name, scores)):
        yield f"{tree.name}: results left out, because no one published row has their scores or their model's name."
        return
    added = 0
    with transaction.atomic():
        key = {"owner": None, "entrant": result.entrant, "suite": suite, "origin": Origin.PUBLISHED, "name": tree.name}
        submission, _ = Submission.objects.get_or_create({"is_public": True}, **key)
        for found, scored in scores.items():
            place = {"task": tasks[found.task], "condition": found.condition, "round": found.round}
            run, is_new = submission.runs.get_or_create(defaults={"status": Run.Status.SCORED, "progress": 1}, **place)
            if is_new:
                build_evaluation(run, RULES_VERSION, scored, run.storage_folder).save()
                added += 1
            if replays[found] and not run.trajectory_id:
                run.trajectory = replays[found]
                run.save(update_fields=["trajectory"])
        results_changed.send(Submission, entrant_id=result.entrant_id)
    yield f"{tree.name}: {len(scores)} published result{pluralize(len(scores))} of {result.entrant}, {added} new."


def _published_row(benchmark: Benchmark, set_name: str, scores: Mapping[FoundRun, Scored]) -> PublishedResult | None:
    """The row whose per-task scores these are; failing that, the one that the set's name points to."""
    conditions = {run.condition for run in scores}
    results = PublishedResult.objects.filter(benchmark=benchmark.key, condition__in=conditions).select_related(
        "entrant"
    )
    metric, name = benchmark.metrics[0].key, _letters(set_name)

    def fit(result: PublishedResult) -> tuple[bool, int, bool, bool]:
        published = {(entry["task"], entry["round"]): entry["metrics"].get(metric, -1) for entry in result.task_scores}
        same = sum(
            abs(published.get((r.task, r.round), -1) - s.metrics[metric]) < SAME_SCORE for r, s in scores.items()
        )
        model, harness = _letters(result.entrant.model), _letters(re.split(r"[ -]", result.entrant.harness)[0])
        is_named = bool(model) and model in name
        # Other scores under the same name are another batch, not the runs behind this row.
        agrees = same > len(scores) / 2 and (is_named or same >= 3)
        may_be = agrees or (is_named and not published)
        return may_be, len(model) * is_named, agrees, bool(harness) and harness in name

    fits = sorted(((fit(result), result) for result in results), key=lambda pair: pair[0], reverse=True)
    is_clear = bool(fits) and fits[0][0][0] and (len(fits) == 1 or fits[0][0] != fits[1][0])
    return fits[0][1] if is_clear else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
