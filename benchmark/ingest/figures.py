"""Leaderboards, and the per-task scores behind them, as a benchmark's authors published them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from django.db import transaction

from benchmark.faults import BadInput
from benchmark.ingest.tables import Row, read_table
from benchmark.models import Entrant, PublishedResult
from benchmark.models.entrants import IDENTITY
from benchmark.plugin import Benchmark
from benchmark.registry import BENCHMARKS
from benchmark.signals import results_changed

SHIPPED = Path(__file__).parent / "published"
# published/README.md gives the sources.
SHIPPED_DATES = {
    "vista.csv": date(2026, 8, 19),
    "vista-per-task.csv": date(2026, 8, 19),
    "frontalk.csv": date(2026, 1, 9),
}


@dataclass(frozen=True)
class Figures:
    file: Path
    benchmark: Benchmark
    rows: list[Row]

    @property
    def is_per_task(self) -> bool:
        return any("task" in row.cells for row in self.rows)


def find_figures(files: Iterable[Path]) -> list[Figures]:
    """Leaderboards come first, because per-task scores attach to their rows."""
    found = (
        Figures(file, benchmark, rows)
        for file in files
        for benchmark in BENCHMARKS.values()
        if (rows := read_table(file, "model", benchmark.figure_columns))
    )
    return sorted(found, key=lambda figures: figures.is_per_task)


@transaction.atomic
def load_shipped_figures() -> None:
    """Only for benchmarks that have no figures yet, so that a host's newer ones stay."""
    present = set(PublishedResult.objects.values_list("benchmark", flat=True))
    for figures in find_figures(SHIPPED / name for name in SHIPPED_DATES):
        if figures.benchmark.key not in present:
            store_figures(figures, SHIPPED_DATES[figures.file.name])


@transaction.atomic
def store_figures(figures: Figures, as_of: date | None = None) -> int:
    """Returns how many published results were added or changed. A bad cell changes none."""
    changed = _store_task_scores(figures) if figures.is_per_task else _store_leaderboard(figures, as_of)
    for entrant_id in {result.entrant_id for result in changed}:
        results_changed.send(PublishedResult, entrant_id=entrant_id)
    return len(changed)


def _identity(row: Row) -> dict[str, str]:
    identity = {column: row.text(column) for column in IDENTITY}
    if not identity["model"]:
        raise row.complain("model", "every row needs one")
    for column, text in identity.items():
        if len(text) > (longest := getattr(Entrant._meta.get_field(column), "max_length", 0)):
            raise row.complain(column, f"it should have at most {longest} characters")
    return identity


def _entrant(row: Row) -> Entrant:
    identity = _identity(row)
    known = Entrant.objects.filter(owner=None, **{f"{column}__iexact": text for column, text in identity.items()})
    return known.first() or Entrant.objects.create(**identity)


def _metrics_by_condition(row: Row, benchmark: Benchmark) -> dict[str, dict[str, float]]:
    metrics: dict[str, dict[str, float]] = defaultdict(dict)
    for heading, column in benchmark.figure_columns.items():
        if (value := row.number(heading, column.full_marks)) is not None:
            metrics[column.condition][column.metric] = value
    return metrics


def _store_leaderboard(figures: Figures, as_of: date | None) -> list[PublishedResult]:
    changed, seen = [], set()
    full_marks = max(column.full_marks for column in figures.benchmark.figure_columns.values())
    for row in figures.rows:
        for condition, metrics in _metrics_by_condition(row, figures.benchmark).items():
            entrant = _entrant(row)
            if (entrant.pk, condition) in seen:
                raise row.complain("model", "an earlier row has the same model, harness, version and effort")
            seen.add((entrant.pk, condition))
            values = {
                "metrics": metrics,
                "standard_deviation": row.number("sd", full_marks),
                "tasks_averaged": row.whole_number("apps", 1e6),
                "tokens_per_task": row.whole_number("tokens_per_task"),
                "cost_per_task_usd": row.number("cost_per_task_usd"),
                "note": row.text("note"),
            } | ({"as_of": as_of} if as_of else {})
            key: dict[str, Any] = {"entrant": entrant, "benchmark": figures.benchmark.key, "condition": condition}
            old = PublishedResult.objects.filter(**key).first()
            if old is None or any(getattr(old, name) != value for name, value in values.items()):
                # New figures do not inherit the old ones' date.
                changed.append(PublishedResult.objects.update_or_create(values | {"as_of": as_of}, **key)[0])
    return changed


def _store_task_scores(figures: Figures) -> list[PublishedResult]:
    results = list(PublishedResult.objects.filter(benchmark=figures.benchmark.key).select_related("entrant"))
    scores: dict[PublishedResult, dict[tuple[int, str], dict[str, float]]] = defaultdict(dict)
    for row in figures.rows:
        if not row.text("task"):
            raise row.complain("task", "every row needs one")
        key = (row.whole_number("round", 1000) or 1, row.text("task"))
        for condition, metrics in _metrics_by_condition(row, figures.benchmark).items():
            own = scores[_result_of(row, condition, results)]
            if key in own:
                raise row.complain("task", "an earlier row has the same entrant, task and round")
            own[key] = metrics
    changed = []
    for result, own in scores.items():
        entries: list[dict[str, Any]] = [{"task": t, "round": n, "metrics": m} for (n, t), m in sorted(own.items())]
        if entries != result.task_scores:
            result.task_scores = entries
            result.save(update_fields=["task_scores"])
            changed.append(result)
    return changed


def _result_of(row: Row, condition: str, results: list[PublishedResult]) -> PublishedResult:
    stated = {column: text.casefold() for column, text in _identity(row).items() if text}
    matches = [
        result
        for result in results
        if result.condition == condition
        and all(getattr(result.entrant, column).casefold() == text for column, text in stated.items())
    ]
    if len(matches) > 1:
        raise row.complain("model", "several published rows fit, so add harness, harness_version and effort columns")
    if not matches:
        raise BadInput(f"{row.place}: no published row is {' '.join(stated.values())}. Ingest its leaderboard first.")
    return matches[0]
