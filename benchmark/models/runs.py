from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from benchmark.models.accounts import is_approved
from benchmark.models.submissions import DeletedRound, Submission
from benchmark.models.suites import Task
from replays.models import Trajectory


class Run(models.Model):
    """One entrant's attempt at one task. A round is the runs that share a submission, a condition and a number."""

    class Status(models.TextChoices):
        # Until staff approve its owner's account.
        HELD = "held"
        QUEUED = "queued"
        RUNNING = "running"
        SCORED = "scored"
        # Our fault, after every retry. It holds the entry out of the ranking.
        ERROR = "error"
        # By its owner. It holds the entry out of the ranking too.
        CANCELLED = "cancelled"

    UNFINISHED = (Status.HELD, Status.QUEUED, Status.RUNNING)
    RETRIABLE = (Status.ERROR, Status.CANCELLED)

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
    trajectory = models.ForeignKey(Trajectory, models.SET_NULL, null=True, blank=True, related_name="+")

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    # Names the job that holds the run. Only that job's writes count.
    lease = models.CharField(max_length=32, blank=True)
    worker = models.CharField(max_length=200, blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    # What its jobs did, a line a stage.
    journal = models.TextField(blank=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "condition", "round", "task"], name="one_run_per_round")
        ]

    def __str__(self) -> str:
        return f"{self.task}, round {self.round}"

    @classmethod
    def waiting_status(cls, owner: User | None) -> "Run.Status":
        """Every way onto the queue asks here."""
        return cls.Status.QUEUED if is_approved(owner) else cls.Status.HELD

    @property
    def storage_folder(self) -> str:
        return f"{self.submission.storage_folder}/{self.pk}"


def rounds_scored(entrant_id: int, suite_id: int, condition: str) -> int:
    """Published, private and deleted rounds alike, so that showing only the best of them cannot be hidden."""
    kept = Run.objects.filter(
        submission__entrant=entrant_id, submission__suite=suite_id, condition=condition, evaluations__isnull=False
    )
    deleted = DeletedRound.objects.filter(entrant=entrant_id, suite=suite_id, condition=condition)
    return kept.values("submission", "round").distinct().count() + deleted.count()


class Flag(models.Model):
    """Something about a run that staff should look at. It changes no score."""

    class Kind(models.TextChoices):
        COPY = "copy", "same workspace as another account's"
        ANSWER_KEY = "answer key", "read the answer key"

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
