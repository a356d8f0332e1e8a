from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


class Worker(models.Model):
    """One `worker` or `serve` command. It is known here, not to Redis, so that losing Redis does not lose it."""

    name = models.CharField(max_length=200, unique=True)
    slots = models.PositiveIntegerField(help_text="How many runs it scores at a time.")
    queues = models.JSONField(default=list, help_text="Those that it can take jobs from just now.")
    heartbeat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def live_slots(cls) -> Counter[str]:
        """By queue. Every worker is on the default one."""
        slots: Counter[str] = Counter()
        for live in cls.objects.filter(heartbeat_at__gte=timezone.now() - timedelta(seconds=settings.LEASE_SECONDS)):
            slots.update(dict.fromkeys(live.queues, live.slots))
        return slots
