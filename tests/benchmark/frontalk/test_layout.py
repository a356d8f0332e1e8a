"""Output folders as people zip them, and the result files in them."""

import base64
import json
import shutil

import pytest

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.conversation import Conversation
from benchmark.frontalk.layout import LAYOUT
from benchmark.frontalk.plugin import FRONTALK
from tests.support.frontalk import make_dialogue, png, write_lines, write_output, write_site

DEFINITIONS = {
    "shop.html": json.dumps(make_dialogue("shop.html", [["a", "b", "c"], ["d"]])).encode(),
    "blog.html": json.dumps(make_dialogue("blog.html", [["a"], ["b"]])).encode(),
}
OWN = [["shop.html", [0, 0, 1]], ["shop.html", [0, 1, 1]], ["shop.html", [0, 2, 0]], ["blog.html", [0, 0, 1]]]
FINAL = [
    *(["shop.html", test] for test in ([0, 0, 0], [0, 1, 0], [0, 2, 1], [1, 0, 1])),
    *(["blog.html", test] for test in ([0, 0, 1], [1, 0, 1])),
]
# PR pools: the mean of the two dialogues' own rates would be 75.
METRICS = {"pr": 400 / 6, "fr": 100 / 3, "lost": 200 / 3, "ux": 62.5}


@pytest.fixture
def output(tmp_path):
    return write_output(tmp_path / "outputs" / "run", {name: [["a"], ["b"]] for name in DEFINITIONS})


@pytest.fixture
def judged(output):
    write_lines(output / "t.0/evaluation_results.org__judge.jsonl", OWN)
    write_lines(output / "t.1/evaluation_results.org__judge.jsonl", FINAL)
    scores = [["shop.html", 1, 0.5], ["blog.html", 0, 1]]
    write_lines(output / "t.1/usability_comparison_results.org__judge.jsonl", scores)
    return output


def runs_in(folder):
    return LAYOUT.find_runs(FileTree.of_folder(folder), DEFINITIONS, None)


def reported(folder):
    results = LAYOUT.self_reported(FileTree.of_folder(folder), runs_in(folder), DEFINITIONS)
    return {judge: FRONTALK.round_metrics([s.metrics for s in runs.values()], []) for judge, runs in results.items()}


def test_an_output_folder_is_found_at_any_depth_and_in_any_case(output, tmp_path):
    (output / "t.1").rename(output / "T.1")
    for top in (output, tmp_path):
        runs = runs_in(top)
        assert [(run.task, run.condition, run.round, run.has_app) for run in runs] == [
            ("blog.html", "textual", 1, True),
            ("shop.html", "textual", 1, True),
        ]
        files = LAYOUT.own_files(FileTree.of_folder(top), runs[0].workspace, "blog.html")
        assert LAYOUT.sites(files) == {"0": "t.0", "1": "t.1"}


def test_other_folders_are_not_taken_for_one(tmp_path):
    write_site(tmp_path / "r1_chat/workspace/t.0/pages", [])
    write_site(tmp_path / "r1_chat/workspace/about.html", [])
    (tmp_path / "r1_chat/workspace/t.0/evaluation_results.x.jsonl").write_text("{not ours}\n")
    assert runs_in(tmp_path) == []


def test_acecoders_traces_and_backups_are_no_part_of_a_site(output):
    site = output / "t.1/shop.html"
    for trace in (
        "evaluation_tmpdir/gpt-4o/0-0",
        "usability_compare_tmpdir/gpt-4o",
        "../shop.html.backup-prior-to-reflect",
    ):
        write_site(site / trace, [])
    (site / "reflect.json").write_text("{}")
    assert [run.entrant.harness for run in runs_in(output)] == ["AceCoder"] * 2
    files = LAYOUT.own_files(FileTree.of_folder(output), "", "shop.html")
    assert sorted(files) == [f"t.{turn}/{page}.html" for turn in (0, 1) for page in ("features", "index")]


def test_a_visual_run_has_its_drawings_even_without_the_draw_folder(output):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + base64.b64encode(png()).decode()}}
    said = [{"type": "text", "text": "As drawn."}, image]
    lines = [["shop.html", {"role": "user", "content": content}, "MAY TRUNCATED"] for content in (said, None)]
    write_lines(
        output / "messages.jsonl", [["blog.html", {"role": "user", "content": [{"text": "shop.html"}]}], *lines]
    )
    assert runs_in(output)[0].condition == "visual"
    excerpts = LAYOUT.excerpts(FileTree.of_folder(output), "", "shop.html")
    assert Conversation.decode(excerpts["conversation.json"]) == Conversation(["As drawn.", ""], [0, 1])
    assert excerpts["draw/0.png"] == png()


def test_one_site_a_dialogue_is_single_turn_unless_the_messages_say_otherwise(output):
    shutil.rmtree(output / "t.0")
    assert runs_in(output)[0].condition == "textual"
    (output / "messages.jsonl").unlink()
    assert runs_in(output)[0].condition == "single-turn"
    assert [(run.condition, run.has_app) for run in runs_in(output / "t.1")] == [("single-turn", True)] * 2


def test_our_own_summary_names_the_setting_and_the_entrant_and_what_it_spent(output):
    usage = {"calls": 1, "input_tokens": 100, "cache_read_tokens": 40, "output_tokens": 5, "cost_usd": 0.5}
    summary = {"benchmark": "frontalk", "setting": "preference", "acecoder": False, "model": "m", "effort": ""}
    summary |= {"user_model": "other", "max_tokens": 10_000, "prompts_version": 1, "dataset_checksum": ""}
    summary |= {"dialogues": {"shop.html": {"usage": dict.fromkeys(["coder", "critic", "user"], usage)}}}
    (output / "run.json").write_text(json.dumps(summary))
    blog, shop = runs_in(output)
    assert (shop.condition, shop.entrant.model, shop.labels) == ("preference", "m", ("user played by other",))
    assert [(run.tokens, run.cost_usd) for run in (blog, shop)] == [(None, None), (130, 1)]


def test_result_files_past_their_limit_are_refused(judged):
    (judged / "t.0/evaluation_results.other.jsonl").write_text("\n" * 1_000_000)
    with pytest.raises(BadInput, match="limit of 8 MB"):
        runs_in(judged)


def test_a_message_with_an_unknown_role_is_named(output):
    write_lines(output / "messages.jsonl", [["shop.html", {"role": "User", "content": "A shop, please."}]])
    with pytest.raises(BadInput, match=r"Line 1 of messages\.jsonl"):
        runs_in(output)


def test_two_outputs_of_one_condition_are_two_rounds(output):
    shutil.copytree(output, output.with_name("second"))
    assert [run.round for run in runs_in(output.parent)] == [1, 1, 2, 2]


def test_result_files_give_pooled_metrics_with_or_without_the_sites(judged):
    assert reported(judged) == {"org/judge": pytest.approx(METRICS)}
    for site in judged.glob("t.*/*.html"):
        shutil.rmtree(site)
    assert reported(judged) == {"org/judge": pytest.approx(METRICS)}
    assert not any(run.has_app for run in runs_in(judged))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_result_files_are_read_however_they_were_saved(judged, encoding):
    rows = [["shop.html", [0, 0, 1]], *([name, [*test[:2], bool(test[2])]] for name, test in FINAL)]
    text = "\r\n\r\n".join(map(json.dumps, rows)) + '\r\n["shop.html", [0,'
    (judged / "t.1/evaluation_results.org__judge.jsonl").write_bytes(text.encode(encoding))
    assert reported(judged) == {"org/judge": pytest.approx(METRICS)}


def test_fr_can_be_negative_or_undefined(judged):
    own = judged / "t.0/evaluation_results.org__judge.jsonl"
    write_lines(own, [*([name, [*test[:2], 0]] for name, test in OWN), OWN[-1]])
    assert (reported(judged)["org/judge"]["fr"], reported(judged)["org/judge"]["lost"]) == (-100, 0)
    write_lines(own, [[name, [*test[:2], 0]] for name, test in OWN])
    assert set(reported(judged)["org/judge"]) == {"pr", "ux"}


def test_a_missing_verdict_makes_its_metrics_unknown(judged):
    write_lines(judged / "t.0/evaluation_results.org__judge.jsonl", OWN[1:])
    assert set(reported(judged)["org/judge"]) == {"pr", "ux"}
    write_lines(judged / "t.1/evaluation_results.org__judge.jsonl", FINAL[:-1])
    assert set(reported(judged)["org/judge"]) == {"ux"}


def test_a_dialogue_left_out_fails_its_tests_and_loses_its_comparisons():
    counts = {
        "passed": 3,
        "tests": 4,
        "own_passes": 2,
        "net_lost": 1,
        "lost_tests": 1,
        "ux_points": 2,
        "ux_comparisons": 2,
    }
    assert FRONTALK.round_metrics([counts], [2]) == {"pr": 50, "fr": 50, "lost": 50, "ux": 50}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (["shop.html", [0, 7, 1]], "no such test"),
        (["shop.html", [0, 0, 5]], "must be 0 or 1"),
        ({"id": "shop.html"}, r"Line 7 of t\.1/evaluation_results"),
    ],
)
def test_a_wrong_result_line_is_named(judged, row, problem):
    write_lines(judged / "t.1/evaluation_results.org__judge.jsonl", [*FINAL, row])
    with pytest.raises(BadInput, match=problem):
        reported(judged)
