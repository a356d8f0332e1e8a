"""A benchmark's tasks become a suite."""

import hashlib
from collections.abc import Iterable, Iterator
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
    materials = [{name: _keep_material(folder, kept) for name, kept in t.materials.items()} for t in dataset.tasks]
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
            if images[position] or materials[position]:
                new_images += len(images[position].items() - task.images.items())
                task.images |= images[position]
                task.materials |= materials[position]
                task.save(update_fields=["images", "materials"])
    return IngestedSuite(suite, is_new, new_images)


def ingest_materials(folder: Path, suites: Iterable[Suite]) -> Iterator[tuple[Suite, int]]:
    """Yields each suite that the folder has materials for, and how many of its tasks they are for."""
    for suite in suites:
        tasks, served = {task.name: task for task in suite.tasks.defer("items")}, set()
        for name, key, content in BENCHMARKS[suite.benchmark].find_materials(folder, tasks):
            tasks[name].materials[key] = _keep_material(f"suites/{suite.checksum[:16]}", content)
            tasks[name].save(update_fields=["materials"])
            served.add(name)
        if served:
            yield suite, len(served)


def _names(benchmark: Benchmark, dataset: Dataset, is_demo: bool) -> dict[str, str]:
    slug, name = ("demo", "Demo") if is_demo else (benchmark.key, benchmark.name)
    if is_demo and Suite.objects.filter(slug=slug).exclude(benchmark=benchmark.key).exists():
        slug, name = f"demo-{benchmark.key}", f"{benchmark.name} demo"
    if Suite.objects.filter(slug=slug).exists():
        version = dataset.checksum[:8]
        slug, name = f"{slug}-{version}", f"{name} ({version})"
    return {"slug": slug, "name": name}


def _keep_image(folder: str, image: Path) -> str:
    with image.open("rb") as file:
        check_pixels(str(image), file, settings.LIMITS.image_pixels)
    return _keep(folder, image.read_bytes(), image.suffix.lower())


def _keep_material(folder: str, material: Path | bytes) -> str:
    return _keep(folder, material.read_bytes() if isinstance(material, Path) else material, "")


def _keep(folder: str, data: bytes, suffix: str) -> str:
    name = f"{folder}/{hashlib.sha256(data).hexdigest()[:24]}{suffix}"
    if default_storage.exists(name):
        if default_storage.size(name) == len(data):
            return name
        default_storage.delete(name)
    return store_bytes(name, data)
