"""What a benchmark tells the site. The queue, the leaderboard and the API work from this alone."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from benchmark.browser.options import BrowserOptions
from benchmark.filetree import FileTree, join
from benchmark.judging import Judge, Workload
from benchmark.sandbox.options import DockerOptions

# What is being done, and the share of the whole that is finished.
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str
    format_spec: str = ".3f"
    higher_is_better: bool = True
    # For a percentage that pools items over tasks: the keys of two counts in `Scored.metrics`.
    ratio: tuple[str, str] | None = None

    def over(self, tasks: Sequence[Mapping[str, float]]) -> float | None:
        """Its value for a round, given each task's metrics. Unknown if any task lacks it."""
        if not tasks or not all(key in task for task in tasks for key in self.ratio or [self.key]):
            return None
        if self.ratio is None:
            return sum(task[self.key] for task in tasks) / len(tasks)
        part, whole = (sum(task[key] for task in tasks) for key in self.ratio)
        return 100 * part / whole if whole else None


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
    # Files for agents and judges, which are never served. Like images, they can be added later.
    materials: Mapping[str, Path | bytes] = field(default_factory=dict)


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
    # Where the submission spoke to its judge, a sentence each, for staff to review.
    injections: tuple[str, ...] = ()


@dataclass(frozen=True)
class EvaluationRequest:
    definition: bytes
    condition: str
    workspace: Path
    # An empty folder for observations and screenshots. It stays flat, and the site keeps all of it.
    evidence_dir: Path
    browser: BrowserOptions
    progress: Progress
    # The task's own. Each is fetched when it is read.
    materials: Mapping[str, bytes] = field(default_factory=dict)
    # Set for a benchmark that has `judging`.
    judge: Judge | None = None
    # As intake found. Such a run is never scored as a static site.
    needs_engine: bool = False
    app_ports: tuple[int, ...] = ()
    sandbox: DockerOptions = field(default_factory=DockerOptions)
    # Names this attempt, in letters and digits. Whatever it leaves in a container engine is labelled with it.
    job: str = ""


class Evaluator(Protocol):
    rules_version: str

    def read_dataset(self, folder: Path) -> Dataset | None:
        """None if the folder, or lone file, holds no dataset of this benchmark; `BadInput` if a broken one."""

    def evaluate(self, request: EvaluationRequest) -> Scored:
        """A fault of the submission is a score; a fault of ours raises `PlatformFault`."""

    def rescore(self, definition: bytes, read_evidence: Callable[[str], bytes]) -> Scored:
        """Applies today's rules to stored evidence. Raises `MissingObservation` if they need more of it."""


@dataclass(frozen=True)
class Judging:
    """What a benchmark adds when a paid model judges its runs."""

    # By key, in a few words that can follow the judge's name. The first is `judging.FULL`.
    modes: Mapping[str, str]
    # Given a task's definition, the condition and the mode. Quick: the site asks it of every run.
    workload: Callable[[bytes, str, str], Workload]
    # Finds out when an item stopped passing, and answers in the benchmark's own encoding.
    inquire: Callable[[EvaluationRequest, Item], bytes] | None = None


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
    # It waits for a worker that has a container engine.
    needs_engine: bool = False
    # Where its app says that it listens, the front end first.
    app_ports: tuple[int, ...] = ()
    # What a reader of its row should know about how it was made, in a few words each.
    labels: tuple[str, ...] = ()
    # What making it used, where no log says: non-cached input plus output, and US dollars.
    tokens: int | None = None
    cost_usd: float | None = None


def files_under(tree: FileTree, workspace: str, task: str) -> Mapping[str, str]:
    return {name: join(workspace, name) for name in tree.under(workspace)}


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
    # Given a run's workspace and task: its files' paths in the tree, by their names once unpacked. Reads no file.
    own_files: Callable[[FileTree, str, str], Mapping[str, str]] = files_under
    # Given the same: more files to unpack, cut from those that runs share.
    excerpts: Callable[[FileTree, str, str], Mapping[str, bytes]] = lambda *_: {}
    # Given the runs and the definitions by task: the submitter's own results, by judge. Can raise `BadInput`.
    self_reported: (
        Callable[[FileTree, Sequence[FoundRun], Mapping[str, bytes]], Mapping[str, Mapping[FoundRun, Scored]]] | None
    ) = None
    # Whether a run without an agent's log is worth a warning.
    expects_logs: bool = True
    # Given the names of a run's own files: the folder of each static site that visitors can open, by a short label.
    sites: Callable[[Iterable[str]], Mapping[str, str]] = lambda _: {}
    # Given a name that such a site asks for and lacks: a file of ours to answer with.
    stand_in: Callable[[str], Path | None] = lambda _: None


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
    judging: Judging | None = None
    # Given a folder and the tasks' names: (task, name, content) of materials that can come without their dataset.
    find_materials: Callable[[Path, Collection[str]], Iterable[tuple[str, str, bytes]]] = lambda *_: ()
    # Given how many items a task has: what it adds to a round that left it out. None: 0 for every metric.
    left_out: Callable[[int], Mapping[str, float]] | None = None
    # By the column's heading, in lower case.
    figure_columns: Mapping[str, FigureColumn] = field(default_factory=dict)

    def round_metrics(self, scored: Sequence[Mapping[str, float]], left_out: Iterable[int]) -> dict[str, float]:
        """Given the metrics of a round's runs, and the item count of each task that it lacks."""
        zeros = dict.fromkeys(scored[0] if scored else (), 0.0)
        tasks = [*scored, *(self.left_out(items) if self.left_out else zeros for items in left_out)]
        return {metric.key: value for metric in self.metrics if (value := metric.over(tasks)) is not None}
