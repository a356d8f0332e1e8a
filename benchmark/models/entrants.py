from django.conf import settings
from django.db import models

IDENTITY = ["model", "harness", "harness_version", "effort"]


class Origin(models.TextChoices):
    SCORED_HERE = "scored", "scored here"
    PUBLISHED = "published", "published"
    SELF_REPORTED = "self", "self-reported"


class Entrant(models.Model):
    """One owner's model × harness × harness version × effort. The site's own rows have no owner."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    model = models.CharField(max_length=120)
    harness = models.CharField(max_length=80, blank=True)
    harness_version = models.CharField(max_length=60, blank=True)
    effort = models.CharField(max_length=30, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", *IDENTITY], name="one_entrant_per_owner"),
            models.UniqueConstraint(fields=IDENTITY, condition=models.Q(owner=None), name="one_site_entrant"),
        ]

    def __str__(self) -> str:
        return self.model


class PublishedResult(models.Model):
    """A row of a leaderboard as the benchmark's authors published it. It needs no ingested suite."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="published_results")
    benchmark = models.CharField(max_length=30)
    condition = models.CharField(max_length=30)
    # By metric key. An unknown figure is absent.
    metrics = models.JSONField()
    # Over rounds, of the ranking metric.
    standard_deviation = models.FloatField(null=True, blank=True)
    tasks_averaged = models.PositiveIntegerField(null=True, blank=True)
    tokens_per_task = models.PositiveBigIntegerField(null=True, blank=True)
    cost_per_task_usd = models.FloatField(null=True, blank=True)
    note = models.TextField(blank=True)
    # [{"task": name, "round": number, "metrics": {…}}], where the authors gave them.
    task_scores = models.JSONField(default=list, blank=True)
    as_of = models.DateField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["entrant", "benchmark", "condition"], name="one_published_result")
        ]

    def __str__(self) -> str:
        return f"{self.entrant} on {self.benchmark} ({self.condition})"
