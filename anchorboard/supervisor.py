"""Keeps a few programs running, and leaves none of them behind."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType

import psutil

# Inherited by every descendant, so that one whose parent was killed is still found.
MARK = "ANCHORBOARD_WORKER_NAME"
STOP_SECONDS = 5
_PR_SET_PDEATHSIG = 1
# Looked up now: after a fork, another thread may be holding the loader's lock.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
logger = logging.getLogger(__name__)


@dataclass
class Program:
    name: str
    command: list[str]
    keep_fds: tuple[int, ...] = ()
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    quick_deaths: int = 0


class Supervisor:
    def __init__(self, name: str) -> None:
        self.name = name
        self.stopping = threading.Event()
        self._programs: list[Program] = []

    def __enter__(self) -> "Supervisor":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: self.stopping.set())
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        # Last started, first stopped: the queue server outlives its clients.
        for program in reversed(self._programs):
            if program.process and program.process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    parent = psutil.Process(program.process.pid)
                    _end([parent, *parent.children(recursive=True)])
        processes = psutil.process_iter(["environ"])
        _end([process for process in processes if (process.info["environ"] or {}).get(MARK) == self.name])

    def start(self, program: Program) -> None:
        self._programs.append(program)
        self._launch(program)

    def run(self, upkeep: Callable[[], None], every_seconds: float) -> None:
        while not self.stopping.is_set():
            for program in self._programs:
                self._revive(program)
            upkeep()
            self.stopping.wait(every_seconds)

    def _launch(self, program: Program) -> None:
        program.started_at = time.monotonic()
        # A session of its own keeps Ctrl-C from it, so that the programs are stopped in order.
        program.process = subprocess.Popen(
            program.command,
            env=os.environ | {MARK: self.name},
            stdin=subprocess.DEVNULL,
            pass_fds=program.keep_fds,
            start_new_session=True,
            preexec_fn=_stop_with_parent,
        )

    def _revive(self, program: Program) -> None:
        if program.process is None or (status := program.process.poll()) is None:
            return
        lived = time.monotonic() - program.started_at
        if lived >= min(2**program.quick_deaths - 1, 30):
            program.quick_deaths = program.quick_deaths + 1 if lived < 60 else 0
            logger.warning("The %s ended with status %s. Starting it again.", program.name, status)
            self._launch(program)


def _stop_with_parent() -> None:
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _end(processes: list[psutil.Process]) -> None:
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                send(process)
        deadline = time.monotonic() + STOP_SECONDS
        while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.02)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
