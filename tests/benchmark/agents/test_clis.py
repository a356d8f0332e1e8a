"""The adapters and the watchdog, on a program that plays logs back."""

import gzip
import json
import os
import subprocess
import sys
import tomllib
from datetime import datetime

import psutil
import pytest
from django.core.management import CommandError

from benchmark.agents import packing
from benchmark.intake.checks import check_zip
from replays.models import Trajectory
from tests.benchmark.agents.runs import DESCRIPTION, KEY, events_of, log_of, meta_of, totals_in
from tests.replays import logs
from tests.support import samples
from tests.support.servers import eventually, is_alive, running

CLAUDE = ("--on-host", "--cli", "claude")


def after(arguments, flag):
    return arguments[arguments.index(flag) + 1]


def still_running(pids):
    return [pid for pid in pids if psutil.pid_exists(pid) and is_alive(psutil.Process(pid))]


def real_log(shared_data, name):
    """Without the stamps of VISTA's recorder, as the CLI wrote it."""
    lines = (shared_data / "trajectories" / name).read_bytes().splitlines()
    return [{k: v for k, v in json.loads(line).items() if k not in ("_ts", "_elapsed_s")} for line in lines]


def test_a_run_is_a_vista_run_folder_that_the_site_accepts(run_vista, playback, out, tmp_path, monkeypatch):
    monkeypatch.setenv("OPERATORS_OWN", "private")
    playback.plays(["Updating…", *samples.log().splitlines()], pause=0.02)
    run = run_vista(*CLAUDE, "--effort", "high")

    (call,) = playback.calls
    assert call["stdin"] == DESCRIPTION
    assert after(call["arguments"], "--append-system-prompt") == (run / "agent_system_prompt.md").read_text()
    assert after(call["arguments"], "--append-system-prompt").startswith("The rules of c4.")
    assert after(call["arguments"], "--effort") == "high"
    assert [name for name in call["files"] if not name.startswith("logs/")] == [
        "agent_system_prompt.md",
        "inputs/description.md",
        "inputs/pages/01_Home.png",
        "meta.json",
    ]
    assert [name for name, value in call["environment"].items() if value in (KEY, "private")] == ["ANTHROPIC_API_KEY"]
    assert call["home"] == {}

    assert run.name == "r1_1_notes_c4_claude" and (run / "anchors.json").exists()
    assert meta_of(run).items() >= {"status": "finished", "cli_version": "1.2.3", "tool_calls": 1}.items()
    events = events_of(run)
    assert events[0].items() >= {"type": "_raw", "raw": "Updating…"}.items()
    assert all(datetime.fromisoformat(event["_ts"]).tzinfo for event in events)
    assert events[-1]["_elapsed_s"] > events[0]["_elapsed_s"]
    assert Trajectory.objects.filter(is_public=False, outcome="success").count() == 1

    packing.write_zip(out, packing.run_files(run), tmp_path / "runs.zip")
    with (tmp_path / "runs.zip").open("rb") as file:
        found = check_zip(file, "runs.zip")
    assert [(run.task, run.round, run.log_format) for run in found.runs] == [("1_notes", 1, "claude-code")]
    assert list(vars(found.entrant).values()) == ["some-model", "Claude Code", "1.2.3", "high"]


@pytest.mark.parametrize(
    ("cli", "events", "log", "flags"),
    [
        ("codex", logs.codex, "codex_events.jsonl", {"exec", "--json", "--skip-git-repo-check"}),
        ("gemini", logs.gemini, "gemini_events.jsonl", {"--yolo", "stream-json"}),
        ("cursor", logs.cursor, "events.jsonl", {"--print", "--force", "--trust", "stream-json"}),
        ("antigravity", lambda: ["# Done", "", "It works."], "antigravity.transcript.log", {"--print-timeout"}),
    ],
)
def test_each_cli_gets_both_prompts_and_its_log_is_kept(run_vista, playback, cli, events, log, flags):
    playback.plays(events())
    run = run_vista("--on-host", "--cli", cli)
    (call,) = playback.calls
    prompt = call["stdin"] or call["arguments"][-1]
    assert prompt.startswith("The rules of c4.") and prompt.endswith(DESCRIPTION)
    assert flags <= set(call["arguments"]) and after(call["arguments"], "--model") == "some-model"
    assert (log_of(run).name, meta_of(run)["status"]) == (log, "finished")


def test_codex_gets_its_key_under_the_name_that_it_reads(run_vista, playback, monkeypatch):
    monkeypatch.delenv("CODEX_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    playback.plays(logs.codex())
    run_vista("--on-host", "--cli", "codex", "--effort", 'a "high" one')
    (call,) = playback.calls
    assert call["environment"]["CODEX_API_KEY"] == KEY
    assert tomllib.loads(call["home"][".codex/config.toml"])["model_reasoning_effort"] == 'a "high" one'


def test_another_endpoint_does_not_get_the_vendors_key(run_vista, playback, monkeypatch):
    monkeypatch.setenv("ANCHORBOARD_MODEL_KEY", "the-endpoints")
    run_vista(*CLAUDE, "--api-base", "https://gateway.example/v1")
    environment = playback.calls[0]["environment"]
    assert environment["ANTHROPIC_AUTH_TOKEN"] == "the-endpoints" and KEY not in environment.values()


@pytest.mark.full
@pytest.mark.parametrize(
    ("cli", "name"),
    [
        ("claude", "_runs_claude_4.5_126/20260604_213408_4_forum_c4/events.jsonl"),
        ("cursor", "_runs_cursor_grok4.5/20260712_184457_7_cloud-storage_c4_cursor/events.jsonl"),
        ("codex", "_runs_5.6-sol-high_144/20260710_092627_4_forum_c4_codex/codex_events.jsonl"),
    ],
)
def test_a_real_log_keeps_its_totals(run_vista, playback, shared_data, cli, name):
    playback.plays(real_log(shared_data, name))
    meta = meta_of(run_vista("--on-host", "--cli", cli))
    expected = json.loads((shared_data / "trajectories/expected.json").read_text())["logs"][name]
    assert (meta["status"], meta["tool_calls"]) == ("finished", expected["tool_calls"])
    assert [meta["tokens"][key] for key in ("input", "cache_read", "output")] == [
        expected[f"{key}_tokens"] for key in ("input", "cache_read", "output")
    ]
    assert expected["reported_cost_usd"] is None or meta["cost_usd"] == pytest.approx(expected["reported_cost_usd"])


@pytest.mark.full
def test_the_real_cursor_run_that_hung_is_killed(run_vista, playback, shared_data, monkeypatch):
    name = "_runs_cursor_composer2.5_r2/20260706_083011_1_newsletter_c4_cursor/events.jsonl"
    playback.plays(real_log(shared_data, name), then="hangs", writes={"compose.yaml": "services: {}"})
    monkeypatch.setenv("CURSOR_IDLE_KILL", "3")
    run = run_vista("--on-host", "--cli", "cursor")
    assert meta_of(run).items() >= {"status": "killed", "tool_calls": 60, "cost_usd": None}.items()
    assert totals_in(run).outcome == "aborted"


@pytest.mark.full
@pytest.mark.parametrize(
    ("then", "limit", "reason"),
    [("hangs", "--idle", "after 3 s without output"), ("chatters", "--timeout", "at the limit of 3 s")],
)
def test_a_limit_ends_the_whole_tree_and_nothing_else(run_vista, playback, then, limit, reason):
    playback.plays(samples.log().splitlines(), then=then, leaves_a_server=True)
    with running(["sleep", "600"]) as bystander:
        run = run_vista(*CLAUDE, limit, 3)
        assert bystander.poll() is None
    assert still_running(playback.calls[0]["pids"]) == []
    assert meta_of(run)["status"] == "killed" and reason in meta_of(run)["reason"]
    # Although the log has reported success.
    assert totals_in(run).outcome == Trajectory.objects.get().outcome == "aborted"
    assert (run / "workspace/index.html").exists()


def test_a_server_does_not_outlive_a_finished_run(run_vista, playback):
    playback.plays(samples.log().splitlines(), leaves_a_server=True)
    run_vista(*CLAUDE)
    assert len(playback.calls[0]["pids"]) == 2 and still_running(playback.calls[0]["pids"]) == []


def test_an_agent_on_the_host_does_not_outlive_a_killed_command(tmp_path):
    (tmp_path / "workspace").mkdir()
    script = """
import os, pathlib
from benchmark.agents.host import Host, Options
with Host(Options("m")).open(pathlib.Path(os.sys.argv[1]), None, {}) as place:
    print(int(place.shell("setsid sleep 600 > /dev/null 2>&1 & echo $!")[1]), place.home, flush=True)
    os.kill(os.getpid(), 9)
"""
    pid, home = subprocess.run([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE).stdout.split()
    eventually(lambda: not still_running([int(pid)]) and not os.path.lexists(home))


def test_a_key_stays_out_of_all_that_is_kept(run_vista, playback, out):
    lines = samples.log("It is $ANTHROPIC_API_KEY.").splitlines()
    playback.plays(lines, expands=True, writes={".env": "K=$ANTHROPIC_API_KEY"}, stderr="$ANTHROPIC_API_KEY", exit=1)
    run = run_vista(*CLAUDE, "--keep-failed")
    assert [file for file in out.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()] == []
    assert (run / "workspace/.env").read_text().startswith("K=REDACTED") and events_of(run)


def test_a_home_brings_a_sign_in_and_skills(run_vista, playback, tmp_path):
    (tmp_path / "home/.claude").mkdir(parents=True)
    (tmp_path / "home/.claude/.credentials.json").write_text('{"accessToken": "a-token-of-some-length"}')
    playback.plays(samples.log("a-token-of-some-length").splitlines())
    run = run_vista(*CLAUDE, "--home", tmp_path / "home", "--skill")
    (call,) = playback.calls
    assert list(call["home"]) == [".claude/.credentials.json"] and "ANTHROPIC_API_KEY" not in call["environment"]
    assert "skills" in (run / "agent_system_prompt.md").read_text()
    assert "a-token-of" not in log_of(run).read_text()


def test_vistas_own_spellings_work(run_vista, playback, monkeypatch, out, tmp_path):
    monkeypatch.setenv("AGY_BIN", str(playback.program))
    monkeypatch.setenv("AGY_TIMEOUT", "45m")
    playback.plays(["It works."])
    antigravity = ("--on-host", "--cli", "antigravity", "--run-id", "first-try")
    run = run_vista(*antigravity, "--tasks", "2_timer")
    assert (run.name, meta_of(run)["task"], meta_of(run)["timeout_seconds"]) == ("first-try", "2_timer", 2700)
    packing.write_zip(out, packing.run_files(run), tmp_path / "runs.zip")
    with (tmp_path / "runs.zip").open("rb") as file:
        assert [(run.task, run.log_format) for run in check_zip(file, "runs.zip").runs] == [("2_timer", "transcript")]

    with pytest.raises(CommandError, match="is a run of 2_timer"):
        run_vista(*antigravity, "--skip-existing")
    (run / "meta.json").unlink()
    with pytest.raises(CommandError, match="is not a run of this command"):
        run_vista(*antigravity)
    assert (run / "workspace/index.html").exists()


def test_a_key_stays_out_of_what_a_killed_command_left(run_vista, playback, out):
    (out / "r1_1_notes_c4_claude/workspace").mkdir(parents=True)
    (out / "r1_1_notes_c4_claude/workspace/.env").write_text(f"K={KEY}")
    run_vista(*CLAUDE)
    packed = gzip.decompress(next(out.glob("abandoned/*")).read_bytes())
    assert b"K=REDACTED" in packed and KEY.encode() not in packed


def test_preload_starts_from_the_scaffold_with_its_own_prompt(run_vista, playback):
    run = run_vista(*CLAUDE, "--variant", "c1/pick_A", "--preload")
    assert run.name == "r1_1_notes_c1_pick_A_claude" and "workspace/src/main.js" in playback.calls[0]["files"]
    assert (run / "agent_system_prompt.md").read_text().startswith("The rules of c1_preload.")


@pytest.mark.parametrize("script", [{"exit": 1, "stderr": "Invalid API key"}, {}])
def test_a_cli_that_does_nothing_stops_the_batch(run_vista, playback, out, script):
    playback.plays([], **script)
    with pytest.raises(CommandError, match="did nothing"):
        run_vista(*CLAUDE, "--all", "--keep-failed")
    (run,) = out.glob("r*")
    assert meta_of(run)["status"] == "failed" and script.get("stderr", "") in meta_of(run)["reason"]


def test_resuming_keeps_attempts_and_repeats_only_failures(run_vista, playback, out):
    first = meta_of(run_vista(*CLAUDE))
    playback.plays(samples.log().splitlines()[:-1])
    with pytest.raises(CommandError, match="1 of 2 runs failed"):
        run_vista(*CLAUDE, "--all", "--skip-existing")
    assert totals_in(out / "r1_2_timer_c4_claude").outcome == "failed"
    with pytest.raises(CommandError, match="already has 1 of these runs"):
        run_vista(*CLAUDE, "--all")
    playback.plays(samples.log().splitlines(), version="2.0.0")
    with pytest.raises(CommandError, match=r"cli_version “1\.2\.3”, not “2\.0\.0”"):
        run_vista(*CLAUDE, "--all", "--skip-existing")

    playback.plays(samples.log().splitlines())
    assert meta_of(run_vista(*CLAUDE, "--all", "--skip-existing", "--rounds", 2)) == first
    assert len(playback.calls) == 5 and [meta_of(run)["status"] for run in out.glob("r*")] == ["finished"] * 4
    assert len(list(out.glob("abandoned/r1_2_timer*.tar.gz"))) == 1
