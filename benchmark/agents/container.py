"""Runs an agent in a container. Files are copied in and out: no folder of this machine is mounted."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmark.agents import disposable
from benchmark.agents.adapters import Adapter
from benchmark.agents.docker_cli import docker, engine_identity
from benchmark.agents.image import ensure_image
from benchmark.agents.network import create_network
from benchmark.agents.options import Options
from benchmark.agents.places import Place, Stream
from benchmark.agents.unpacking import unpack
from benchmark.faults import BadInput, PlatformFault

SOCKET = "/run/disposable-engine.sock"
HOST_NAME = "host.docker.internal"
MOST_PROCESSES = 4096


class Containers:
    name = "container"
    where = "in a container"

    def __init__(self, options: Options) -> None:
        self._options = options
        self._image = options.image

    def prepare(self, adapter: Adapter | None, version: str) -> None:
        options = self._options
        try:
            own = engine_identity()
        except PlatformFault as error:
            raise BadInput(
                f"Agents run in a container, and no Docker engine can be used. Start one, or accept the risk of "
                f"--on-host. {error}"
            ) from error
        if disposable.is_loopback(options.engine):
            raise BadInput(f"A container cannot reach {options.engine}. Give an address other than loopback.")
        if options.engine and disposable.check(options.engine) == own:
            raise BadInput(
                f"{options.engine} is this machine's own engine, which would give the agent all of this machine. "
                "Name a disposable one, or leave out --engine."
            )
        self._image = options.image or ensure_image(options.cli, adapter, version)

    @contextmanager
    def open(self, folder: Path, home: Path | None, environment: Mapping[str, str]) -> Iterator[Place]:
        name = f"anchorboard-agent-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]}"
        # A command that was killed leaves its container stopped, under this same name.
        _remove(name)
        try:
            create_network(name, self._options)
            with self._running(name) as lifeline:
                place = _Container(name, environment, lifeline)
                for source, target in [
                    (folder / "inputs", place.inputs),
                    (folder / "workspace", place.workspace),
                    *([(home, place.home)] if home else []),
                ]:
                    docker("cp", f"{source.resolve()}/.", f"{name}:{target}")
                try:
                    yield place
                    place.check_alive()
                finally:
                    with suppress(PlatformFault):
                        docker("kill", name)
                    _copy_out(place, folder / "workspace")
        finally:
            _remove(name)

    @contextmanager
    def _running(self, name: str) -> Iterator["subprocess.Popen[bytes]"]:
        """The container lives as long as its input is open, so it cannot outlive us."""
        options = self._options
        command = [
            *("docker", "run", "--interactive", "--init", "--name", name, "--network", name, "--user", "0"),
            *("--cap-drop", "NET_RAW", "--cap-drop", "MKNOD", "--security-opt", "no-new-privileges"),
            *("--memory", options.memory, "--pids-limit", str(MOST_PROCESSES), "--shm-size", "1g"),
            # Claude Code skips its permission prompts as root only where it is told this.
            *("--env", "IS_SANDBOX=1", "--env", f"HOME={_Container.home}", "--workdir", _Container.workspace),
            *_engine_arguments(options.engine),
            *("--entrypoint", "sh", "--", self._image, "-c", 'mkdir -p "$HOME" && echo ready && read -r _'),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True
        ) as run:
            said = ""
            for line in run.stdout or []:
                if line.strip() == b"ready":
                    break
                said += line.decode(errors="replace")
            else:
                raise PlatformFault(f"A container of {self._image} did not start: {' '.join(said.split())[-400:]}")
            yield run


def _engine_arguments(engine: str) -> list[str]:
    if not engine.startswith("unix://"):
        return ["--env", f"DOCKER_HOST={engine}"] if engine else []
    return [
        *("--mount", f"type=bind,source={engine.removeprefix('unix://')},target={SOCKET}"),
        *("--env", f"DOCKER_HOST=unix://{SOCKET}", "--add-host", f"{HOST_NAME}:host-gateway"),
    ]


class _Container(Place):
    workspace, inputs, home = "/task/workspace", "/task/inputs", "/task/home"

    def __init__(self, name: str, environment: Mapping[str, str], lifeline: "subprocess.Popen[bytes]") -> None:
        self.name = name
        self._environment = dict(environment)
        self._lifeline = lifeline

    def check_alive(self) -> None:
        """Or the model would pay to go on without a machine, and be scored for it."""
        if self._lifeline.poll() is not None:
            raise PlatformFault("The agent's container, or its engine, was stopped during the run.")

    def start(
        self, command: Sequence[str], environment: Mapping[str, str], stdin: Stream, stderr: Stream
    ) -> "subprocess.Popen[bytes]":
        self.check_alive()
        variables = self._environment | dict(environment)
        # By name alone: every user of this machine can read a command line.
        return subprocess.Popen(
            ["docker", "exec", "--interactive", *(f"--env={name}" for name in variables), self.name, *command],
            env=os.environ | variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )


def _copy_out(place: _Container, workspace: Path) -> None:
    shutil.rmtree(workspace)
    workspace.mkdir()
    command = ["docker", "cp", f"{place.name}:{place.workspace}", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as copy:
        assert copy.stdout
        unpack(copy.stdout, workspace)
        copy.stdout.read()
    if copy.returncode:
        raise PlatformFault("The workspace could not be copied out of its container.")


def _remove(name: str) -> None:
    for arguments in (("rm", "--force", "--volumes", name), ("network", "rm", name)):
        with suppress(PlatformFault):
            docker(*arguments)
