"""What can be known to fail does so before any work, with the remedy."""

import socket
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from anchorboard.demo.sources import TASKS_DIR
from benchmark.ingest.datasets import ingest_datasets

HOST = "--on-host --cli codex"


@pytest.fixture
def refusal(run_vista, playback, out):
    def refusal(arguments):
        with pytest.raises(CommandError) as raised:
            run_vista(*arguments.split())
        assert not out.exists() and playback.calls == []
        return str(raised.value)

    return refusal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{HOST} --task 1_notes 4_forum", "There is no task “4_forum”. Choose from 1_notes, 2_timer."),
        (f"{HOST} --suite other", "there are vista"),
        (f"{HOST} --preload", "c4 has no scaffold. Leave out --preload"),
        (f"{HOST} --preload --variant c3", "c3/1_notes has no workspace/ to preload"),
        (f"{HOST} --variant c1", "c1/pick_A"),
        (f"{HOST} --variant c2", "Choose one of c0, c1/pick_A, c3, c4"),
        (f"{HOST} --variant c3 --all", "2_timer lacks pages/01_Home.png for c3. `anchorboard ingest`"),
        (f"{HOST} --run-id ../x", "cannot name a run's folder"),
        (f"{HOST} --run-id x --all", "names one run"),
        (f"{HOST} --rounds 0", "--rounds"),
        (f"{HOST} --timeout nan", "--timeout"),
        (f"{HOST} --cli-version 9.9", "Codex is at 1.2.3, not 9.9"),
        (f"{HOST} --budget 5", "use --cli builtin"),
        (f"{HOST} --skill", "--home"),
        (f"{HOST} --home {Path.home()}", "Make a folder that holds only"),
        (f"{HOST} --env NOT_THERE", "is not set"),
        (f"{HOST} --env DOCKER_HOST", "cannot be passed"),
        (f"{HOST} --engine elsewhere", "tcp://HOST:PORT"),
        (f"{HOST} --publish", "goes with --submit"),
        (f"{HOST} --submit http://127.0.0.1:9", "Set ANCHORBOARD_TOKEN"),
        ("--on-host --cli cursor --effort high", "takes no --effort"),
        ("--cli codex --api-base http://localhost:9/v1", "cannot reach"),
        ("--cli codex", "no Docker engine can be used. Start one, or accept the risk of --on-host"),
    ],
)
def test_wrong_arguments(refusal, arguments, message):
    assert message in refusal(arguments)


def test_a_missing_key(refusal, monkeypatch):
    monkeypatch.setenv("CODEX_API_KEY", " ")
    assert "Set CODEX_API_KEY or OPENAI_API_KEY, or give a --home that has .codex/auth.json" in refusal(HOST)


def test_a_missing_cli(refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_BIN", str(tmp_path / "gone"))
    assert "which is not a program. Correct it or unset it." in refusal(HOST)
    monkeypatch.delenv("CODEX_BIN")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install it, set CODEX_BIN to its path, or leave out --on-host" in refusal(HOST)


def test_what_listens_on_the_port_is_left_alone(refusal, port):
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port} is in use" in refusal(HOST)


def test_all_does_not_spend_money_on_the_demo_unasked(db):
    with pytest.raises(CommandError, match=r"No tasks have been ingested\. `anchorboard ingest"):
        call_command("run", "vista", "--all", "--model", "m")
    ingest_datasets(TASKS_DIR, is_demo=True)
    with pytest.raises(CommandError, match="--suite demo"):
        call_command("run", "vista", "--all", "--model", "m")
