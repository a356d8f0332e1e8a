"""What a benchmark adds to the pages that every benchmark has. `leaderboard.registry` lists who does."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from benchmark.models import Evaluation, Suite, Task
from benchmark.models.submissions import Visitor
from benchmark.plugin import Item
from replays.links import Link
from replays.models import Trajectory

# An item passes when it gets full marks.
PASS_MARK = 0.999
# One run's, by metric.
ItemScores = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Part:
    """A template for a page to include, with what it needs."""

    template: str
    context: dict[str, Any]


@dataclass(frozen=True)
class ItemRecord:
    """How all entrants together did on one item."""

    mean: float
    best: float


# By group and id.
ItemRecords = dict[tuple[str, int], ItemRecord]


class ResultPages(Protocol):
    """Whatever takes `show_items` must give away nothing about single items without it."""

    # The benchmark's section of the page on how scores are made.
    methods_template: str
    # Shows a standing's `breakdown` on its entrant's page.
    breakdown_template: str
    # What it calls a group of items and an item, such as "page" and "anchor".
    group_noun: str
    item_noun: str
    # What has kinds, such as "control".
    kind_noun: str
    # Every task has the same groups, one after another, so they can be charted.
    groups_are_in_order: bool

    @property
    def stylesheets(self) -> Sequence[str]: ...

    @property
    def board_tabs(self) -> Sequence[tuple[str, str]]:
        """Further views of a board with a suite: the name of each one's URL, and its label."""

    def group_title(self, group: str) -> str: ...

    def breakdown(self, tasks: Mapping[str, list[Item]], rounds: Sequence[Mapping[str, ItemScores]]) -> list[Any]:
        """Further figures of a row, as JSON to store with it. Each finished round gives its runs by task."""

    def run(self, request: HttpRequest, evaluation: Evaluation, show_items: bool) -> Part: ...

    def task(
        self, request: HttpRequest, task: Task, condition: str, records: ItemRecords, show_items: bool
    ) -> Part: ...

    def side_by_side(self, evaluations: list[Evaluation], group: str, show_items: bool) -> Part: ...

    def images(self, evaluation: Evaluation, show_items: bool) -> Collection[str]:
        """The files of its evidence folder that may be served. The first stands for the run."""

    def extra(self, request: HttpRequest, evaluation: Evaluation, name: str, show_items: bool) -> HttpResponseBase:
        """A file or a link about a run, under a name of the benchmark's choosing."""

    def step_links(self, evaluation: Evaluation, trajectory: Trajectory) -> Iterable[Link]:
        """From the steps of a run's log to the items that they wrote."""

    def episode_link(self, evaluation: Evaluation, key: str) -> Link | None:
        """From a judge's episode to what it decided, if it is one of this evaluation's."""


def may_see_items(visitor: Visitor, suite: Suite) -> bool:
    return not suite.hide_items or getattr(visitor, "is_staff", False)
