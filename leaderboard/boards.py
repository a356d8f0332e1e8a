"""A board: one suite's standings, beside the figures that its benchmark's authors published."""

import threading
from collections.abc import Collection
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q
from django.http import Http404
from django.urls import reverse
from django.utils.functional import cached_property

from benchmark.models import Origin, Suite
from benchmark.models.submissions import Visitor
from benchmark.plugin import Benchmark
from benchmark.registry import BENCHMARKS
from leaderboard.models import Cohort, Standing, StandingQuerySet
from leaderboard.ranking import Group, Row, assign_ranks, group_rows


@dataclass(frozen=True)
class Board:
    benchmark_key: str
    # None until one of the benchmark's suites is ingested.
    suite: Suite | None

    @property
    def benchmark(self) -> Benchmark:
        return BENCHMARKS[self.benchmark_key]

    @property
    def slug(self) -> str:
        return self.suite.slug if self.suite else self.benchmark_key

    @property
    def name(self) -> str:
        return self.suite.name if self.suite else self.benchmark.name

    @property
    def is_demo(self) -> bool:
        return bool(self.suite and self.suite.is_demo)

    @property
    def url(self) -> str:
        return reverse("leaderboard:board", args=[self.slug])

    def standings(self) -> StandingQuerySet:
        shown = Q(suite=self.suite) if self.is_demo else Q(suite=self.suite) | Q(suite=None)
        return Standing.objects.filter(shown, benchmark=self.benchmark_key)


@dataclass(frozen=True, eq=False)
class Table:
    """A board under one condition, as one visitor sees it. Visitors without private rows share one object."""

    board: Board
    condition: str
    # Those that have rows, with their labels.
    conditions: dict[str, str]
    groups: list[Group]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    @cached_property
    def harnesses(self) -> set[str]:
        return {row.entrant.harness for row in self.rows}

    @cached_property
    def top_of_scale(self) -> float:
        return max(((row.standing.interval or [row.score or 0])[-1] for row in self.rows), default=0) or 1

    @cached_property
    def has_notes(self) -> bool:
        return any(row.standing.note for row in self.rows)

    @cached_property
    def has_task_scores(self) -> bool:
        return any(row.standing.task_means for row in self.rows)


def all_boards() -> list[Board]:
    """Real suites first, the newest of each benchmark leading; then the demos."""
    suites = [suite for suite in Suite.objects.order_by("-pk") if suite.benchmark in BENCHMARKS]
    boards = []
    for key in BENCHMARKS:
        real = [Board(key, suite) for suite in suites if suite.benchmark == key and not suite.is_demo]
        boards += real or [Board(key, None)]
    return boards + [Board(suite.benchmark, suite) for suite in reversed(suites) if suite.is_demo]


def find_board(slug: str) -> Board:
    """By its suite's slug, or by its benchmark's key, which names the newest real suite."""
    boards = all_boards()
    matches = [board for board in boards if board.slug == slug] or [b for b in boards if b.benchmark_key == slug]
    if not matches:
        raise Http404("No such board")
    return matches[0]


def board_of(standing: Standing, boards: list[Board]) -> Board:
    same_benchmark = [board for board in boards if board.benchmark_key == standing.benchmark]
    return next((b for b in same_benchmark if b.suite and b.suite.pk == standing.suite_id), same_benchmark[0])


def load_table(board: Board, visitor: Visitor, condition: str = "") -> Table:
    """Without a condition that has rows, the table opens on the first that has."""
    public = _current_public_rows(board)
    own = _load(board.standings().filter(is_public=False, entrant__owner=visitor.pk)) if visitor.pk else []
    conditions = _labelled(board, public.conditions.keys() | {standing.condition for standing in own})
    if condition not in conditions:
        condition = next(iter(conditions or board.benchmark.conditions))
    shared = public.table(condition)
    if not own:
        return shared

    groups = {group.cohort: group for group in shared.groups}
    for cohort, private in group_rows(board.benchmark, own, condition).items():
        others = groups.get(cohort, Group(board.benchmark, cohort, []))
        for row in private.rows:
            row.would_rank = others.place_of(row) if row.can_be_ranked else None
        _place_among_published(private, groups)
        groups[cohort] = Group(board.benchmark, cohort, others.rows + private.rows)
        groups[cohort].sort()
    return Table(board, condition, conditions, sorted(groups.values(), key=lambda group: group.order))


def _labelled(board: Board, present: Collection[str]) -> dict[str, str]:
    labels = board.benchmark.conditions
    return {key: labels.get(key, key) for key in [*labels, *sorted(present)] if key in present}


class _PublicRows:
    """What everyone sees of a board, ranked once per process and kept until a standing changes."""

    def __init__(self, board: Board, version: object, earlier: "_PublicRows | None") -> None:
        self.board, self.version = board, version
        public = board.standings().filter(is_public=True)
        known = {(standing.pk, standing.revision): standing for standing in earlier.standings} if earlier else {}
        # A new score changes one entrant's standings, so only those are read again.
        current = set(public.values_list("pk", "revision"))
        changed = public.filter(pk__in=[pk for pk, _revision in current - known.keys()]) if known else public
        self.standings: list[Standing] = [known[key] for key in current & known.keys()] + _load(changed)
        self.conditions = _labelled(board, {standing.condition for standing in self.standings})
        self._tables: dict[str, Table] = {}
        published = [standing for standing in self.standings if standing.suite_id is None]
        full_round = max((standing.tasks_run or 0 for standing in published), default=0)
        for standing in published:
            standing.tasks_total = full_round

    def table(self, condition: str) -> Table:
        with _rebuilding:
            if condition not in self._tables:
                groups = group_rows(self.board.benchmark, self.standings, condition)
                for group in groups.values():
                    assign_ranks(group)
                    _place_among_published(group, groups)
                ordered = sorted(groups.values(), key=lambda group: group.order)
                self._tables[condition] = Table(self.board, condition, self.conditions, ordered)
            return self._tables[condition]


_public_rows: dict[str, _PublicRows] = {}
# After a change, one request does the work and those beside it wait for the result.
_rebuilding = threading.Lock()
# Every view of a board runs this, and having the ORM compose it was a quarter of such a request.
_VERSION_QUERY = """
    SELECT COUNT(*), SUM(revision) FROM leaderboard_standing
    WHERE benchmark = %s AND is_public = %s AND (suite_id = %s OR suite_id IS NULL)
"""


def _current_public_rows(board: Board) -> _PublicRows:
    with connection.cursor() as cursor:
        cursor.execute(_VERSION_QUERY, [board.benchmark_key, True, board.suite.pk if board.suite else None])
        version = (board, board.name, board.is_demo, *cursor.fetchone())
    with _rebuilding:
        kept = _public_rows.get(board.slug)
        if kept is None or kept.version != version:
            kept = _public_rows[board.slug] = _PublicRows(board, version, kept)
        return kept


def _load(standings: StandingQuerySet) -> list[Standing]:
    return list(standings.select_related("entrant__owner"))


def _place_among_published(group: Group, groups: dict[Cohort, Group]) -> None:
    """Only whole apps, scored by today's rules on the very tasks that the authors used, can be placed."""
    published = next((other for other in groups.values() if other.cohort.origin == Origin.PUBLISHED), None)
    if not published or group.cohort.origin != Origin.SCORED_HERE or group.cohort.front_end_only or group.is_outdated:
        return
    figures = [row.standing for row in published.rows if row.standing.suite_id is None]
    their_tasks = next((standing.task_means.keys() for standing in figures if standing.task_means), None)
    for row in group.rows:
        if row.can_be_ranked and row.standing.task_means.keys() == their_tasks:
            row.rank_among_published = published.place_of(row)
