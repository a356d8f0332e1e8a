import json
from collections import Counter

import pytest

from benchmark.faults import BadInput
from benchmark.frontalk.dataset import read_dataset
from benchmark.frontalk.judge.usability import record_of_reference
from benchmark.frontalk.modes import workload
from benchmark.frontalk.references import ReferenceVisit, find_references
from tests.support.frontalk import make_dialogue, write_dataset, write_lines, write_reference

SHOP, BLOG = make_dialogue("shop.html", [["café", "b"], ["c"]]), make_dialogue("blog.html", [["a"]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_same_dialogues_make_the_same_suite_however_they_are_saved(tmp_path, encoding):
    clean = read_dataset(write_dataset(tmp_path / "clean", [SHOP, BLOG]))
    assert clean.tasks[0].items == [("0", 0, "function"), ("0", 1, "function"), ("1", 0, "design")]
    saved = tmp_path / "saved" / "inner" / "Data (1).JSONL"
    saved.parent.mkdir(parents=True)
    lines = ["", *(json.dumps(each, ensure_ascii=False) for each in (BLOG, SHOP | {"more": 1}))]
    saved.write_bytes("\r\n\r\n".join(lines).encode(encoding))
    assert read_dataset(saved).checksum == read_dataset(tmp_path / "saved").checksum == clean.checksum
    assert read_dataset(write_dataset(tmp_path / "other", [SHOP])).checksum != clean.checksum


@pytest.mark.parametrize(
    ("purpose", "title"),
    [
        ("The broader website serves as a shop for hats.", "A shop for hats."),
        ("The website, Hats, sells hats.", "Hats sells hats."),
        ("Hats, " * 20, "Hats, " * 10 + "Hats…"),
        ("\0", "shop.html"),
    ],
)
def test_a_title_is_the_gist_of_the_purpose(tmp_path, purpose, title):
    assert read_dataset(write_dataset(tmp_path, [SHOP | {"summary": {"purpose": purpose}}])).tasks[0].title == title


def test_other_files_are_no_dataset(tmp_path):
    write_lines(tmp_path / "data.jsonl", [{"type": "log", "text": json.dumps(SHOP)}])
    assert read_dataset(tmp_path) is None


@pytest.mark.parametrize("line", [BLOG | {"id": "../up"}, BLOG | {"id": "shop.html"}, BLOG | {"cases": []}, [1]])
def test_a_broken_line_is_named(tmp_path, line):
    with pytest.raises(BadInput, match=r"Line 2 of data\.jsonl"):
        read_dataset(write_dataset(tmp_path, [SHOP, line]))


def test_references_are_found_but_a_submitters_visits_are_not(tmp_path):
    write_reference(tmp_path, "shop.html")
    write_reference(tmp_path, "cut.html", replies=1)
    write_lines(tmp_path / "t.9/blog.html/usability_compare_tmpdir/gpt-4o/interact_messages.json", [[]])
    found = {
        task: ReferenceVisit.decode(data)
        for task, _, data in find_references(tmp_path, ["shop.html", "blog.html", "cut.html"])
    }
    assert {task: (len(visit.screenshots), visit.is_cut_short) for task, visit in found.items()} == {
        "shop.html": (3, False),
        "cut.html": (1, True),
    }
    next(tmp_path.rglob("screenshot2.png")).write_text("version https://git-lfs")
    with pytest.raises(BadInput, match=r"screenshot2\.png"):
        list(find_references(tmp_path, ["shop.html"]))


def test_the_public_dataset_has_the_protocols_counts(shared_data):
    tasks = read_dataset(shared_data / "frontalk").tasks
    assert Counter(item.kind for task in tasks for item in task.items) == {"function": 1798, "design": 1878}
    assert sum(workload(task.definition, "textual", "full").episodes for task in tasks) == 7097
    visits = [ReferenceVisit.decode(data) for *_, data in find_references(shared_data, [task.name for task in tasks])]
    assert [(visit.is_cut_short, bool(record_of_reference(visit).sheet)) for visit in visits] == [
        (False, True),
        (False, True),
        (True, False),
    ]
