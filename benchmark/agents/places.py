"""What an agent knows of where it runs."""

import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Protocol

from benchmark.agents.adapters import Adapter
from benchmark.faults import BadInput, PlatformFault

Stream = int | IO[bytes]


class Place(ABC):
    """Runs commands in one run's workspace."""

    workspace: str
    inputs: str
    home: str

    @abstractmethod
    def start(
        self, command: Sequence[str], environment: Mapping[str, str], stdin: Stream, stderr: Stream
    ) -> "subprocess.Popen[bytes]":
        """Its standard output is a pipe."""

    def shell(self, script: str, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes]:
        """The exit code and the output. Standard error counts only after a failure, as `docker` warns there."""
        process = self.start(["sh", "-c", script, "sh", *arguments], {}, subprocess.PIPE, subprocess.PIPE)
        output, errors = process.communicate(stdin)
        return process.returncode, output + errors if process.returncode else output

    def read(self, path: str, most: int) -> bytes:
        """Raises `OSError`, also for a file that is larger than `most` or is no plain file."""
        script = '[ -f "$1" ] || { echo "There is no file $1."; exit 1; }; head -c "$2" < "$1"'
        if len(data := self._checked(script, path, str(most + 1))) > most:
            raise OSError(f"{path} is larger than {most:,} bytes.")
        return data

    def write(self, path: str, data: bytes) -> None:
        self._checked('mkdir -p "$(dirname "$1")" && cat > "$1"', path, stdin=data)

    def _checked(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        code, output = self.shell(script, *arguments, stdin=stdin)
        if code:
            raise OSError(output[-500:].decode(errors="replace").strip())
        return output


class Venue(Protocol):
    """This machine, or containers on it."""

    # For meta.json.
    name: str
    where: str

    def prepare(self, adapter: Adapter | None, version: str) -> None:
        """Gets ready before any run, or raises `BadInput` with the remedy. A blank version is any."""

    def open(self, folder: Path, home: Path | None, environment: Mapping[str, str]) -> AbstractContextManager[Place]:
        """For a run folder with inputs/ and workspace/. On leaving, nothing of it runs and workspace/ has its work."""


def trial(venue: Venue, script: str, *arguments: str) -> tuple[int, str]:
    """Runs a script as a run would, with nothing to work on and no credentials."""
    with tempfile.TemporaryDirectory(prefix="anchorboard-") as scratch:
        for name in ("inputs", "workspace"):
            Path(scratch, name).mkdir()
        try:
            with venue.open(Path(scratch), None, {}) as place:
                code, output = place.shell(script, *arguments)
        except PlatformFault as error:
            raise BadInput(str(error)) from error
    return code, " ".join(output.decode(errors="replace").split())
