import io
import json

import atif
import pytest
from django.core.management import CommandError, call_command

from tests.replays import logs


def run(*arguments):
    output = io.StringIO()
    call_command("trajectory", *map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "log.jsonl").write_bytes(data)
        return tmp_path / "log.jsonl"

    return save


def test_every_shared_log_has_its_expected_totals(shared_data):
    folder = shared_data / "trajectories"
    for name, expected in json.loads((folder / "expected.json").read_text())["logs"].items():
        totals = json.loads(run(folder / name, "--json"))
        totals["extra"] = {key: totals["extra"].get(key) for key in expected.get("extra", {})}
        assert {key: totals[key] for key in expected} == expected, name


def test_the_table_says_what_is_unknown(saved):
    table = run(saved(logs.ALL["copilot"]))
    assert "Output tokens  15" in table
    assert "Input tokens   unknown" in table


def test_an_empty_log_is_an_outcome(saved):
    totals = json.loads(run(saved(b""), "--json"))
    assert (totals["format"], totals["outcome"], totals["finished"], totals["tool_calls"]) == (None, "empty", False, 0)


@pytest.mark.parametrize("name", logs.ALL)
def test_an_export_is_valid_atif_with_the_same_totals(saved, tmp_path, name):
    export = tmp_path / "out" / "trajectory.json"
    original = json.loads(run(saved(logs.ALL[name]), "--json", "--atif", export))
    atif.Trajectory.model_validate_json(export.read_bytes())
    again = json.loads(run(export, "--json"))
    keys = "model", "tool_calls", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"
    for key in (*keys, "reported_cost_usd", "wall_seconds", "outcome"):
        assert again[key] == original[key], key


def test_an_export_embeds_sub_agents_and_keeps_images_beside_it(saved, tmp_path):
    run(saved(logs.ALL["claude-code"]), "--atif", tmp_path / "out.json")
    export = atif.Trajectory.model_validate_json((tmp_path / "out.json").read_bytes())
    image = export.steps[2].observation.results[0].content[1].source
    assert (tmp_path / image.path).read_bytes() == logs.png()
    assert export.subagent_trajectories[0].steps[0].tool_calls[0].function_name == "Write"
    assert export.final_metrics.total_prompt_tokens == 31 + 302 + 18


def test_the_workspace_is_rebuilt_at_a_step(saved, tmp_path):
    log = saved(logs.ALL["claude-code"])
    assert "Wrote 2 files" in run(log, "--workspace", tmp_path / "end")
    run(log, "--workspace", tmp_path / "early", "--step", 5)
    assert "Store" in (tmp_path / "end/index.html").read_text()
    assert [(path.name, path.read_text()) for path in (tmp_path / "early").iterdir()] == [("index.html", logs.PAGE)]


def test_bad_input_gets_its_cause_and_overwrites_nothing(saved, tmp_path):
    log = saved(logs.ALL["codex"])
    causes = {
        (tmp_path / "absent",): "No such file",
        (log, "--workspace", tmp_path): "not empty",
        (log, "--workspace", tmp_path / "new"): "nothing to rebuild",
        (log, "--workspace", tmp_path / "new", "--step", 99): "no step 99",
        (log, "--atif", log): "overwrite the log",
    }
    for arguments, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            run(*arguments)
    assert log.read_bytes() == logs.ALL["codex"]
