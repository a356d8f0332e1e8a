from django.conf import settings
from django.db import models

from benchmark.models.jobs import Job
from benchmark.models.runs import Run
from benchmark.models.submissions import Submission
from replays.models import Trajectory


class Budget(models.Model):
    """Staff's word that a model may be paid to judge a submission, and what it has cost."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="budget")
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    model = models.CharField(max_length=150)
    # US dollars for a million tokens.
    input_price = models.FloatField()
    output_price = models.FloatField()
    cap_usd = models.FloatField()
    spent_usd = models.FloatField(default=0)
    calls = models.PositiveIntegerField(default=0)
    # By lease, the most that its unanswered calls can cost. A killed job's stay: they may have been billed.
    reserved_usd = models.JSONField(default=dict, blank=True)
    is_exhausted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"${self.spent_usd:,.2f} of ${self.cap_usd:,.2f}"


class Episode(models.Model):
    """A judge's finished visit to one of a run's sites. Runs of one account share the file of an equal one."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="episodes")
    # Of the site's content, the test, the judge and its prompts.
    key = models.CharField(max_length=64, db_index=True)
    # In the benchmark's own encoding.
    outcome = models.BinaryField()
    # A zip in storage: the log, then its screenshots.
    files = models.CharField(max_length=100, db_index=True)
    # Made when somebody first opens it.
    trajectory = models.OneToOneField(Trajectory, models.SET_NULL, null=True, blank=True, related_name="episode")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_episode_per_key")]

    def __str__(self) -> str:
        return self.key


class Inquiry(Job):
    """A request to find out when one of a run's items stopped passing."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="inquiries")
    # As in `Evaluation.judge`.
    judge = models.CharField(max_length=200)
    group = models.CharField(max_length=200)
    item = models.IntegerField()
    # In the benchmark's own encoding. Empty until it is answered.
    answer = models.BinaryField(default=b"")

    class Meta:
        verbose_name_plural = "inquiries"
        constraints = [models.UniqueConstraint(fields=["run", "judge", "group", "item"], name="one_inquiry_per_item")]

    def __str__(self) -> str:
        return f"{self.run}, item {self.group}/{self.item}"

    @property
    def submission(self) -> Submission:
        return self.run.submission
