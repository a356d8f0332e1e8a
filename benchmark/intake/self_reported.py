"""The result files that a submitter's own evaluation left in a zip."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.models import Suite
from benchmark.plugin import Benchmark, FoundRun, RunLayout, Scored
from benchmark.text import storable

RULES_VERSION = "self-reported"
MOST_JUDGES = 8
LONGEST_JUDGE = 150

# By judge.
Results = Mapping[str, Mapping[FoundRun, Scored]]


@dataclass
class SelfReport:
    judge: str
    condition: str
    round: int
    tasks: int
    # As a board shows them. A task that the files lack counts as in any round.
    metrics: dict[str, float]


def read_results(
    tree: FileTree, layout: RunLayout, runs: Sequence[FoundRun], definitions: Mapping[str, bytes]
) -> Results:
    results = layout.self_reported(tree, runs, definitions) if layout.self_reported else {}
    if len(results) > MOST_JUDGES:
        raise BadInput(f"The zip has the results of {len(results)} judges; the limit is {MOST_JUDGES}.")
    return {storable(judge)[:LONGEST_JUDGE]: scores for judge, scores in results.items() if scores}


def summarise(benchmark: Benchmark, suite: Suite, results: Results) -> list[SelfReport]:
    rounds: dict[tuple[str, str, int], dict[str, dict[str, float]]] = defaultdict(dict)
    for judge, scores in results.items():
        for run, scored in scores.items():
            rounds[judge, run.condition, run.round][run.task] = scored.metrics
    sizes = {name: len(items) for name, items in suite.tasks.values_list("name", "items")} if rounds else {}
    return [
        SelfReport(
            *place,
            tasks=len(tasks),
            metrics=benchmark.round_metrics(list(tasks.values()), (sizes[name] for name in sizes.keys() - tasks)),
        )
        for place, tasks in sorted(rounds.items())
    ]
