"""Runs in real containers, on an engine of the tests' own."""

import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from ipaddress import ip_network

import pytest
import requests
from django.core.management import CommandError

from anchorboard.demo.sources import OBSERVATORY, TASKS_DIR, TRAIL_GUIDE, read_app
from benchmark.agents.cli_agent import CliAgent
from benchmark.agents.container import Containers
from benchmark.agents.options import Options
from tests.benchmark.agents.runs import KEY, calls, meta_of, totals_in
from tests.support import samples
from tests.support.engine import BUSYBOX, private_engine
from tests.support.scripted_model import MODEL, Answer, in_order, scripted_model
from tests.support.servers import COMMAND, Site, eventually

pytestmark = pytest.mark.full

LOOK_AROUND = (
    r"find / \( -path /proc -o -path /sys -o -path /dev \) -prune -o "
    r"\( -type s -o -name '*.json' -o -name '*.png' -o -name '*.md' -o -name '*.sqlite3' \) -print | sort"
)


@pytest.fixture
def engine(docker_engine, nothing_real, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", docker_engine.host)
    before = docker_engine.contents()
    yield docker_engine
    assert docker_engine.contents() == before


@pytest.fixture
def image_with_cli(engine, monkeypatch):
    def make(script):
        log = "\n".join(f"echo '{line}'" for line in samples.log().splitlines())
        program = f'[ "$1" = --version ] && exec echo 2.1.0\n{log}\n{script}'
        engine.import_image("agent:cli", ["docker"] if "docker" in script else [], {"bin/claude": program})
        return ("--cli", "claude", "--image", "agent:cli")

    monkeypatch.delenv("CLAUDE_BIN")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    return make


def test_from_a_models_name_to_a_leaderboard_row(engine, tmp_path, out):
    def coder(request):
        task = TRAIL_GUIDE if "Trail guide" in request["messages"][1]["content"] else OBSERVATORY
        if len(request["messages"]) > 2:
            return "Done."
        writes = [("write", {"path": path, "content": text}) for path, text in read_app(task).items()]
        return Answer("Building it.", [("view_image", {"path": "../inputs/pages/01_Home.png"}), *writes])

    site = Site(tmp_path / "home", ANCHORBOARD_DEMO="false", DOCKER_HOST=engine.host)
    site.command("ingest", TASKS_DIR)
    with site.serving(), scripted_model(coder) as server:
        site.token_for_admin()
        command = ["run", "vista", "--all", "--model", MODEL, "--api-base", server.url, "--image", BUSYBOX]
        command += ["--out", out, "--submit", site.url, "--publish", "--skip-existing"]
        done = site.command(*command, ANCHORBOARD_TOKEN=site.token)
        again = site.command(*command, ANCHORBOARD_TOKEN=site.token)
        assert again.stdout == done.stdout and len(server.requests) == 4
        assert site.python("print(Submission.objects.count())") == "1"

        submission = site.api(f"/submissions/{done.stdout.splitlines()[1].strip('/').rpartition('/')[2]}").json()
        assert [run["metrics"]["strict"] > 0.95 for run in submission["runs"]] == [True, True]
        board = requests.get(f"{site.url}/boards/vista/", timeout=60).text
        assert all(words in board for words in (MODEL, "Anchorboard agent", "no Docker engine"))
        replay = site.python("print(Run.objects.order_by('pk').first().trajectory.get_absolute_url())")
        page = requests.get(site.url + replay, timeout=60).text
        assert all(words in page for words in ("Building it.", "trails.html", "Finished"))


def test_the_agent_cannot_read_the_annotations_or_its_key(run_vista, engine, tmp_path, monkeypatch, settings):
    monkeypatch.setenv("ANCHORBOARD_MODEL_KEY", KEY)
    annotations = next((tmp_path / "tasks/1_notes/interaction").iterdir())
    answers = [
        calls(shell={"command": LOOK_AROUND}),
        calls(read={"path": str(annotations)}),
        calls(shell={"command": f"ls {settings.MEDIA_ROOT} {tmp_path}/runs"}),
        calls(shell={"command": "env"}),
    ]
    with scripted_model(in_order(*answers, "Done.")) as server:
        run_vista("--model", MODEL, "--api-base", server.url, "--image", BUSYBOX)
    files, read, listing, variables = (m["content"] for m in server.requests[-1]["messages"] if m["role"] == "tool")
    assert files.split() == ["/task/inputs/description.md", "/task/inputs/pages/01_Home.png"]
    assert read == f"There is no file {annotations}." and listing.count("No such file") == 2
    assert "COMPOSE_PROJECT_NAME" in variables and KEY not in variables and "DOCKER_HOST" not in variables


def test_a_container_that_is_stopped_from_outside_is_no_attempt(run_vista, engine, out):
    def script(request):
        for container in engine.client.containers.list(filters={"name": "anchorboard-agent"}):
            container.kill()
        return calls(shell={"command": "true"})

    with scripted_model(script) as server, pytest.raises(CommandError, match="stopped during the run"):
        run_vista("--model", MODEL, "--api-base", server.url, "--image", BUSYBOX, "--keep-failed")
    assert [meta_of(run)["status"] for run in out.glob("r*")] == ["interrupted"]


def test_this_machine_is_out_of_reach_unless_allowed(run_vista, engine, image_with_cli, out):
    """A server of the test's own stands in for the site, in the engine's own network namespace."""
    address = str(ip_network(engine.client.networks.get("bridge").attrs["IPAM"]["Config"][0]["Subnet"])[1])
    with engine.entered():
        server = socket.create_server((address, 0))
    with server:
        port = server.getsockname()[1]
        arguments = image_with_cli(f"nc -w 2 {address} {port} -e true; echo $? > index.html")
        run_vista(*arguments)
        run_vista(*arguments, "--allow", f"{address}:{port}", "--rounds", 2, "--skip-existing")
    assert [file.read_text() for file in sorted(out.glob("r*/workspace/index.html"))] == ["1\n", "0\n"]


def test_a_hung_cli_is_killed_and_its_work_is_kept(run_vista, image_with_cli):
    script = 'echo "${#ANTHROPIC_API_KEY}" > index.html; ln -s /etc/passwd link; setsid sleep 600 & sleep 600'
    run = run_vista(*image_with_cli(script), "--idle", 3)
    assert {file.name: file.read_text() for file in (run / "workspace").iterdir()} == {"index.html": f"{len(KEY)}\n"}
    assert (meta_of(run)["status"], totals_in(run).outcome) == ("killed", "aborted")


def test_an_image_without_the_cli_is_refused(run_vista, image_with_cli, out):
    with pytest.raises(CommandError, match="`claude --version` fails in a container"):
        run_vista("--cli", "claude", "--image", BUSYBOX)
    assert not out.exists()


def test_the_default_image_is_built_once_with_the_pinned_version(engine, playback, capfd):
    """No registry is in reach, so the base image is a stand-in whose npm installs a program that names its package."""
    npm = 'echo "echo $3" > /bin/codex && chmod +x /bin/codex'
    engine.import_image(
        "node:22-trixie-slim", scripts={"bin/apt-get": "true", "bin/npm": npm}, changes=["ENV PATH=/bin"]
    )
    options = Options("model", cli="codex", no_firewall=True)
    assert [CliAgent(options, Containers(options)).version for _ in range(2)] == ["1.2.3", "1.2.3"]
    assert capfd.readouterr().err.count("Building anchorboard-agent-codex") == 1


def test_a_disposable_engine_is_lent_and_only_the_runs_project_is_removed(run_vista, engine, image_with_cli):
    label = '--label com.docker.compose.project="$COMPOSE_PROJECT_NAME"'
    arguments = image_with_cli(f"docker run -d {label} {BUSYBOX} sleep 600 > index.html")
    with pytest.raises(CommandError, match="this machine's own engine"):
        run_vista(*arguments, "--engine", engine.host)
    with private_engine() as disposable:
        disposable.client.containers.run(BUSYBOX, "sleep 600", name="bystander", detach=True, stop_signal="KILL")
        run = run_vista(*arguments, "--engine", disposable.host)
        assert [container.name for container in disposable.client.containers.list(all=True)] == ["bystander"]
    assert len((run / "workspace/index.html").read_text().strip()) == 64 and meta_of(run)["docker_engine"]


def test_a_killed_command_leaves_nothing_running_and_resumes(engine, image_with_cli, tmp_path, out):
    site = Site(tmp_path / "home", DOCKER_HOST=engine.host, ANTHROPIC_API_KEY=KEY)
    site.command("ingest", TASKS_DIR)
    command = ["run", "vista", "--task", TRAIL_GUIDE, "--model", "m", "--out", str(out), *image_with_cli("sleep 600")]
    run = out / f"r1_{TRAIL_GUIDE}_c4_claude"

    def replays():
        with closing(sqlite3.connect(site.home / "db.sqlite3")) as database:
            return database.execute("SELECT outcome FROM replays_trajectory WHERE tool_calls ORDER BY id").fetchall()

    for number, (ending, status) in enumerate([(signal.SIGKILL, "running"), (signal.SIGTERM, "interrupted")], 1):
        with subprocess.Popen([*COMMAND, *command], env=site.environment) as process:
            eventually(lambda number=number: len(replays()) == number, what="the live replay")
            process.send_signal(ending)
        eventually(lambda: not engine.client.api.containers(filters={"name": "anchorboard-agent"}))
        assert meta_of(run)["status"] == status
    assert replays() == [("incomplete",), ("aborted",)] and len(list(out.glob("abandoned/*"))) == 1
