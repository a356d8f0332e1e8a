"""Drives a coding CLI through its adapter."""

import os
import re
import shutil
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from benchmark.agents import credentials, disposable
from benchmark.agents.adapters import ADAPTERS, Job
from benchmark.agents.agent import AgentFailed
from benchmark.agents.host import Host
from benchmark.agents.log import EventLog, LogClosed
from benchmark.agents.options import Options
from benchmark.agents.places import Place, Venue, trial
from benchmark.faults import BadInput

LONGEST_LINE = 64 << 20
# After the CLI has gone, a server that it started can still hold its output open.
DRAIN_SECONDS = 5


class CliAgent:
    """Making one checks all that can be checked before a run, cheapest first."""

    def __init__(self, options: Options, venue: Venue) -> None:
        self._adapter = adapter = ADAPTERS[options.cli]
        self._options = options
        self.name, self.log_name = adapter.name, adapter.log
        prefix = adapter.prefix
        self.idle_seconds = _seconds(f"{prefix}_IDLE_KILL") or adapter.idle_seconds
        self.most_seconds = _seconds(f"{prefix}_TIMEOUT") or adapter.most_seconds
        self._check_options()
        self._key = credentials.key_of(adapter, options)
        self.variables = credentials.named_variables(options) | self._key
        self.secrets = credentials.secrets_in(self.variables, options.home and options.home / adapter.sign_in)

        self._pin = f"{prefix}_BIN"
        pinned, wanted = os.environ.get(self._pin, ""), options.cli_version.removeprefix("latest")
        self.program = pinned or adapter.program
        if options.on_host:
            self.program = self._find(pinned)
        elif pinned and not options.image:
            # This machine's build may not run on Linux, so the image gets the same version instead.
            self.program, wanted = adapter.program, wanted or self._version(Host(options), self._find(pinned))
        venue.prepare(adapter, wanted)
        self.version = self._version(venue, self.program)
        if wanted and wanted != self.version:
            raise BadInput(f"{self.name} is at {self.version}, not {wanted}. Give an --image or a {self._pin} that is.")

    def _check_options(self) -> None:
        adapter, options = self._adapter, self._options
        if options.effort and not adapter.takes_effort:
            raise BadInput(f"{self.name} takes no --effort. Where it has levels, they are part of the model's name.")
        if options.api_base and not adapter.takes_api_base:
            raise BadInput(f"{self.name} takes no --api-base. Leave it out, or use --cli builtin.")
        if disposable.is_loopback(options.api_base) and not options.on_host:
            raise BadInput(
                f"{self.name} runs in a container, which cannot reach {options.api_base}. "
                "Give an address other than loopback, or use --cli builtin."
            )
        if (options.budget, options.price, options.max_tokens) != (None, None, None):
            raise BadInput(
                f"{self.name} heeds no --budget, --price or --max-tokens. Leave it out, or use --cli builtin."
            )

    def _find(self, pinned: str) -> str:
        if found := shutil.which(pinned or self._adapter.program):
            return str(Path(found).absolute())
        if pinned:
            raise BadInput(f"{self._pin} names {pinned}, which is not a program. Correct it or unset it.")
        raise BadInput(
            f"{self.name} is not installed: there is no `{self._adapter.program}` on the PATH. Install it, set "
            f"{self._pin} to its path, or leave out --on-host to have it installed in a container."
        )

    def _version(self, venue: Venue, program: str) -> str:
        code, said = trial(venue, '"$1" --version 2>&1', program)
        if code or not (found := re.search(r"\d+\.\d[\w.+-]*", said)):
            raise BadInput(
                f"`{program} --version` fails {venue.where}: {said[-200:] or 'no output'}. "
                f"Install {self.name} there, or set {self._pin} to its path."
            )
        return found[0]

    def work(self, job: Job, place: Place, log: EventLog) -> None:
        call = self._adapter.call(replace(job, key=next(iter(self._key.values()), "")))
        for path, text in call.files.items():
            place.write(f"{place.home}/{path}", text.encode())
        errors = log.path.with_name(f"{self._options.cli}.stderr.log")
        with tempfile.TemporaryFile() as stdin, errors.open("wb") as stderr:
            stdin.write(call.stdin.encode())
            stdin.seek(0)
            process = place.start([self.program, *call.arguments], call.environment, stdin, stderr)
        recorder = threading.Thread(target=_record, args=(process.stdout, log), daemon=True)
        recorder.start()
        code = process.wait()
        recorder.join(DRAIN_SECONDS)
        if code:
            raise AgentFailed(f"{self.name} exited with code {code}. {_last_words(errors)}".strip())


def _record(output: IO[bytes], log: EventLog) -> None:
    with output, suppress(LogClosed):
        for line in iter(partial(output.readline, LONGEST_LINE), b""):
            log.write_output(line)


def _last_words(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - 4000, 0))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    # Whole lines, or the end of a key would escape being recognised as one.
    return " ".join(line.strip() for line in lines[-2:] if len(line) < 1000)


def _seconds(variable: str) -> float | None:
    if not (text := os.environ.get(variable, "")):
        return None
    if not (found := re.fullmatch(r"([0-9]+)([smh]?)", text)):
        raise BadInput(f"{variable} must be a time such as 180, 45m or 3h, not “{text}”.")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)
