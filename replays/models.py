from django.conf import settings
from django.db import models


class Trajectory(models.Model):
    """An agent's or a judge's recorded work."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    is_public = models.BooleanField(default=False)
    title = models.CharField(max_length=300)

    def __str__(self) -> str:
        return self.title
