import json
import shutil

import pytest

from anchorboard.demo.build import TASKS_DIR
from benchmark.faults import BadInput
from benchmark.vista.dataset import find_task_folders, read_task
from benchmark.vista.eval_result import read_eval_result, to_eval_result
from benchmark.vista.plugin import VISTA
from benchmark.vista.task import VistaTask


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(TASKS_DIR, tmp_path / "download" / "tasks")


def test_the_public_dataset_has_the_anchors_that_its_authors_count(shared_data):
    tasks = [read_task(folder) for folder in find_task_folders(shared_data / "vista")]
    pages = [page for task in tasks for page in task.pages]
    assert (len(tasks), len(pages), sum(len(page.pins) for page in pages)) == (10, 126, 458)
    assert sum(anchor.tier == "critical" for page in pages for anchor in page.anchors) == 2049
    assert [task.name for task in tasks if task.pages[0].scale == 2] == ["1_newsletter", "4_forum"]
    assert VistaTask.decode(tasks[0].encode()) == tasks[0]


def test_published_results_read_back_to_their_own_summary(shared_data):
    run = shared_data / "trajectories/_runs_cursor_grok4.6_high_3x/r1_6_chat_c4_cursor"
    data = (run / "eval_result.json").read_bytes()
    ours = to_eval_result(read_eval_result(read_task(shared_data / "vista/tasks/6_chat"), "c4", data))
    theirs = json.loads(data)
    assert {key: ours["summary"][key] for key in theirs["summary"]} == theirs["summary"] | {"model": None}
    assert all(set(row) == set(other) for row, other in zip(ours["results"], theirs["results"], strict=True))
    with pytest.raises(BadInput, match="no result for anchor"):
        read_eval_result(read_task(shared_data / "vista/tasks/4_forum"), "c4", data)


def test_the_checksum_ignores_images_encodings_and_top_folders(copy):
    for image in copy.rglob("*.png"):
        image.unlink()
    for file in [*copy.rglob("*.json"), *copy.rglob("*.md")]:
        file.write_text(file.read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    assert VISTA.evaluator.read_dataset(copy.parents[1]).checksum == VISTA.evaluator.read_dataset(TASKS_DIR).checksum


def test_an_edited_anchor_makes_another_suite(copy):
    file = min(copy.glob("*/interaction/*.json"))
    page = json.loads(file.read_bytes())
    page["annotations"][0]["bbox_png"]["x"] += 1
    file.write_text(json.dumps(page))
    assert VISTA.evaluator.read_dataset(copy).checksum != VISTA.evaluator.read_dataset(TASKS_DIR).checksum


@pytest.mark.parametrize("content", ["{", "[]", '{"page_name": "1_Home", "annotations": []}'])
def test_a_broken_annotation_file_is_named(copy, content):
    file = min(copy.glob("*/interaction/*.json"))
    file.write_text(content)
    with pytest.raises(BadInput, match=file.name):
        VISTA.evaluator.read_dataset(copy)


def test_a_renamed_task_keeps_its_pins(copy):
    task = min(copy.iterdir())
    pins = [page.pins for page in read_task(task).pages]
    assert [page.pins for page in read_task(task.rename(copy / "Renamed")).pages] == pins


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("Copy of {}", "", "", "two annotation files"),
        ("{}", '"01_Home"', '"01_Start"', "names the page 01_Home"),
        ("{}", '"01_Home"', '"../Home"', "page_name"),
        ("{}", '"x": ', '"x": NaN, "was": ', "bbox_png.x"),
    ],
)
def test_annotations_that_would_be_misread_are_refused(copy, name, old, new, cause):
    file = min(copy.glob("*/interaction/*.json"))
    file.with_name(name.format(file.name)).write_text(file.read_text().replace(old, new))
    with pytest.raises(BadInput, match=cause):
        VISTA.evaluator.read_dataset(copy)
