"""A program that waits for the end of its input, then ends one run's processes and removes its home folder."""

import shutil
import sys
from contextlib import suppress

import psutil

# Inherited by all that a run starts, even by a server that leaves its session and outlives its parent.
MARK = "ANCHORBOARD_AGENT_HOME"


def _marked(home: str) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    # The clock for start times is coarse.
    began = psutil.Process().create_time() - 1
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= began and process.environ().get(MARK) == home:
                found |= {process, *process.children(recursive=True)}
    return found


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def reap(home: str) -> None:
    for _ in range(20):
        if not (victims := set(filter(_is_running, _marked(home)))):
            break
        for victim in victims:
            with suppress(psutil.Error):
                victim.kill()
        psutil.wait_procs(victims, timeout=0.05)
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    reap(sys.argv[1])
