import json
import os
import subprocess
import sys
import zipfile

import pytest

from anchorboard.demo.build import ENTRANTS, write_run_folders, write_submission
from anchorboard.demo.sources import APPS_DIR, FILES, Edit
from benchmark.filetree import FileTree
from benchmark.vista.run_folders import find_runs

each_entrant = pytest.mark.parametrize("entrant", ENTRANTS)


def files_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def events_of(run):
    return [json.loads(line) for line in (run / "logs/events.jsonl").read_bytes().splitlines()]


def replay(events):
    """The files that a log leaves, and its last shell command with what that printed."""
    files, command, printed = {}, None, None
    for event in events:
        block = event.get("message", {}).get("content", [{}])[0]
        given, calls = block.get("input"), event.get("tool_call", {}) if event.get("subtype") == "completed" else {}
        if block.get("name") == "Write":
            files[given["file_path"]] = given["content"]
        elif block.get("name") == "Edit":
            assert files[given["file_path"]].count(given["old_string"]) == 1
            files[given["file_path"]] = files[given["file_path"]].replace(given["old_string"], given["new_string"])
        elif block.get("name") == "Bash":
            command = given["command"]
        elif "stdout" in event.get("tool_use_result", ""):
            printed = event["tool_use_result"]["stdout"]
        elif "editToolCall" in calls:
            edit = calls["editToolCall"]["result"]["success"]
            assert edit.get("beforeFullFileContent") == files.get(edit["path"])
            files[edit["path"]] = edit["afterFullFileContent"]
        elif "shellToolCall" in calls:
            [shell] = calls["shellToolCall"]["result"].values()
            command, printed = shell["command"], shell["stdout"]
    workspace = f"{events[0]['cwd']}/"
    return {path.removeprefix(workspace): text.encode() for path, text in files.items()}, command, printed


@each_entrant
def test_replaying_a_log_gives_exactly_the_workspace(entrant, tmp_path):
    for run in write_run_folders(entrant, tmp_path):
        files, _, _ = replay(events_of(run))
        assert files == files_in(run / "workspace")


@each_entrant
def test_the_logged_check_prints_what_the_log_says(entrant, tmp_path):
    for run in write_run_folders(entrant, tmp_path):
        _, command, printed = replay(events_of(run))
        assert (
            subprocess.run(["sh", "-c", command], cwd=run / "workspace", capture_output=True).stdout.decode() == printed
        )


@each_entrant
def test_a_log_says_that_it_is_scripted_and_states_no_cost(entrant, tmp_path):
    for run in write_run_folders(entrant, tmp_path):
        events = events_of(run)
        first = next(event["message"] for event in events if "message" in event)
        assert "scripted demo" in first["content"][0]["text"]
        assert "usd" not in json.dumps(events[-1]).lower()
        times = [event["_elapsed_s"] for event in events]
        assert times == sorted(times)


def test_the_faithful_workspaces_are_the_apps_and_no_other_is(tmp_path):
    for entrant in ENTRANTS:
        for task, run in zip(FILES, write_run_folders(entrant, tmp_path), strict=True):
            assert (files_in(run / "workspace") == files_in(APPS_DIR / task)) == (entrant == "faithful")


@each_entrant
def test_the_folders_are_ordinary_vista_runs(entrant, tmp_path):
    write_run_folders(entrant, tmp_path)
    runs = find_runs(FileTree.of_folder(tmp_path), FILES)
    assert [(run.task, run.condition, run.round, run.has_app) for run in runs] == [(t, "c4", 1, True) for t in FILES]
    assert {(run.entrant.model, run.entrant.harness) for run in runs} == {(ENTRANTS[entrant].name, "demo-agent")}


@each_entrant
def test_the_zip_holds_the_run_folders(entrant, tmp_path):
    write_run_folders(entrant, tmp_path / "runs")
    write_submission(entrant, tmp_path / "runs.zip")
    with zipfile.ZipFile(tmp_path / "runs.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files_in(tmp_path / "runs")


@each_entrant
def test_another_process_in_another_time_zone_writes_the_same_zip(entrant, tmp_path):
    write_submission(entrant, tmp_path / "here.zip")
    program = "import sys; from anchorboard.demo.build import write_submission; write_submission(*sys.argv[1:])"
    subprocess.run(
        [sys.executable, "-c", f"{program}; assert 'django' not in sys.modules", entrant, tmp_path / "there.zip"],
        env=os.environ | {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "7"},
        cwd=APPS_DIR.parents[2],
        check=True,
    )
    assert (tmp_path / "here.zip").read_bytes() == (tmp_path / "there.zip").read_bytes()


@pytest.mark.parametrize("text", ["none", "twice twice"])
def test_an_edit_that_does_not_fit_its_file_is_refused(text):
    with pytest.raises(ValueError, match="exactly once"):
        Edit("a.js", "twice", "once").apply({"a.js": text})
