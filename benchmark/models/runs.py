from django.db import models

from benchmark.models.submissions import Submission
from benchmark.models.suites import Task
from replays.models import Trajectory


class Run(models.Model):
    """One entrant's attempt at one task. A round is the runs that share a submission, a condition and a number."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SCORED = "scored"
        # Our fault, after every retry. It holds the entry out of the ranking.
        ERROR = "error"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="runs")
    task = models.ForeignKey(Task, models.PROTECT, related_name="runs")
    condition = models.CharField(max_length=30)
    round = models.PositiveIntegerField(default=1)
    # Where its workspace is in the submission's archive.
    workspace = models.CharField(max_length=500, blank=True)
    front_end_only = models.BooleanField(default=False)
    trajectory = models.ForeignKey(Trajectory, models.SET_NULL, null=True, blank=True, related_name="+")

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "condition", "round", "task"], name="one_run_per_round")
        ]

    def __str__(self) -> str:
        return f"{self.task}, round {self.round}"


class Evaluation(models.Model):
    """One scoring of a run, by one version of the rules. It never changes; a rescore adds another."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="evaluations")
    rules_version = models.CharField(max_length=30)
    judge = models.CharField(max_length=200, blank=True)
    # These four are `benchmark.plugin.Scored`, stored.
    metrics = models.JSONField()
    item_scores = models.JSONField()
    report = models.FileField(max_length=300)
    failure = models.TextField(blank=True)
    # The storage folder of its observations and screenshots, shared with the evaluations rescored from them.
    evidence = models.CharField(max_length=300, blank=True)
    seconds = models.FloatField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "rules_version", "judge"], name="one_score_per_rules")]

    def __str__(self) -> str:
        return f"{self.run} by rules {self.rules_version}"

    def read_report(self) -> bytes:
        with self.report.open() as file:
            return bytes(file.read())
