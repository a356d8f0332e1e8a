"""What a benchmark tells the site. The queue, the leaderboard and the API work from this alone."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from benchmark.browser.options import BrowserOptions
from benchmark.filetree import FileTree

# What is being done, and the share of the whole that is finished.
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str
    format_spec: str = ".3f"
    higher_is_better: bool = True


class Item(NamedTuple):
    """The smallest scored thing in a task: an anchor of a page, or a test of a turn."""

    group: str
    id: int
    kind: str


@dataclass(frozen=True)
class DatasetTask:
    name: str
    title: str
    # In the benchmark's own encoding: the site stores it and hands it back unread.
    definition: bytes
    items: list[Item]
    images: dict[str, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    checksum: str
    tasks: list[DatasetTask]


@dataclass(frozen=True)
class Scored:
    """One run, judged."""

    metrics: dict[str, float]
    # Per metric, one score for each of the task's items, in their order.
    item_scores: dict[str, list[float]]
    # The benchmark's own account of every item, for its result pages.
    report: bytes
    # Why the run scored nothing, when that is the submission's fault.
    failure: str = ""


@dataclass(frozen=True)
class EvaluationRequest:
    definition: bytes
    condition: str
    workspace: Path
    # An empty folder for observations and screenshots. It stays flat, and the site keeps all of it.
    evidence_dir: Path
    browser: BrowserOptions
    progress: Progress


class Evaluator(Protocol):
    rules_version: str

    def read_dataset(self, folder: Path) -> Dataset | None:
        """None if the folder holds no dataset of this benchmark; `BadInput` if it holds a broken one."""

    def evaluate(self, request: EvaluationRequest) -> Scored:
        """A fault of the submission is a score; a fault of ours raises `PlatformFault`."""

    def rescore(self, definition: bytes, read_evidence: Callable[[str], bytes]) -> Scored:
        """Applies today's rules to stored evidence. Raises `MissingObservation` if they need more of it."""


@dataclass(frozen=True)
class EntrantName:
    model: str = ""
    harness: str = ""
    harness_version: str = ""
    effort: str = ""


@dataclass(frozen=True)
class FoundRun:
    """One run in a zip or a folder. Paths are the tree's own; "" is its top."""

    folder: str
    # One of the known tasks; else the name that the run gives, if it gives one.
    task: str
    condition: str
    round: int
    workspace: str
    # The files that may be the agent's log, likeliest first.
    logs: tuple[str, ...] = ()
    # The benchmark's own result file, if the run has been scored elsewhere.
    result: str = ""
    entrant: EntrantName = EntrantName()
    front_end_only: bool = False
    has_app: bool = True
    # Why an app that may well work cannot be scored here, and what to do about it.
    obstacle: str = ""


@dataclass(frozen=True)
class RunLayout:
    """How a benchmark's runs lie in a zip or a folder."""

    # Given the names of the known tasks, and how many runs are too many to go on. Can raise `BadInput`.
    find_runs: Callable[[FileTree, Collection[str], int | None], list[FoundRun]]
    # Given a task's definition, the condition and a run's result file.
    read_result: Callable[[bytes, str, bytes], Scored]
    # What a run and an app look like, in words that finish "Expected …".
    expected_run: str
    expected_app: str
    # A small zip's contents, drawn for the upload page.
    example: str
    # A regular expression for the names of files that an agent must not read.
    answer_key: str


class FigureColumn(NamedTuple):
    """What one column of a benchmark's published table holds."""

    condition: str
    metric: str
    full_marks: float = 1


@dataclass(frozen=True)
class Benchmark:
    key: str
    name: str
    summary: str
    credit: str
    paper_url: str
    # The first one ranks.
    metrics: tuple[Metric, ...]
    # What the agent was given, by key. The first is the one that a board opens on.
    conditions: Mapping[str, str]
    conditions_side_by_side: bool = False
    # None for a benchmark whose published figures are shown but whose runs are not scored here.
    evaluator: Evaluator | None = None
    # What the evaluator imports late. A worker imports them once, before it forks a job.
    worker_modules: tuple[str, ...] = ()
    layout: RunLayout | None = None
    # By the column's heading, in lower case.
    figure_columns: Mapping[str, FigureColumn] = field(default_factory=dict)
