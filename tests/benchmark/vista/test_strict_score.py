"""The strict score on apps generated from a task's annotations, in the real browser."""

import random

import pytest

from anchorboard.demo.build import TASKS_DIR
from benchmark.vista.dataset import read_task
from tests.support import generated_apps
from tests.support.scoring import score_app


@pytest.fixture(params=["101_trail-guide", pytest.param("4_forum", marks=pytest.mark.full)])
def task(request):
    is_demo = (TASKS_DIR / request.param).is_dir()
    return read_task((TASKS_DIR if is_demo else request.getfixturevalue("shared_data") / "vista/tasks") / request.param)


def strict_scores(report):
    return {(page.name, r.anchor.id): r.strict.score for page in report.pages for r in page.anchors}


def test_a_faithful_app_scores_full_marks_and_each_fault_costs_only_its_own_anchor(task, tmp_path):
    faithful = score_app(task, generated_apps.faithful(task, tmp_path / "faithful"))
    assert faithful.metrics()["strict"] >= 0.95
    faults = generated_apps.seed_faults(task, random.Random(1))
    assert set(faults.values()) == set(generated_apps.FAULTS)
    before = strict_scores(faithful)
    after = strict_scores(score_app(task, generated_apps.faithful(task, tmp_path / "faulty", faults=faults)))
    assert {anchor for anchor in before if after[anchor] != before[anchor]} == set(faults)
    assert all(after[anchor] < before[anchor] for anchor in faults)


def test_an_app_where_nothing_works_scores_nothing(task, tmp_path):
    metrics = score_app(task, generated_apps.faithful(task, tmp_path, works=False)).metrics()
    assert metrics["strict"] <= 0.05 < metrics["score"]


@pytest.mark.parametrize(
    "junk", [{}, pytest.param({"labelled": True, "stuffed": "grid"}, marks=pytest.mark.full)], ids=["blank", "stuffed"]
)
def test_junk_that_pleases_vista_scores_little(task, tmp_path, junk):
    metrics = score_app(task, generated_apps.junk(task, tmp_path, **junk)).metrics()
    assert metrics["strict"] <= 0.15 < metrics["score"]
