from django.conf import settings
from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.db import models
from django.urls import reverse

from benchmark.models.accounts import is_approved
from benchmark.models.entrants import Entrant, Origin
from benchmark.models.jobs import Job
from benchmark.models.suites import Suite

Visitor = AbstractBaseUser | AnonymousUser


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def visible_to(self, visitor: Visitor) -> "SubmissionQuerySet":
        """Every view of a submission, its runs or their files starts here."""
        if getattr(visitor, "is_staff", False):
            return self
        if visitor.is_authenticated:
            return self.filter(models.Q(is_public=True) | models.Q(owner=visitor.pk))
        return self.filter(is_public=True)

    def managed_by(self, visitor: Visitor) -> "SubmissionQuerySet":
        if getattr(visitor, "is_staff", False):
            return self
        return self.filter(owner=visitor.pk) if visitor.is_authenticated else self.none()


class Submission(models.Model):
    """One upload or one launched batch. It is private until its owner publishes it."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="submissions")
    suite = models.ForeignKey(Suite, models.PROTECT, related_name="submissions")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.SCORED_HERE)
    is_public = models.BooleanField(default=False)
    # The zip as it came, and the name that it came under.
    archive = models.FileField(max_length=300, blank=True)
    name = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)
    # For self-reported results: the submission whose zip they were in.
    came_with = models.OneToOneField("self", models.CASCADE, null=True, blank=True, related_name="self_reported")

    # Where a paid model judges: how much of it is judged, and each mode's `benchmark.judging.Workload`.
    mode = models.CharField(max_length=20, blank=True)
    workloads = models.JSONField(default=dict, blank=True)
    # What its evaluations will have as their `judge`. Empty while it waits for a budget.
    judge = models.CharField(max_length=200, blank=True)

    objects = SubmissionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("benchmark:submission", args=[self.pk])

    @property
    def storage_folder(self) -> str:
        return f"submissions/{self.pk}"

    def waiting_status(self) -> Job.Status:
        """Every way onto the queue asks here."""
        is_paid_for = not self.mode or (self.judge and hasattr(self, "budget") and not self.budget.is_exhausted)
        return Job.Status.QUEUED if is_paid_for and is_approved(self.owner) else Job.Status.HELD


class Upload(models.Model):
    """A zip that has passed the checks and waits for its owner to confirm the entrant."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    archive = models.FileField(max_length=300)
    name = models.CharField(max_length=255)
    # `benchmark.intake.checks.Findings`, stored.
    findings = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("benchmark:upload", args=[self.pk])


class DeletedRound(models.Model):
    """All that stays of a deleted submission: that a round was scored. Quotas and round counts include it."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="deleted_rounds")
    suite = models.ForeignKey(Suite, models.CASCADE)
    condition = models.CharField(max_length=30)
    runs = models.PositiveIntegerField()
    submitted_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"A deleted round of {self.entrant}"
