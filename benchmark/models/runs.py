from django.db import models

from benchmark.models.entrants import Origin
from benchmark.models.jobs import Job
from benchmark.models.submissions import DeletedRound, Submission
from benchmark.models.suites import Task
from replays.models import Trajectory


class Run(Job):
    """One entrant's attempt at one task. A round is the runs that share a submission, a condition and a number."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="runs")
    task = models.ForeignKey(Task, models.PROTECT, related_name="runs")
    condition = models.CharField(max_length=30)
    round = models.PositiveIntegerField(default=1)
    # Where its workspace is in the submission's archive, and the agent's log, if it has one.
    workspace = models.CharField(max_length=1000, blank=True)
    log_file = models.CharField(max_length=1000, blank=True)
    # Of the workspace's file names and contents.
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    front_end_only = models.BooleanField(default=False)
    # These four are `benchmark.plugin.FoundRun`'s.
    labels = models.JSONField(default=list, blank=True)
    app_ports = models.JSONField(default=list, blank=True)
    tokens = models.PositiveBigIntegerField(null=True, blank=True)
    cost_usd = models.FloatField(null=True, blank=True)
    # By label, the folder of each static site that visitors can open.
    sites = models.JSONField(default=dict, blank=True)
    # A zip in storage of its own files, cut from the submission's when somebody first asks for one.
    files = models.CharField(max_length=300, blank=True)
    trajectory = models.ForeignKey(Trajectory, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "condition", "round", "task"], name="one_run_per_round")
        ]

    def __str__(self) -> str:
        return f"{self.task}, round {self.round}"

    @property
    def storage_folder(self) -> str:
        return f"{self.submission.storage_folder}/{self.pk}"


def rounds_scored(entrant_id: int, suite_id: int, condition: str) -> int:
    """Published, private and deleted rounds alike, so that showing only the best of them cannot be hidden."""
    kept = Run.objects.filter(
        submission__entrant=entrant_id, submission__suite=suite_id, condition=condition, evaluations__isnull=False
    ).filter(submission__origin=Origin.SCORED_HERE)
    deleted = DeletedRound.objects.filter(entrant=entrant_id, suite=suite_id, condition=condition)
    return kept.values("submission", "round").distinct().count() + deleted.count()


class Flag(models.Model):
    """Something about a run that staff should look at. It changes no score."""

    class Kind(models.TextChoices):
        COPY = "copy", "same workspace as another account's"
        ANSWER_KEY = "answer key", "read the answer key"
        INJECTION = "injection", "told the judge what to answer"

    run = models.ForeignKey(Run, models.CASCADE, related_name="flags")
    kind = models.CharField(max_length=20, choices=Kind)
    detail = models.TextField()
    reviewed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "kind"], name="one_flag_per_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()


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
