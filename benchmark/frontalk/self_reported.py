"""Reads the result files that FronTalk's own evaluation leaves in an output folder."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.jsonl import Allowance, rows
from benchmark.frontalk.modes import SINGLE_TURN
from benchmark.frontalk.output_folders import OutputFolder, ResultFile, output_folders
from benchmark.frontalk.report import Comparison, Report, Usability, Verdict, results_of
from benchmark.frontalk.task import Dialogue, Place
from benchmark.plugin import FoundRun, Scored

MOST_JUDGES = 8
# One judge's results for a whole run take 0.4.
MOST_MEGABYTES = 8


class _VerdictLine(NamedTuple):
    id: str
    verdict: tuple[int, int, bool | float]


class _ComparisonLine(NamedTuple):
    id: str
    first: float
    second: float


@dataclass
class _Reported:
    """What one judge said of one dialogue."""

    # By the turn of the site, and the test.
    verdicts: dict[tuple[int, Place], Verdict] = field(default_factory=dict)
    usability: Usability | None = None


def results_allowance() -> Allowance:
    return Allowance("result files", MOST_MEGABYTES)


def reported_ids(tree: FileTree, folder: OutputFolder, allowance: Allowance) -> set[str]:
    """In lower case."""
    return {name for by_id in _read(tree, folder, allowance).values() for name in by_id}


def self_reported(
    tree: FileTree, runs: Sequence[FoundRun], definitions: Mapping[str, bytes]
) -> dict[str, dict[FoundRun, Scored]]:
    allowance = results_allowance()
    read = {path: _read(tree, output_folders(tree)[path], allowance) for path in {run.workspace for run in runs}}
    scored: dict[str, dict[FoundRun, Scored]] = defaultdict(dict)
    for run in runs:
        if by_judge := read[run.workspace]:
            dialogue = Dialogue.decode(definitions[run.task])
            for judge, by_id in by_judge.items():
                scored[judge][run] = _report(dialogue, run, by_id.get(run.task.lower(), _Reported())).scored()
    return dict(scored)


def _report(dialogue: Dialogue, run: FoundRun, reported: _Reported) -> Report:
    places = set(dialogue.places())
    if unknown := next((place for _, place in reported.verdicts if place not in places), None):
        raise BadInput(
            f"The result files give a verdict on test {unknown.number} of turn {unknown.turn} of {dialogue.id}, "
            "which has no such test. Were they made with another version of the dataset?"
        )
    results = results_of(dialogue, reported.verdicts, has_turns=run.condition != SINGLE_TURN)
    return Report(dialogue.id, dialogue.last_turn, results, usability=reported.usability)


def _read(tree: FileTree, folder: OutputFolder, allowance: Allowance) -> dict[str, dict[str, _Reported]]:
    """By judge and dialogue. Of two lines on one test the later counts."""
    if len({file.judge for file in folder.results}) > MOST_JUDGES:
        raise BadInput(f"The zip holds results of more than {MOST_JUDGES} judges, which is the limit.")
    read: dict[str, dict[str, _Reported]] = defaultdict(lambda: defaultdict(_Reported))
    for file in folder.results:
        if file.is_usability:
            for name, usability in _usabilities(tree, file, allowance):
                read[file.judge][name.lower()].usability = usability
        else:
            for name, place, passed in _verdicts(tree, file, allowance):
                read[file.judge][name.lower()].verdicts[file.turn, place] = Verdict(passed, "reported")
    return read


def _verdicts(tree: FileTree, file: ResultFile, allowance: Allowance) -> Iterator[tuple[str, Place, bool]]:
    expected = "a verdict: [id, [turn, test, 0 or 1]]"
    for name, (turn, number, score) in rows(tree, file.path, _VerdictLine, expected, allowance):
        if score not in (0, 1):
            raise BadInput(f"{file.path} gives a test the score {score}. Each must be 0 or 1.")
        yield name, Place(turn, number), bool(score)


def _usabilities(tree: FileTree, file: ResultFile, allowance: Allowance) -> Iterator[tuple[str, Usability]]:
    for name, first, second in rows(tree, file.path, _ComparisonLine, "a comparison: [id, score, score]", allowance):
        if not {first, second} <= {0, 0.5, 1}:
            raise BadInput(f"{file.path} gives a comparison the scores {first} and {second}. Each must be 0, 0.5 or 1.")
        yield name, Usability((Comparison(first), Comparison(second)))
