"""Runs an agent on this machine, with an empty home folder and few variables."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmark.agents import disposable, reaper
from benchmark.agents.adapters import Adapter
from benchmark.agents.options import Options
from benchmark.agents.places import Place, Stream
from benchmark.faults import BadInput

INHERITED = ("PATH", "LANG", "LC_ALL", "TZ")


class Host:
    name = "host"
    where = "on this machine"

    def __init__(self, options: Options) -> None:
        self._options = options

    def prepare(self, adapter: Adapter | None, version: str) -> None:
        for port in (self._options.port, self._options.port + 1):
            try:
                socket.create_server(("127.0.0.1", port)).close()
            except OSError as error:
                raise BadInput(f"Port {port} is in use. Stop what listens there, or give another --port.") from error
        if self._options.engine:
            disposable.check(self._options.engine)

    @contextmanager
    def open(self, folder: Path, home: Path | None, environment: Mapping[str, str]) -> Iterator[Place]:
        with tempfile.TemporaryDirectory(prefix="anchorboard-home-", ignore_cleanup_errors=True) as scratch:
            if home:
                shutil.copytree(home, scratch, dirs_exist_ok=True)
            # It ends the run's processes when its input closes, which it also does when we are killed.
            command = [sys.executable, "-P", reaper.__file__, scratch]
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
                inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
                # Or a run that is labelled as having no engine would find this machine's.
                engine = self._options.engine or f"unix://{scratch}/no-engine.sock"
                own = {"HOME": scratch, "DOCKER_HOST": engine, reaper.MARK: scratch}
                yield _Folder(folder.resolve(), inherited | dict(environment) | own)


class _Folder(Place):
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        self.workspace, self.inputs, self.home = str(folder / "workspace"), str(folder / "inputs"), environment["HOME"]
        self._environment = environment

    def start(
        self, command: Sequence[str], environment: Mapping[str, str], stdin: Stream, stderr: Stream
    ) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command,
            cwd=self.workspace,
            env=self._environment | dict(environment),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
