import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.plugin import EntrantName
from benchmark.vista.run_folders import find_runs

TASKS = ["1_newsletter", "6_chat", "10_streaming_music-streaming"]


def find(files, name="upload"):
    files = files if isinstance(files, dict) else dict.fromkeys(files, "")
    return find_runs(FileTree(name, files, lambda path: io.BytesIO(files[path].encode())), TASKS)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("20260813_024641_6_chat_c4_cursor", ("6_chat", "c4", 1)),
        ("r2_1_newsletter_c0", ("1_newsletter", "c0", 2)),
        ("r1_10_streaming_music-streaming_c1_pick_A_codex", ("10_streaming_music-streaming", "c1", 1)),
        ("_runs_kimi_k3_r3/20260717_153813_6_chat_c2_kimi", ("6_chat", "c2", 3)),
        ("Round 2/6 Chat", ("6_chat", "c4", 2)),
        ("6_chat/r3", ("6_chat", "c4", 3)),
        ("r1_11_newsletter_c4", ("11_newsletter", "c4", 1)),
        ("my-run", ("", "c4", 1)),
    ],
)
def test_the_folders_tell_task_condition_and_round(folder, expected):
    (run,) = find([f"{folder}/workspace/index.html"])
    assert (run.task, run.condition, run.round) == expected
    assert run.workspace == f"{folder}/workspace"


def test_meta_json_wins_over_the_name():
    meta = {"task": "6_chat", "variant": "c1/pick_B", "cli": "codex", "cli_version": "codex-cli 0.144.6", "model": "m"}
    (run,) = find({"1_newsletter_c4/meta.json": json.dumps(meta), "1_newsletter_c4/workspace/index.html": ""})
    assert (run.task, run.condition, run.entrant) == ("6_chat", "c1", EntrantName("m", "Codex", "0.144.6"))


@pytest.mark.parametrize(
    ("files", "name", "workspace"),
    [
        (["workspace/index.html"], "r1_6_chat_c4", "workspace"),
        (["index.html"], "6_chat", ""),
        (["6_chat/index.html", "6_chat/workspace.js", "6_chat/r2/a.js"], "upload", "6_chat"),
        (["6_chat/README.md", "6_chat/frontend/dist/index.html"], "upload", "6_chat"),
        (["6_chat/dist/index.html", "6_chat/src/workspace/view.js"], "upload", "6_chat"),
        (["workspace/r1_6_chat_c4/workspace/index.html"], "upload", "workspace/r1_6_chat_c4/workspace"),
        (["r1_6_chat_c4/workspace/dist/index.html"], "6_chat", "r1_6_chat_c4/workspace"),
        (["6_chat/attempt/workspace/dist/index.html"], "upload", "6_chat/attempt/workspace"),
        (["6_chat/workspace/index.html", "6_chat/inputs/1_newsletter/index.html"], "upload", "6_chat/workspace"),
    ],
)
def test_the_app_is_found_however_it_is_wrapped(files, name, workspace):
    assert [(run.task, run.workspace, run.has_app) for run in find(files, name)] == [("6_chat", workspace, True)]


def test_an_apps_own_meta_json_is_not_a_runs():
    assert [run.folder for run in find({"6_chat/index.html": "", "6_chat/meta.json": "[1]"})] == ["6_chat"]


def test_runs_known_only_by_their_meta_json_are_not_taken_for_one_app():
    metas = {f"r1/{folder}/meta.json": json.dumps({"task": task}) for folder, task in zip("ab", TASKS, strict=False)}
    assert [run.task for run in find(metas | {"r1/a/dist/index.html": "", "r1/b/dist/index.html": ""})] == TASKS[:2]


def test_a_broken_meta_json_is_named():
    with pytest.raises(BadInput, match=r"6_chat/meta\.json is not valid JSON"):
        find({"6_chat/meta.json": "{", "6_chat/workspace/index.html": ""})


@pytest.mark.parametrize(
    ("folders", "rounds"),
    [
        (["20260101_100000_6_chat_c4", "20260101_110000_1_newsletter_c4", "20260102_100000_6_chat_c4"], [1, 1, 2]),
        # The second batch stays together although the first lacks one of its tasks.
        (["a/6_chat", "b/6_chat", "b/1_newsletter"], [1, 2, 2]),
        (["job-1/6_chat", "job-2/1_newsletter"], [1, 1]),
        (["_runs_x/6_chat", "_runs_x_r2/6_chat", "_runs_x_r2/1_newsletter"], [1, 2, 2]),
        (["6_chat_c0", "6_chat_c4"], [1, 1]),
    ],
)
def test_rounds(folders, rounds):
    runs = find([f"{folder}/workspace/index.html" for folder in folders])
    assert {run.folder: run.round for run in runs} == dict(zip(folders, rounds, strict=True))


def test_a_compose_project_needs_an_engine_even_with_its_front_end_built():
    (run,) = find(["6_chat/workspace/docker-compose.yml", "6_chat/workspace/frontend/dist/index.html"])
    assert run.needs_engine and not run.front_end_only and not run.obstacle


@pytest.mark.parametrize(
    ("set_name", "entrant"),
    [
        ("_runs_5.6-sol-high_144", EntrantName("gpt-5.6-sol", "Codex", "0.144", "High")),
        ("_runs_5.4-134_r2", EntrantName("gpt-5.4", "Codex", "0.134")),
        ("_runs_codex_luna_144_medium", EntrantName("gpt-5.6-luna", "Codex", "0.144", "Medium")),
        ("_runs_kimi_k3_boost", EntrantName("kimi-k3", "kimi-code")),
        ("_runs_claude_4.5_126", EntrantName()),
    ],
)
def test_a_published_set_names_the_model_where_its_logs_cannot(set_name, entrant):
    assert find([f"{set_name}/20260101_100000_6_chat_c4/events.jsonl"])[0].entrant == entrant


PARTS = st.sampled_from(["6_chat", "r1_6_chat_c4", "r2", "1_newsletter", "workspace", "dist", "logs", "x", "round 0"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(PARTS, max_size=4), st.sampled_from(["index.html", "events.jsonl"])), max_size=10))
def test_runs_never_overlap_or_share_a_place(paths):
    runs = find(["/".join([*folders, name]) for folders, name in paths])
    assert len({(run.task, run.condition, run.round) for run in runs}) == len(runs)
    assert not any(b.folder.startswith(f"{a.folder}/") for a in runs for b in runs)
