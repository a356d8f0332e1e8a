"""Turns an entrant's runs and published figures into its stored standings."""

import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from benchmark.models import Entrant, Evaluation, Origin, PublishedResult, Run, Task
from benchmark.plugin import Item, Metric
from benchmark.registry import BENCHMARKS
from leaderboard.formatting import natural_order
from leaderboard.models import Cohort, Standing, TaskStanding
from leaderboard.registry import RESULT_PAGES
from leaderboard.result_pages import PASS_MARK, ItemScores
from leaderboard.uncertainty import bootstrap_interval, linearised
from replays.models import Trajectory

TOKEN_PARTS = ("input", "cache_write", "cache_read", "output", "undivided")


@dataclass(frozen=True)
class Attempt:
    """One task of one round. Published figures have no run, and an unfinished run has no metrics."""

    metrics: Mapping[str, float] | None
    run: Run | None = None
    # Those of the ranking metric, and all of them.
    item_scores: Sequence[float] = ()
    all_item_scores: ItemScores = field(default_factory=dict)


Round = dict[str, Attempt]


@dataclass
class Draft:
    standing: Standing
    # Each task's items, by its name.
    tasks: dict[str, list[Item]]
    rounds: list[Round] = field(default_factory=list)
    published: PublishedResult | None = None

    @property
    def finished_rounds(self) -> list[Round]:
        return [round_ for round_ in self.rounds if all(attempt.metrics is not None for attempt in round_.values())]

    @property
    def scored_round_count(self) -> int:
        return sum(any(attempt.metrics is not None for attempt in round_.values()) for round_ in self.rounds)


@transaction.atomic
def refresh_standings(entrant_id: int, **_signal: object) -> None:
    # The lock makes workers that finish two runs of one entrant at once take turns.
    entrant = Entrant.objects.select_for_update(no_key=True).filter(pk=entrant_id).first()
    if entrant is None:
        return
    drafts = _drafts_from_runs(entrant)
    for result in entrant.published_results.filter(benchmark__in=BENCHMARKS):
        behind = [draft for draft in drafts if _is_evidence_for(draft.standing, result)]
        drafts = [draft for draft in drafts if draft not in behind]
        drafts.append(_draft_from_published(result, behind))

    rounds_scored: Counter[object] = Counter()
    for draft in drafts:
        rounds_scored[_place(draft.standing)] += draft.scored_round_count
    deleted = Counter(entrant.deleted_rounds.values_list("suite", "condition"))

    # Links to a comparison name standings, so one that stays keeps its id.
    stored = {
        (_place(standing), standing.is_public): standing.pk for standing in Standing.objects.filter(entrant=entrant)
    }
    TaskStanding.objects.filter(standing__entrant=entrant).delete()
    for draft in drafts:
        standing = draft.standing
        standing.pk = stored.pop((_place(standing), standing.is_public), None)
        standing.rounds = draft.scored_round_count
        standing.rounds_scored = rounds_scored[_place(standing)]
        if standing.suite_id and standing.origin == Origin.SCORED_HERE:
            standing.rounds_scored += deleted[standing.suite_id, standing.condition]
        standing.revision = random.getrandbits(31)
        task_standings = _add_up(draft)
        standing.save()
        TaskStanding.objects.bulk_create(task_standings)
    Standing.objects.filter(pk__in=stored.values()).delete()


def note_rename(instance: User, update_fields: Collection[str] | None, **_signal: object) -> None:
    """Rows are kept as drawn, with their owner's name in them."""
    if update_fields is None or User.USERNAME_FIELD in update_fields:
        Standing.objects.filter(entrant__owner=instance).update(revision=random.getrandbits(31))


def _place(standing: Standing) -> tuple[str, int | None, str, Cohort]:
    return standing.benchmark, standing.suite_id, standing.condition, standing.cohort


def _drafts_from_runs(entrant: Entrant) -> list[Draft]:
    runs = (
        Run.objects.filter(submission__entrant=entrant, submission__suite__benchmark__in=BENCHMARKS)
        .select_related("submission__suite", "trajectory")
        .prefetch_related("evaluations")
        .order_by("submission_id", "round")
    )
    rounds: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        rounds[run.submission_id, run.condition, run.round].append(run)
    task_names: dict[int, str] = {}
    suite_tasks: dict[int, dict[str, list[Item]]] = defaultdict(dict)
    for task in Task.objects.filter(suite__in={run.submission.suite_id for run in runs}):
        task_names[task.pk] = task.name
        suite_tasks[task.suite_id][task.name] = [Item(*item) for item in task.items]

    drafts: dict[object, Draft] = {}
    for round_runs in rounds.values():
        submission = round_runs[0].submission
        for rules_version, judge in _scorings(round_runs):
            standing = Standing(
                entrant=entrant,
                benchmark=submission.suite.benchmark,
                suite=submission.suite,
                condition=round_runs[0].condition,
                origin=submission.origin,
                rules_version=rules_version,
                judge=judge,
                front_end_only=any(run.front_end_only for run in round_runs),
                is_public=submission.is_public,
            )
            key = (_place(standing), standing.is_public)
            draft = drafts.setdefault(key, Draft(standing, suite_tasks[submission.suite_id]))
            attempts = {task_names[run.task_id]: _attempt(run, standing) for run in round_runs}
            if submission.origin != Origin.SCORED_HERE:
                # Nothing here will ever score these: a run that came without a result is a missing one.
                attempts = {name: attempt for name, attempt in attempts.items() if attempt.metrics is not None}
            draft.rounds.append(attempts)
    return list(drafts.values())


def _scorings(runs: list[Run]) -> list[tuple[str, str]]:
    """The rules and judges by which a round has been, or is being, scored."""
    found = {(evaluation.rules_version, evaluation.judge) for run in runs for evaluation in run.evaluations.all()}
    submission = runs[0].submission
    evaluator = BENCHMARKS[submission.suite.benchmark].evaluator
    is_pending = submission.origin == Origin.SCORED_HERE and any(run.status != Run.Status.SCORED for run in runs)
    if evaluator and is_pending:
        found.add((evaluator.rules_version, submission.judge))
    return sorted(found)


def _attempt(run: Run, standing: Standing) -> Attempt:
    evaluation: Evaluation
    for evaluation in run.evaluations.all():
        if (evaluation.rules_version, evaluation.judge) == (standing.rules_version, standing.judge):
            scores = evaluation.item_scores
            return Attempt(evaluation.metrics, run, scores.get(_ranking_key(standing), ()), scores)
    return Attempt(None, run)


def _ranking_key(standing: Standing) -> str:
    return BENCHMARKS[standing.benchmark].metrics[0].key


def _is_evidence_for(standing: Standing, result: PublishedResult) -> bool:
    place = (standing.origin, standing.benchmark, standing.condition)
    return standing.is_public and place == (Origin.PUBLISHED, result.benchmark, result.condition)


def _draft_from_published(result: PublishedResult, behind: list[Draft]) -> Draft:
    """The authors' figures, with whichever of their runs were ingested as the evidence behind them."""
    rounds: dict[int, Round] = defaultdict(dict)
    tasks: dict[str, list[Item]] = {}
    for draft in behind:
        tasks |= draft.tasks
        for round_ in draft.rounds:
            for name, attempt in round_.items():
                rounds[attempt.run.round if attempt.run else 0][name] = attempt
    for score in result.task_scores:
        tasks.setdefault(score["task"], [])
        round_ = rounds[score["round"]]
        round_[score["task"]] = replace(round_.get(score["task"], Attempt(None)), metrics=score["metrics"])
    standing = Standing(
        entrant_id=result.entrant_id,
        benchmark=result.benchmark,
        condition=result.condition,
        origin=Origin.PUBLISHED,
        is_public=True,
    )
    tasks = {name: tasks[name] for name in sorted(tasks, key=natural_order)}
    return Draft(standing, tasks, [rounds[number] for number in sorted(rounds)], result)


def _add_up(draft: Draft) -> list[TaskStanding]:
    standing, finished = draft.standing, draft.finished_rounds
    benchmark = BENCHMARKS[standing.benchmark]
    ranking = benchmark.metrics[0]
    results = [attempt.metrics for round_ in finished for attempt in round_.values() if attempt.metrics is not None]
    # A metric that some run lacks is unknown, not 0.
    keys = [key for key in (results[0] if results else ()) if all(key in result for result in results)]
    # Ingested runs may be only some of those behind a published figure. Then a gap is unknown too.
    is_whole = not draft.published or bool(draft.published.task_scores)

    def figures(round_: Round, task: str) -> dict[str, float]:
        """A task that a round left out counts 0, and its items count as failed."""
        left_out = benchmark.left_out(len(draft.tasks[task])) if benchmark.left_out else {}
        metrics = (task in round_ and round_[task].metrics) or left_out
        return {key: metrics.get(key, 0) for key in keys}

    task_standings = []
    for task, items in draft.tasks.items():
        counted = [round_ for round_ in finished if is_whole or task in round_]
        own = [figures(round_, task) for round_ in counted]
        means = {key: statistics.fmean(each[key] for each in own) for key in keys if own}
        task_standings.append(
            TaskStanding(
                standing=standing,
                task=task,
                metrics=means | _known_over(benchmark.metrics, own),
                attempts=[_describe(round_[task], ranking.key) if task in round_ else {} for round_ in draft.rounds],
                item_scores=_pack_items([round_.get(task) for round_ in counted], len(items)),
            )
        )
    by_task = [task.metrics for task in task_standings]
    if is_whole:
        standing.metrics = _known_over(benchmark.metrics, by_task)
    else:
        standing.rounds = standing.rounds_scored = 0
    for metric in benchmark.metrics:
        if metric.key in standing.metrics and (interval := bootstrap_interval(*fraction(metric, by_task))):
            standing.intervals[metric.key] = interval
    if ranking.key in standing.metrics:
        standing.task_means = {task.task: task.metrics.get(ranking.key, 0) for task in task_standings}
        standing.task_terms = dict(zip(draft.tasks, linearised(*fraction(ranking, by_task)), strict=True))
        standing.round_scores = [ranking.over([figures(r, task) for task in draft.tasks]) or 0 for r in finished]
        standing.standard_deviation = statistics.stdev(standing.round_scores) if len(finished) > 1 else None
    standing.tasks_run = min(map(len, draft.rounds), default=None)
    standing.tasks_total = len(draft.tasks) or None

    open_runs = [a.run for round_ in draft.rounds for a in round_.values() if a.run and a.metrics is None]
    standing.runs_errored = sum(run.status == Run.Status.ERROR for run in open_runs)
    standing.runs_waiting = len(open_runs) - standing.runs_errored
    _add_item_figures(standing, finished, draft.tasks)
    runs = [attempt.run for round_ in draft.rounds for attempt in round_.values() if attempt.run]
    standing.labels = sorted({label for run in runs for label in run.labels})
    _add_usage(standing, [attempt.run for round_ in finished for attempt in round_.values() if attempt.run])
    if draft.published:
        _prefer_published(standing, draft.published)
    return task_standings


def _known_over(metrics: Iterable[Metric], tasks: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {metric.key: value for metric in metrics if (value := metric.over(tasks)) is not None}


def fraction(metric: Metric, tasks: Sequence[Mapping[str, float]]) -> tuple[list[float], list[float]]:
    """Each task's part and whole, such that the metric is Σ parts / Σ wholes."""
    if metric.ratio is None:
        return [task[metric.key] for task in tasks], [1] * len(tasks)
    part, whole = metric.ratio
    return [100 * task[part] for task in tasks], [task[whole] for task in tasks]


def _prefer_published(standing: Standing, result: PublishedResult) -> None:
    standing.metrics |= result.metrics
    if result.standard_deviation is not None:
        standing.standard_deviation = result.standard_deviation
    # The board, which sees the other published rows, knows how many tasks a full round has.
    standing.tasks_run, standing.tasks_total = result.tasks_averaged, None
    standing.tokens, standing.cost_usd = result.tokens_per_task, result.cost_per_task_usd
    standing.cost_is_estimate = False
    standing.note, standing.as_of = result.note, result.as_of


def _describe(attempt: Attempt, ranking: str) -> dict[str, Any]:
    described = {
        "score": (attempt.metrics or {}).get(ranking),
        "run": attempt.run and attempt.run.pk,
        "status": attempt.run.status if attempt.run and attempt.metrics is None else None,
    }
    return {key: value for key, value in described.items() if value is not None}


def _pack_items(attempts: list[Attempt | None], count: int) -> bytes:
    known = [attempt.item_scores for attempt in attempts if attempt and count and len(attempt.item_scores) == count]
    if not known:
        return b""
    scores = np.array(known)
    # As in the score itself, a round that left the task out counts 0.
    means = scores.sum(axis=0) / (len(known) + attempts.count(None))
    return np.array([means, scores.max(axis=0)], "<f4").tobytes()


def _add_item_figures(standing: Standing, rounds: list[Round], tasks: dict[str, list[Item]]) -> None:
    known = [
        (tasks[task], attempt.item_scores)
        for round_ in rounds
        for task, attempt in round_.items()
        if len(attempt.item_scores) == len(tasks[task])
    ]
    # A pooled score fails the items of a task that was left out, so its parts must too.
    if known and BENCHMARKS[standing.benchmark].metrics[0].ratio:
        known += [(items, [0] * len(items)) for round_ in rounds for task, items in tasks.items() if task not in round_]
    scored = [pair for items, scores in known for pair in zip(items, scores, strict=True)]
    standing.pass_rates = _pass_rates([(item.kind, score) for item, score in scored])
    if pages := RESULT_PAGES.get(standing.benchmark):
        if pages.groups_are_in_order:
            standing.group_rates = _pass_rates([(item.group, score) for item, score in scored])
        by_round = [{task: attempt.all_item_scores for task, attempt in round_.items()} for round_ in rounds]
        standing.breakdown = pages.breakdown(tasks, by_round)


def _pass_rates(scores: list[tuple[str, float]]) -> dict[str, float]:
    passed = Counter(part for part, score in scores if score >= PASS_MARK)
    return {part: passed[part] / count for part, count in Counter(part for part, _score in scores).items()}


def _add_usage(standing: Standing, runs: list[Run]) -> None:
    """A run without a log may state its own tokens, and a cost from a price list."""
    logs = [run.trajectory for run in runs if run.trajectory]
    standing.tokens = _median_of_known(run.trajectory.fresh_tokens if run.trajectory else run.tokens for run in runs)
    standing.cost_usd = _median_of_known((run.trajectory or run).cost_usd for run in runs)
    is_estimated = any(log.cost_kind not in ("", Trajectory.CostKind.REPORTED) for log in logs)
    standing.cost_is_estimate = is_estimated or any(run.cost_usd is not None and not run.trajectory for run in runs)
    standing.seconds = _median_of_known(log.wall_seconds for log in logs)
    parts = {part: _median_of_known(getattr(log, f"{part}_tokens") for log in logs) for part in TOKEN_PARTS}
    standing.token_parts = {part: count for part, count in parts.items() if count}
    work = sum((Counter(log.work_counts) for log in logs), Counter[str]())
    standing.work_shares = {kind: count / work.total() for kind, count in work.items()}


def _median_of_known(values: Iterable[float | None]) -> float | None:
    """The median, which is what VISTA publishes: one runaway log does not move it."""
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None
