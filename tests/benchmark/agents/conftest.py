import io
import os

import pytest
from django.core.management import call_command

from benchmark.agents.adapters import ADAPTERS
from benchmark.ingest.datasets import ingest_datasets
from tests.benchmark.agents.runs import KEY, Playback, write_dataset
from tests.support.servers import accepts, free_ports


@pytest.fixture(autouse=True)
def nothing_real(monkeypatch, tmp_path):
    """No test finds this machine's own CLIs, keys or engine."""
    for name in list(os.environ):
        if any(word in name for word in ("KEY", "TOKEN", "_BIN", "BASE", "DOCKER", "CURSOR")):
            monkeypatch.delenv(name)
    for cli in ADAPTERS:
        monkeypatch.setenv(f"{cli.upper()}_BIN", str(tmp_path / "no-cli"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))


@pytest.fixture
def playback(nothing_real, monkeypatch, tmp_path):
    playback = Playback(tmp_path / "playback")
    for cli, adapter in ADAPTERS.items():
        monkeypatch.setenv(f"{cli.upper()}_BIN", str(playback.program))
        monkeypatch.setenv(adapter.keys[0], KEY)
    return playback


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def port():
    return next(port for port in free_ports(20) if not accepts(port + 1))


@pytest.fixture
def run_vista(db, tmp_path, out, port):
    """Returns the folder of the first run."""
    ingest_datasets(write_dataset(tmp_path / "tasks"))

    def run(*arguments):
        tasks = [] if {"--task", "--all"} & set(arguments) else ["--task", "1_notes"]
        usual = ["--model", "some-model", "--out", out, "--port", port]
        call_command("run", "vista", *map(str, [*tasks, *usual, *arguments]), stdout=io.StringIO())
        return min(out.glob("r1_*"))

    return run
