"""Rows, and the groups of like rows inside which they are ranked."""

import bisect
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.utils.functional import cached_property

from benchmark.models import Entrant, Origin
from benchmark.plugin import Benchmark
from leaderboard.models import Cohort, Standing
from leaderboard.uncertainty import ties


@dataclass(eq=False)
class Row:
    standing: Standing
    score: float | None
    # By condition: this standing, and the entrant's others where a benchmark shows conditions side by side.
    conditions: dict[str, Standing]
    rank: int | None = None
    # The best and worst rank that statistical ties allow, if they differ.
    rank_range: tuple[int, int] | None = None
    # For a private row, its rank once published.
    would_rank: int | None = None
    rank_among_published: int | None = None

    @cached_property
    def entrant(self) -> Entrant:
        return self.standing.entrant

    @cached_property
    def owner_name(self) -> str:
        return self.entrant.owner.get_username() if self.entrant.owner else ""

    @cached_property
    def url(self) -> str:
        return self.standing.get_absolute_url()

    @cached_property
    def search_text(self) -> str:
        entrant = self.entrant
        parts = (entrant.model, entrant.harness, entrant.harness_version, entrant.effort, self.owner_name)
        return " ".join(parts).casefold()

    @cached_property
    def can_be_ranked(self) -> bool:
        return self.score is not None and not self.standing.is_held and self.standing.origin != Origin.SELF_REPORTED


@dataclass(frozen=True)
class Group:
    benchmark: Benchmark
    cohort: Cohort
    rows: list[Row]

    @property
    def is_outdated(self) -> bool:
        return is_outdated(self.benchmark, self.cohort)

    @property
    def is_trusted(self) -> bool:
        return not self.is_outdated and self.cohort.origin != Origin.SELF_REPORTED

    @property
    def is_quick(self) -> bool:
        """Judged on only some of the items."""
        return bool(judge_and_mode(self.benchmark, self.cohort.judge)[1])

    @property
    def title(self) -> str:
        return cohort_title(self.benchmark, self.cohort)

    @property
    def order(self) -> tuple[bool, int, bool, bool, str, str]:
        origin, rules_version, judge, front_end_only = self.cohort
        is_partial = front_end_only or self.is_quick
        return self.is_outdated, Origin.values.index(origin), not judge, is_partial, rules_version, judge

    @cached_property
    def explanation(self) -> str:
        if self.cohort.origin == Origin.PUBLISHED:
            dates = [row.standing.as_of for row in self.rows if row.standing.as_of]
            return f"Figures by {self.benchmark.credit}" + (f", as of {max(dates):%Y-%m-%d}" if dates else "")
        if self.cohort.origin == Origin.SELF_REPORTED:
            return "From the submitters’ own result files: shown, not ranked"
        if self.is_outdated:
            return "Kept for the record, and ranked only among themselves"
        if self.cohort.front_end_only:
            return "Run without a back end, so not ranked against full-stack apps"
        if self.is_quick:
            return "A quick run, never ranked with full ones. Our prompts differ from the paper’s"
        if self.benchmark.judging and self.cohort.judge:
            return "Our prompts differ from the paper’s, so rows are ranked only within this judge"
        return "Every figure links to its evidence"

    @cached_property
    def _costs(self) -> list[float]:
        return sorted(self._cost(row) for row in self.rows if row.can_be_ranked and row.standing.is_public)

    def _cost(self, row: Row) -> float:
        """Lower is better, and scores that differ only by rounding are equal."""
        return round(row.score or 0, 9) * (-1 if self.benchmark.metrics[0].higher_is_better else 1)

    def place_of(self, row: Row) -> int:
        return bisect.bisect_left(self._costs, self._cost(row)) + 1

    def sort(self) -> None:
        self.rows.sort(key=lambda row: (not row.can_be_ranked, row.score is None, self._cost(row), row.standing.pk))


def is_outdated(benchmark: Benchmark, cohort: Cohort) -> bool:
    current = benchmark.evaluator.rules_version if benchmark.evaluator else cohort.rules_version
    return cohort.origin == Origin.SCORED_HERE and cohort.rules_version != current


def judge_and_mode(benchmark: Benchmark, judge: str) -> tuple[str, str]:
    """The two parts of an evaluation's `judge`. A full run names no mode."""
    model, _, mode = judge.rpartition(", ")
    return (model, mode) if benchmark.judging and mode in benchmark.judging.modes.values() else (judge, "")


def cohort_title(benchmark: Benchmark, cohort: Cohort) -> str:
    parts = [
        Origin(cohort.origin).label.capitalize(),
        "front end only" if cohort.front_end_only else "",
        f"older rules (version {cohort.rules_version})" if is_outdated(benchmark, cohort) else "",
        f"judged by {cohort.judge}" if cohort.judge else "",
        "waiting for a judge" if benchmark.judging and cohort.origin == Origin.SCORED_HERE and not cohort.judge else "",
    ]
    return " · ".join(filter(None, parts))


def group_rows(benchmark: Benchmark, standings: list[Standing], condition: str) -> dict[Cohort, Group]:
    """One condition's rows by cohort, best first and not yet ranked."""
    siblings: dict[object, dict[str, Standing]] = defaultdict(dict)
    for standing in standings:
        siblings[standing.entrant_id, _ranked_with(standing)][standing.condition] = standing
    groups: dict[Cohort, Group] = {}
    for conditions in siblings.values():
        if lead := conditions.get(condition):
            cohort = _ranked_with(lead)
            row = Row(lead, lead.metrics.get(benchmark.metrics[0].key), conditions)
            groups.setdefault(cohort, Group(benchmark, cohort, [])).rows.append(row)
    for group in groups.values():
        group.sort()
    return groups


def _ranked_with(standing: Standing) -> Cohort:
    """The authors' figures and the authors' ingested runs are one table, theirs."""
    return Cohort(Origin.PUBLISHED, "", "", False) if standing.origin == Origin.PUBLISHED else standing.cohort


def assign_ranks(group: Group) -> None:
    ranked = [row for row in group.rows if row.can_be_ranked]
    for row in ranked:
        row.rank = group.place_of(row)
    by_tasks: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in ranked:
        by_tasks[tuple(sorted(row.standing.task_means))].append(row)
    for tasks, rows in by_tasks.items():
        if len(tasks) < 2:
            continue
        tied = ties(np.array([[row.standing.task_terms[task] for task in tasks] for row in rows]))
        ranks = np.array([row.rank for row in rows])
        above = (tied & (ranks < ranks[:, None])).sum(axis=1)
        # Rows with the very same score share a rank, so they can only push this one down. The row is among them.
        below = (tied & (ranks >= ranks[:, None])).sum(axis=1) - 1
        for row, best, worst in zip(rows, (ranks - above).tolist(), (ranks + below).tolist(), strict=True):
            row.rank_range = (best, worst) if best < worst else None
