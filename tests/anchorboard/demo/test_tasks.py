import pytest
from PIL import Image

from anchorboard.demo.build import TASKS_DIR
from anchorboard.demo.controls import DESIGNS
from benchmark.vista import dataset

TASKS = {folder.name: dataset.read_task(folder) for folder in dataset.find_task_folders(TASKS_DIR)}
each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def anchors(task, tier):
    return [anchor for page in task.pages for anchor in page.anchors if anchor.tier == tier]


def test_the_tasks_read_as_a_vista_dataset():
    read = {
        name: (task.title, len(task.pages), len(anchors(task, "critical")), len(anchors(task, "bonus")))
        for name, task in TASKS.items()
    }
    assert read == {"101_trail-guide": ("Trail guide", 3, 21, 2), "102_observatory": ("Observatory console", 3, 20, 2)}


def test_every_kind_of_control_is_there():
    kinds = {anchor.kind for task in TASKS.values() for anchor in anchors(task, "critical")}
    assert kinds == {"link", "field", "toggle", "popout", "external link", "upload"}


@each_task
def test_each_page_has_a_mockup_of_its_size(task):
    mockups = dataset.find_mockups(TASKS_DIR / task.name, task)
    for page in task.pages:
        with Image.open(mockups[page.name]) as mockup:
            assert (*mockup.size, page.scale) == (page.width, page.height, 1)


@each_task
def test_a_few_anchors_are_pinned_and_the_description_marks_them(task):
    sections = task.description("c4").split("\n### ")[1:]
    for page, section in zip(task.pages, sections, strict=True):
        assert 0 < len(page.pins) < len(page.anchors) / 2
        assert all(f"<{pin.testid}>" in section for pin in page.pins)


@each_task
def test_links_lead_to_other_pages_of_the_task(task):
    for page in task.pages:
        others = {other.name for other in task.pages} - {page.name}
        assert {anchor.target for anchor in page.anchors if anchor.type == "navigate"} <= others


@each_task
def test_the_annotations_are_those_declared(task):
    declared = [(c.type, c.subtype, c.target, c.reasoning) for page in DESIGNS[task.name].pages for c in page.controls]
    assert [(a.type, a.subtype, a.target, a.reasoning) for page in task.pages for a in page.anchors] == declared


def test_the_demo_is_small():
    files = (file for file in TASKS_DIR.parent.rglob("*") if file.is_file() and file.suffix != ".pyc")
    sizes = {file: file.stat().st_size for file in files}
    recorded = sum(size for file, size in sizes.items() if file.parent.name == "recorded")
    assert sum(sizes.values()) - recorded < 1_500_000
    # A screenshot for each step of the judge's.
    assert recorded < 1_200_000
