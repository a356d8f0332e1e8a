"""Starts a rewritten project with Compose, and watches its containers."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError

from benchmark.faults import AppFault, PlatformFault
from benchmark.sandbox.blame import BROKEN_PROJECT, TAIL_CHARACTERS, TAIL_LINES, fault, tail
from benchmark.sandbox.compose.project import Project
from benchmark.sandbox.compose.rewrite import container_name
from benchmark.sandbox.engine import find_compose
from benchmark.sandbox.options import DockerOptions
from benchmark.sandbox.packing import mounted
from benchmark.sandbox.sweep import unless_gone

POLL_SECONDS = 0.1
ANSWER_SECONDS = 10


@dataclass
class Services:
    engine: docker.APIClient
    options: DockerOptions
    project: Project
    name: str

    def start(self, compose_file: str, workspace: Path, seconds: float) -> None:
        """Returns once every service has been started, which for some waits until others are healthy."""
        if any(service.copies for service in self.project.services.values()):
            self._compose(compose_file, seconds, "create")
            self._copy_in(workspace)
        self._compose(compose_file, seconds, "up", "--detach", "--no-recreate")

    def wait_for(self, ports: Mapping[int, int]) -> None:
        """Any HTTP answer will do, as health checks are often broken. The first port is the front end's."""
        give_up = time.monotonic() + self.options.start_seconds
        for position, (expected, real) in enumerate(ports.items()):
            service = self.project.publishers[expected]
            while not (has_answered := _answers(expected, real, give_up)) and time.monotonic() < give_up:
                self.check_alive(service, "as it started")
                time.sleep(POLL_SECONDS)
            if has_answered:
                continue
            self._check_reach()
            self.check_alive(service, "as it started")
            if self.engine.inspect_container(container_name(self.name, service))["RestartCount"]:
                raise self._its_fault(service, "crashed again and again as it started")
            # A back end that runs but never answers costs the app only what depends on it.
            if position == 0:
                raise self._its_fault(service, f"did not answer on port {expected} in {self.options.start_seconds} s")

    def check_alive(self, service: str, when: str) -> None:
        state = self._state(service)
        if state.get("Status") in ("exited", "dead"):
            memory = f"over its memory limit of {self.options.memory_mb} MB"
            cause = memory if state["OOMKilled"] else f"exit code {state['ExitCode']}"
            raise self._its_fault(service, f"crashed {when} ({cause})")

    def _its_fault(self, service: str, event: str) -> AppFault | PlatformFault:
        return fault(f"The service “{service}” {event}.", self._log(service), is_apps=True, fetches=True)

    def _compose(self, compose_file: str, seconds: float, *arguments: str) -> None:
        # An empty folder and environment: Compose would pass on variables, and the proxies of Docker's configuration.
        with tempfile.TemporaryDirectory() as empty:
            command = [find_compose(self.options), f"--project-name={self.name}", "--file=-", *arguments]
            environment = {"DOCKER_HOST": self.options.host, "HOME": empty, "DOCKER_CONFIG": empty, "PATH": os.defpath}
            try:
                done = subprocess.run(
                    command,
                    input=compose_file.encode(errors="replace"),
                    capture_output=True,
                    cwd=empty,
                    env=environment,
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired as error:
                raise self._not_started(f"It was still waiting for a service after {seconds:.0f} s.", True) from error
        if done.returncode:
            reason = tail(done.stderr.decode(errors="replace")).rpartition("\n")[2].replace(f"{self.name}-", "")
            raise self._not_started(reason.strip(), bool(BROKEN_PROJECT.search(reason)))

    def _not_started(self, reason: str, is_apps: bool) -> AppFault | PlatformFault:
        log = ""
        for service in self.project.services:
            state = self._state(service)
            health = state.get("Health") or {}
            if state.get("Status") != "created" and (state.get("ExitCode") or health.get("FailingStreak")):
                checks = [f"Its health check said: {check['Output'][-300:]}" for check in health.get("Log") or []]
                log = "\n".join([self._log(service), *checks[-1:]])
                break
        return fault(f"The app did not start: {reason[:300]}", log, is_apps=is_apps, fetches=True)

    def _copy_in(self, workspace: Path) -> None:
        for name, service in self.project.services.items():
            for copy in sorted(service.copies, key=lambda copy: copy.target):
                with mounted(workspace, copy, self.project.examples) as tar:
                    try:
                        self.engine.put_archive(container_name(self.name, name), "/", tar)
                    except APIError as error:
                        stage, cause = f"Nothing could be mounted at {copy.target} in “{name}”.", str(error.explanation)
                        raise fault(stage, cause, is_apps=bool(BROKEN_PROJECT.search(cause))) from error

    def _state(self, service: str) -> dict[str, Any]:
        with unless_gone():
            state: dict[str, Any] = self.engine.inspect_container(container_name(self.name, service))["State"]
            return state
        return {}

    def _log(self, service: str) -> str:
        log = self.engine.logs(container_name(self.name, service), tail=TAIL_LINES)
        return log[-4 * TAIL_CHARACTERS :].decode(errors="replace")

    def _check_reach(self) -> None:
        """An app's silence means nothing to a worker that has another loopback than the engine."""
        bridge = self.engine.inspect_network(self.name)["Options"]["com.docker.network.bridge.name"]
        if bridge not in (name for _, name in socket.if_nameindex()):
            raise PlatformFault("The app did not answer, and this worker does not share the Docker engine's network.")


def _answers(expected: int, real: int, give_up: float) -> bool:
    patience = max(min(give_up - time.monotonic(), ANSWER_SECONDS), POLL_SECONDS)
    with suppress(OSError), socket.create_connection(("127.0.0.1", real), patience) as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nHost: localhost:{expected}\r\nConnection: close\r\n\r\n".encode())
        return connection.recv(1) == b"H"
    return False
