"""Totals, stored when a score lands so that no page has to add up runs."""

from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property
from numpy.typing import NDArray

from benchmark.models import Entrant, Origin, Run, Suite
from benchmark.models.submissions import Visitor
from benchmark.registry import BENCHMARKS


class Cohort(NamedTuple):
    """What rows of one board and condition must share to be ranked against each other."""

    origin: str
    rules_version: str
    judge: str
    front_end_only: bool


class StandingQuerySet(models.QuerySet["Standing"]):
    def visible_to(self, visitor: Visitor) -> "StandingQuerySet":
        if getattr(visitor, "is_staff", False):
            return self
        if visitor.is_authenticated:
            return self.filter(models.Q(is_public=True) | models.Q(entrant__owner=visitor.pk))
        return self.filter(is_public=True)


class Standing(models.Model):
    """An entrant's rounds in one cohort. Its public rounds make one standing and its private rounds another."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="standings")
    benchmark = models.CharField(max_length=30)
    # None for figures that a benchmark's authors published.
    suite = models.ForeignKey(Suite, models.CASCADE, null=True, related_name="+")
    condition = models.CharField(max_length=30)
    origin = models.CharField(max_length=10, choices=Origin)
    rules_version = models.CharField(max_length=30, blank=True)
    judge = models.CharField(max_length=200, blank=True)
    front_end_only = models.BooleanField(default=False)
    is_public = models.BooleanField()
    # Drawn at random on every write: the sum over a board tells a process whether its copy is still good.
    revision = models.PositiveIntegerField(default=0)

    # By metric key. An unknown figure is absent.
    metrics = models.JSONField(default=dict)
    intervals = models.JSONField(default=dict)
    # These four are of the ranking metric. The terms are what is tested: see `uncertainty.linearised`.
    standard_deviation = models.FloatField(null=True)
    task_means = models.JSONField(default=dict)
    task_terms = models.JSONField(default=dict)
    round_scores = models.JSONField(default=list)

    # The row's own rounds; then those and its private and deleted ones, so that picking the best shows.
    rounds = models.PositiveIntegerField(default=0)
    rounds_scored = models.PositiveIntegerField(default=0)
    # Tasks in the row's smallest round, and in a full one.
    tasks_run = models.PositiveIntegerField(null=True)
    tasks_total = models.PositiveIntegerField(null=True)
    runs_waiting = models.PositiveIntegerField(default=0)
    runs_errored = models.PositiveIntegerField(default=0)

    # Medians over the runs whose logs give them.
    tokens = models.FloatField(null=True)
    token_parts = models.JSONField(default=dict)
    cost_usd = models.FloatField(null=True)
    cost_is_estimate = models.BooleanField(default=False)
    seconds = models.FloatField(null=True)
    work_shares = models.JSONField(default=dict)
    # The share of items that pass, by kind and by group.
    pass_rates = models.JSONField(default=dict)
    group_rates = models.JSONField(default=dict)
    # The benchmark's own further figures: see `ResultPages.breakdown`.
    breakdown = models.JSONField(default=list)
    # Those of any of its runs.
    labels = models.JSONField(default=list)

    note = models.TextField(blank=True)
    as_of = models.DateField(null=True)

    objects = StandingQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["benchmark", "is_public", "suite", "revision"])]

    def __str__(self) -> str:
        return f"{self.entrant} on {self.benchmark} ({self.condition})"

    def get_absolute_url(self) -> str:
        return f"{reverse('leaderboard:entrant', args=[self.entrant_id])}#row-{self.pk}"

    @cached_property
    def markup(self) -> dict[object, str]:
        """Where a process keeps this row as drawn. A board is drawn far more often than a standing changes."""
        return {}

    @property
    def interval(self) -> list[float] | None:
        """Of the ranking metric."""
        interval: list[float] | None = self.intervals.get(BENCHMARKS[self.benchmark].metrics[0].key)
        return interval

    @cached_property
    def run_query(self) -> str:
        """Makes a run's page show the scoring that this row counts."""
        return "?" + urlencode({"version": self.rules_version, "judge": self.judge}).removesuffix("&judge=")

    @property
    def cohort(self) -> Cohort:
        return Cohort(self.origin, self.rules_version, self.judge, self.front_end_only)

    @property
    def is_held(self) -> bool:
        return bool(self.runs_waiting or self.runs_errored)

    @property
    def lacks_tasks(self) -> bool:
        return self.tasks_run is not None and self.tasks_run < (self.tasks_total or 0)


class TaskStanding(models.Model):
    """One task of a standing."""

    standing = models.ForeignKey(Standing, models.CASCADE, related_name="tasks")
    # A name, not a key: published figures need no ingested suite.
    task = models.CharField(max_length=200, db_index=True)
    # Means over the finished rounds.
    metrics = models.JSONField(default=dict)
    # For each round {"score", "run", "status"}, less what is unknown; {} where the round left this task out.
    attempts = models.JSONField(default=list)
    # Two rows of float32, one column for each of the task's items: the mean score, and the best.
    item_scores = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return self.task

    @property
    def item_means(self) -> NDArray[np.float32]:
        return np.frombuffer(self.item_scores, "<f4").reshape(2, -1)[0]  # type: ignore[no-any-return]

    @property
    def item_bests(self) -> NDArray[np.float32]:
        return np.frombuffer(self.item_scores, "<f4").reshape(2, -1)[1]  # type: ignore[no-any-return]

    @property
    def scored_runs(self) -> list[int]:
        return [attempt["run"] for attempt in self.attempts if "run" in attempt and "score" in attempt]


class Audit(models.Model):
    """What a member of staff made of one of a judge's verdicts. It changes no score."""

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="+")
    # The model, in whichever mode, and the version of its prompts.
    judge = models.CharField(max_length=200)
    rules_version = models.CharField(max_length=30)
    # A mark outlives its run, so that deleting a submission cannot change a judge's record.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    # The key of the episode that gave the verdict.
    episode = models.CharField(max_length=64)
    kind = models.CharField(max_length=30)
    passed = models.BooleanField(help_text="What the judge said.")
    is_right = models.BooleanField()
    auditor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    marked_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "episode"], name="one_audit_per_verdict")]

    def __str__(self) -> str:
        return f"A {'right' if self.is_right else 'wrong'} verdict of {self.judge}"
