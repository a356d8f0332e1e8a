"""The authors' ingested logs that may lie behind one of their published rows. Only names connect the two."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models import Count
from django.urls import reverse

from benchmark.models import Entrant
from replays.models import Trajectory


class LogSet(NamedTuple):
    collection: str
    model: str
    size: int

    @property
    def url(self) -> str:
        return f"{reverse('replays:list')}?{urlencode({'collection': self.collection, 'model': self.model})}"


def log_sets(entrant: Entrant) -> list[LogSet]:
    """Those of the entrant's model and harness, and of its harness version where both name one."""
    family = re.split(r"[ -]", entrant.harness)[0]
    ingested = Trajectory.objects.filter(owner=None, is_public=True, harness__istartswith=family).exclude(import_key="")
    sets = ingested.values_list("collection", "model", "harness_version").annotate(Count("pk")).order_by("collection")
    words = re.findall(r"[^\W_]+", entrant.model)
    # "Opus 4" is not "opus-4-7", though a date may follow a name.
    name = re.compile(r"[\W_]?".join(words) + r"(?!\d|[.-]\d\d?\b)", re.I)
    sizes: dict[tuple[str, str], int] = {}
    for collection, model, version, size in sets if family and words else ():
        if name.search(model or collection) and _may_be_one(version, entrant.harness_version):
            sizes[collection, model] = sizes.get((collection, model), 0) + size
    return [LogSet(*key, size) for key, size in sizes.items()]


def _may_be_one(logged: str, published: str) -> bool:
    return not (logged and published) or bool(re.search(rf"(?<![\d.]){re.escape(published)}(?!\d)", logged))
