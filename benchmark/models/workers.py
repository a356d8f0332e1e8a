from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


class Worker(models.Model):
    """One `worker` or `serve` command. It is known here, not to Redis, so that losing Redis does not lose it."""

    name = models.CharField(max_length=200, unique=True)
    slots = models.PositiveIntegerField(help_text="How many runs it scores at a time.")
    heartbeat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def live_slots(cls) -> int:
        live = cls.objects.filter(heartbeat_at__gte=timezone.now() - timedelta(seconds=settings.LEASE_SECONDS))
        return live.aggregate(slots=models.Sum("slots"))["slots"] or 0
