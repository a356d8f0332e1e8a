from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    """What a job needs of its worker."""

    DEFAULT = "default", "a browser"
    DOCKER = "docker", "a Docker engine"
    JUDGE = "judge", "a judge"


class Job(models.Model):
    """Work that a worker claims by a lease: see `benchmark.jobs.leases`."""

    class Status(models.TextChoices):
        # Until staff approve its owner's account and, where a model is paid, a budget.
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

    queue = models.CharField(max_length=10, choices=Queue, default=Queue.DEFAULT)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    # Names the attempt that holds it. Only that attempt's writes count.
    lease = models.CharField(max_length=32, blank=True)
    worker = models.CharField(max_length=200, blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    # What its attempts did, a line a stage.
    journal = models.TextField(blank=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @staticmethod
    def afresh(status: "Job.Status") -> dict[str, object]:
        """The changes that start it over."""
        cleared = {"attempts": 0, "lease": "", "error": "", "stage": "", "progress": 0, "not_before": None}
        return {"status": status, **cleared}
