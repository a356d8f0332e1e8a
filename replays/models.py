from datetime import timedelta

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.urls import reverse
from django.utils import timezone

# A live trajectory that has not been updated for this long has lost its recorder.
LONGEST_SILENCE = timedelta(seconds=60)
# The collection that the list of replays shows only when asked to.
JUDGE_EPISODES = "Judge episodes"


class TrajectoryQuerySet(models.QuerySet["Trajectory"]):
    def visible_to(self, user: AbstractBaseUser | AnonymousUser) -> "TrajectoryQuerySet":
        if getattr(user, "is_staff", False):
            return self
        if user.is_authenticated:
            return self.filter(models.Q(is_public=True) | models.Q(owner=user.pk))
        return self.filter(is_public=True)


class Trajectory(models.Model):
    """An agent's or a judge's recorded work. SQL holds its totals; its steps are files under `folder`.

    A number that the log does not give is null, and a name that it does not give is blank.
    """

    class Outcome(models.TextChoices):
        SUCCESS = "success", "Finished"
        FAILED = "failed", "Ended in an error"
        ABORTED = "aborted", "Aborted"
        INCOMPLETE = "incomplete", "No ending logged"

    class CostKind(models.TextChoices):
        REPORTED = "reported", "as the log reports it"
        ESTIMATED = "estimated", "estimated from LiteLLM's prices"
        OPERATOR = "operator", "estimated from this site's prices"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    is_public = models.BooleanField(default=False)
    title = models.CharField(max_length=300)
    # What it belongs with, such as a set of runs. The list of replays filters by it.
    collection = models.CharField(max_length=200, blank=True)
    # A lone upload is its owner's to delete. Any other follows whatever stored it.
    is_lone_upload = models.BooleanField(default=False)
    # Set where storing must be safe to repeat: a digest of the log and its place in an archive.
    import_key = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    format = models.CharField(max_length=30, blank=True)
    model = models.CharField(max_length=200, blank=True)
    harness = models.CharField(max_length=100, blank=True)
    harness_version = models.CharField(max_length=100, blank=True)

    # Four disjoint counts: `input_tokens` leaves out what was read from or written to the cache.
    input_tokens = models.BigIntegerField(null=True, blank=True)
    cache_read_tokens = models.BigIntegerField(null=True, blank=True)
    cache_write_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)
    # The counts cover only part of the run, so they are a lower bound.
    tokens_partial = models.BooleanField(default=False)
    # For a log that gives one sum and no split.
    undivided_tokens = models.BigIntegerField(null=True, blank=True)
    cost_usd = models.FloatField(null=True, blank=True)
    cost_kind = models.CharField(max_length=10, choices=CostKind, blank=True)
    wall_seconds = models.FloatField(null=True, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    step_count = models.PositiveIntegerField(default=0)
    tool_calls = models.PositiveIntegerField(null=True, blank=True)
    # Steps by kind of work: the keys are `replays.formats.steps.WORK_KINDS`.
    work_counts = models.JSONField(default=dict, blank=True)
    # What a reader should know about this log, in sentences: a cut line, totals that miss a leg.
    notes = models.JSONField(default=list, blank=True)

    folder = models.CharField(max_length=100, blank=True)
    # While its agent is at work: when it was last updated, and from how much of the log.
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    log_bytes = models.BigIntegerField(default=0)

    objects = TrajectoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "trajectories"
        constraints = [
            models.UniqueConstraint(fields=["import_key"], condition=~models.Q(import_key=""), name="imported_once")
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("replays:replay", args=[self.pk])

    def step_url(self, number: int) -> str:
        """Steps count from 1."""
        return reverse("replays:step", args=[self.pk, number])

    @property
    def is_running(self) -> bool:
        return self.heartbeat_at is not None and timezone.now() - self.heartbeat_at < LONGEST_SILENCE

    @property
    def version(self) -> str:
        """Changes whenever a live trajectory's page would."""
        return f"{self.log_bytes}-{self.is_running:d}"

    @property
    def fresh_tokens(self) -> int | None:
        """Non-cached input plus output, where both are known for the whole run."""
        if self.input_tokens is None or self.output_tokens is None or self.tokens_partial:
            return None
        return self.input_tokens + self.output_tokens
