"""A benchmark's tasks become a suite."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from benchmark.images import check_pixels
from benchmark.models import Suite, Task
from benchmark.plugin import Benchmark, Dataset
from benchmark.registry import BENCHMARKS
from benchmark.storage import store_bytes


class IngestedSuite(NamedTuple):
    suite: Suite
    is_new: bool
    new_images: int


def ingest_datasets(folder: Path, *, is_demo: bool = False) -> list[IngestedSuite]:
    datasets = ((b, b.evaluator.read_dataset(folder)) for b in BENCHMARKS.values() if b.evaluator)
    return [_store(benchmark, dataset, is_demo) for benchmark, dataset in datasets if dataset]


def _store(benchmark: Benchmark, dataset: Dataset, is_demo: bool) -> IngestedSuite:
    # Files go first, named by their content: the transaction stays short, and a repeat finds them there.
    folder = f"suites/{dataset.checksum[:16]}"
    definitions = [_keep(folder, task.definition, "") for task in dataset.tasks]
    images = [{page: _keep_image(folder, file) for page, file in task.images.items()} for task in dataset.tasks]
    new_images = 0
    with transaction.atomic():
        suite, is_new = Suite.objects.get_or_create(
            checksum=dataset.checksum,
            defaults={"benchmark": benchmark.key, "is_demo": is_demo, **_names(benchmark, dataset, is_demo)},
        )
        for position, source in enumerate(dataset.tasks):
            task, _ = Task.objects.get_or_create(
                suite=suite,
                name=source.name,
                defaults={
                    "title": source.title[:200],
                    "position": position,
                    "definition": definitions[position],
                    "items": source.items,
                },
            )
            if added := dict(images[position].items() - task.images.items()):
                new_images += len(added)
                task.images |= added
                task.save(update_fields=["images"])
    return IngestedSuite(suite, is_new, new_images)


def _names(benchmark: Benchmark, dataset: Dataset, is_demo: bool) -> dict[str, str]:
    slug, name = ("demo", "Demo") if is_demo else (benchmark.key, benchmark.name)
    if Suite.objects.filter(slug=slug).exists():
        version = dataset.checksum[:8]
        slug, name = f"{slug}-{version}", f"{name} ({version})"
    return {"slug": slug, "name": name}


def _keep_image(folder: str, image: Path) -> str:
    with image.open("rb") as file:
        check_pixels(str(image), file, settings.LIMITS.image_pixels)
    return _keep(folder, image.read_bytes(), image.suffix.lower())


def _keep(folder: str, data: bytes, suffix: str) -> str:
    name = f"{folder}/{hashlib.sha256(data).hexdigest()[:24]}{suffix}"
    if default_storage.exists(name):
        if default_storage.size(name) == len(data):
            return name
        default_storage.delete(name)
    return store_bytes(name, data)
