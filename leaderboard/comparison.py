"""Two rows, task by task: how large the gap is, whether it is real, and where it comes from."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.utils.functional import cached_property

from benchmark.models import Task
from benchmark.plugin import Item, Metric
from leaderboard import formatting
from leaderboard.models import Standing, TaskStanding
from leaderboard.totals import fraction
from leaderboard.uncertainty import EPSILON, FEWEST_TASKS, Difference, linearised, paired_difference

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Gap(Generic[Key]):
    """Both rows' mean scores on one part of the suite."""

    part: Key
    first: float
    second: float
    # How much of the overall difference comes from this part of the items.
    share: float = 0

    @property
    def difference(self) -> float:
        return self.first - self.second


@dataclass(frozen=True)
class Comparison:
    first: Standing
    second: Standing
    metric: Metric
    # The suite's tasks by name; empty before it is ingested.
    tasks: dict[str, Task]

    @cached_property
    def names(self) -> tuple[str, str]:
        """As short as they can be while telling the two apart."""
        one, other = (
            [
                standing.entrant.model,
                standing.entrant.harness,
                standing.entrant.harness_version,
                standing.entrant.effort,
                f"by {standing.entrant.owner.get_username()}" if standing.entrant.owner else "",
                standing.get_origin_display(),
                "" if standing.is_public else "private",
                "front end only" if standing.front_end_only else "",
                standing.rules_version and f"rules {standing.rules_version}",
                standing.judge,
            ]
            for standing in (self.first, self.second)
        )
        at = next((index for index in range(len(one)) if one[index] != other[index]), 0)
        first, second = (f"{parts[0]} ({parts[at]})" if at and parts[at] else parts[0] for parts in (one, other))
        return first, second

    @property
    def is_like_with_like(self) -> bool:
        return self.first.cohort == self.second.cohort

    @cached_property
    def by_task(self) -> list[Gap[str]]:
        """The first row's best tasks lead. Empty unless both rows have scores for the same tasks."""
        first, second = self.first.task_means, self.second.task_means
        if first.keys() != second.keys():
            return []
        gaps = [Gap(task, first[task], second[task]) for task in first]
        return sorted(gaps, key=lambda gap: -self._direction * gap.difference)

    @cached_property
    def difference(self) -> Difference | None:
        first, second = ([each.task_terms[gap.part] for gap in self.by_task] for each in (self.first, self.second))
        return paired_difference(first, second)

    @property
    def gap(self) -> float | None:
        if self.difference:
            return self.difference.mean
        first, second = (standing.metrics.get(self.metric.key) for standing in (self.first, self.second))
        return None if first is None or second is None else float(first - second)

    @property
    def wins(self) -> tuple[int, int]:
        leads = [self._direction * gap.difference for gap in self.by_task]
        return sum(lead > EPSILON for lead in leads), sum(lead < -EPSILON for lead in leads)

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return "These two cannot be compared yet: one of them has no finished round."
        (leader, other), (won, lost) = self.names, self.wins
        if self._direction * self.gap < 0:
            leader, other, won, lost = other, leader, lost, won
        size = formatting.figure(abs(self.gap), self.metric.format_spec)
        if self.difference is None:
            if abs(self.gap) <= EPSILON:
                return f"{leader} and {other} have the same score."
            return f"{leader} leads {other} by {size}, but they share too few per-task scores to rule out chance."
        if self.difference.is_clear:
            record = f"ahead on {won} of {len(self.by_task)} tasks"
            return f"{leader} is better than {other}: {record}, and by {size}, which is more than chance explains."
        record = f"they win {won} task{'s' * (won != 1)} each" if won == lost else f"the tasks go {won} to {lost}"
        few = f" on only {len(self.by_task)} tasks" if len(self.by_task) < FEWEST_TASKS else ""
        return f"{leader} and {other} cannot be told apart: {record}, and a gap of {size} is within chance{few}."

    @cached_property
    def results(self) -> tuple[dict[str, TaskStanding], dict[str, TaskStanding]]:
        both = list(TaskStanding.objects.filter(standing__in=[self.first, self.second]))
        first, second = ({r.task: r for r in both if r.standing_id == s.pk} for s in (self.first, self.second))
        return first, second

    def task_gap(self, metric: Metric, task: str) -> float | None:
        first, second = (results[task].metrics.get(metric.key) if task in results else None for results in self.results)
        return None if first is None or second is None else float(first - second)

    def difference_in(self, metric: Metric) -> Difference | None:
        both = [[results[gap.part].metrics for gap in self.by_task if gap.part in results] for results in self.results]
        if any(len(tasks) < len(self.by_task) or metric.over(tasks) is None for tasks in both):
            return None
        return paired_difference(*(linearised(*fraction(metric, tasks)) for tasks in both))

    @cached_property
    def by_group(self) -> list[Gap[tuple[str, str]]]:
        """By task and group of items, the largest share first."""
        return self._by_part(lambda task, item: (task, item.group))

    @cached_property
    def by_kind(self) -> list[Gap[str]]:
        return self._by_part(lambda _task, item: item.kind)

    @property
    def _direction(self) -> int:
        return 1 if self.metric.higher_is_better else -1

    def _by_part(self, part_of: Callable[[str, Item], Key]) -> list[Gap[Key]]:
        sums: dict[Key, list[float]] = defaultdict(lambda: [0, 0, 0])
        is_pooled, item_count = bool(self.metric.ratio), sum(len(task.items) for task in self.tasks.values())
        scale = 100 if is_pooled else 1
        for name, task in self.tasks.items():
            first, second = (_item_means(results.get(name), len(task.items)) for results in self.results)
            if not first or not second:
                continue
            # Pooled, every item counts the same. Otherwise every task does, however many items it has.
            weight = 1 / item_count if is_pooled else 1 / len(task.items) / len(self.tasks)
            for item, one, other in zip(task.items, first, second, strict=True):
                total = sums[part_of(name, Item(*item))]
                total[0] += scale * weight * one
                total[1] += scale * weight * other
                total[2] += weight
        gaps = [Gap(part, one / weight, other / weight, one - other) for part, (one, other, weight) in sums.items()]
        return sorted(gaps, key=lambda gap: -abs(gap.share))


def _item_means(result: TaskStanding | None, count: int) -> list[float]:
    if result and result.metrics and not any(result.attempts):
        return [0.0] * count
    return list(result.item_means.tolist()) if result and len(result.item_scores) == count * 8 else []
