import io
import os

import pytest
from django.core.management import call_command

from benchmark.agents.adapters import ADAPTERS
from benchmark.ingest.datasets import ingest_datasets
from tests.benchmark.agents.runs import KEY, Playback, write_dataset
from tests.support.servers import accepts


@pytest.fixture(autouse=True)
def nothing_real(monkeypatch, tmp_path):
    """No test finds this machine's own CLIs, keys or engine."""
    for name in list(os.environ):
        if any(word in name for word in ("KEY", "TOKEN", "_BIN", "BASE", "DOCKER", "CURSOR")):
            monkeypatch.delenv(name)
    for adapter in ADAPTERS.values():
        monkeypatch.setenv(f"{adapter.prefix}_BIN", str(tmp_path / "no-cli"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))


@pytest.fixture
def playback(nothing_real, monkeypatch, tmp_path):
    playback = Playback(tmp_path / "playback")
    for adapter in ADAPTERS.values():
        monkeypatch.setenv(f"{adapter.prefix}_BIN", str(playback.program))
        monkeypatch.setenv(adapter.keys[0], KEY)
    return playback


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def port():
    """Below the range that the system hands out, where any connection could take it meanwhile."""
    ports = range(20_000 + os.getpid() % 5000 * 2, 32_000, 2)
    return next(port for port in ports if not accepts(port) and not accepts(port + 1))


@pytest.fixture
def run_vista(db, tmp_path, out, port):
    """Returns the folder of the first run."""
    ingest_datasets(write_dataset(tmp_path / "tasks"))

    def run(*arguments):
        tasks = [] if {"--task", "--tasks", "--all"} & set(arguments) else ["--task", "1_notes"]
        usual = ["--model", "some-model", "--out", out, "--port", port]
        call_command("run", "vista", *map(str, [*tasks, *usual, *arguments]), stdout=io.StringIO())
        return min(out.glob("*/meta.json")).parent

    return run
