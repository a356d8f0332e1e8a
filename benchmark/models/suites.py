from collections.abc import Mapping

from django.db import models

from benchmark.storage import StoredFiles


class Suite(models.Model):
    """One version of one benchmark's tasks."""

    benchmark = models.CharField(max_length=30)
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    checksum = models.CharField(max_length=64, unique=True)
    is_demo = models.BooleanField(default=False)
    hide_items = models.BooleanField(default=False, help_text="Keep the anchors and tests from everyone but staff.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Task(models.Model):
    """One app to build, or one dialogue."""

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="tasks")
    name = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    position = models.PositiveIntegerField()
    definition = models.FileField(max_length=300)
    # [group, id, kind] for each scored item: see `benchmark.plugin.Item`.
    items = models.JSONField(default=list)
    # Storage names by page. Images can be added later without making a new suite.
    images = models.JSONField(default=dict, blank=True)
    # Likewise by name: what agents and judges are given. They are never served.
    materials = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["suite", "name"], name="one_task_per_name")]

    def __str__(self) -> str:
        return self.name

    def read_definition(self) -> bytes:
        with self.definition.open() as file:
            return bytes(file.read())

    def read_materials(self) -> Mapping[str, bytes]:
        return StoredFiles(self.materials)
