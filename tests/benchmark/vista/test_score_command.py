import csv
import json
import socket

import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from anchorboard.demo.build import TASKS_DIR, write_run_folders
from benchmark.vista.score_folder import running_app
from tests.support.scoring import write_files


def score(*arguments):
    call_command("score", "--tasks", TASKS_DIR, *arguments)


def test_a_folder_of_runs_gets_results_overlays_and_a_summary(tmp_path, capsys):
    half_dead, blank = write_run_folders("broken", tmp_path / "runs")
    meta = json.loads((blank / "meta.json").read_bytes())
    (blank / "meta.json").write_text(json.dumps(meta | {"model": "=1+1"}))
    score(tmp_path / "runs", "--out", tmp_path / "out")

    first, second = csv.DictReader((tmp_path / "out/eval_summary.csv").read_text().splitlines())
    result = json.loads((tmp_path / "out" / half_dead.name / "eval_result.json").read_bytes())
    assert (
        ",".join(first)
        == "run_id,task,variant,cli,model,n_critical,found_critical,avg_loc,avg_beh,combined,bypass,status"
    )
    assert (
        0 < result["summary"]["strict_score"] < result["summary"]["combined_score_critical"] == float(first["combined"])
    )
    assert all(set(row["strict"]) == {"localization", "behavior", "note"} for row in result["results"])
    assert Image.open(tmp_path / "out" / half_dead.name / "overlays/01_Home.jpg").width >= 1280
    assert (second["model"], second["combined"], second["status"]) == ("'=1+1", "0.0", "app_failed")
    assert "The app never loaded" in capsys.readouterr().out


def test_an_address_that_does_not_answer_scores_nothing_and_says_why(tmp_path, capsys):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        score("--task", "101_trail-guide", "--url", url, tmp_path, "--out", tmp_path / "out")
    assert "ERR_CONNECTION_REFUSED" in capsys.readouterr().out
    assert json.loads((tmp_path / "out/eval_result.json").read_bytes())["summary"]["combined_score_critical"] == 0


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({"index.html": ""}, ["--task", "6_chat"], "no task “6_chat”. The tasks are: 101_trail-guide"),
        ({"notes.txt": ""}, ["--task", "101_trail-guide"], "no index.html"),
        ({"compose.yaml": ""}, ["--task", "101_trail-guide"], "Compose"),
        ({"index.html": ""}, ["--task", "101_trail-guide", "--url", "ftp://x"], "not an address"),
        ({"notes.txt": ""}, [], "no run folder"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, files, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        score(*arguments, write_files(tmp_path / "app", files), "--out", tmp_path / "out")


def test_the_back_end_port_comes_from_meta_json_or_vistas_default(tmp_path):
    assert running_app("localhost:38000/", [], tmp_path / "workspace").backend_urls == ("http://localhost:38001",)
    assert running_app("http://localhost:5173", [], tmp_path / "workspace").backend_urls == ()
    write_files(tmp_path, {"meta.json": '{"frontend_port": 5173, "backend_port": 8000}'})
    assert running_app("http://localhost:5173", [], tmp_path / "workspace").backend_urls == ("http://localhost:8000",)
