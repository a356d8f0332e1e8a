"""Times what `run vista` adds to an agent's own work. Needs root, for an engine of its own.

python -m tests.speed.measure_agents
"""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmark.agents import tools
from benchmark.agents.container import Containers
from benchmark.agents.log import EventLog
from benchmark.agents.options import Options
from tests.support.engine import BUSYBOX, private_engine
from tests.support.samples import log


@contextmanager
def timed(what):
    began = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - began:.2f} s")


def run_folder(top, name):
    for inner in ("inputs", "workspace"):
        (top / name / inner).mkdir(parents=True)
    (top / name / "inputs/mockups").write_bytes(os.urandom(20 << 20))
    return top / name


def measure_containers(top):
    venue = Containers(Options("model", image=BUSYBOX))
    with venue.open(run_folder(top, "warm"), None, {}) as place:
        times = []
        for _ in range(50):
            began = time.perf_counter()
            tools.use(place, "shell", {"command": "true"})
            times.append(time.perf_counter() - began)
        print(f"one tool call, median of 50: {statistics.median(times) * 1000:.0f} ms")
    for files in (0, 20_000, 200_000):
        opening = venue.open(run_folder(top, str(files)), None, {})
        with timed("start, with 20 MB of inputs"):
            place = opening.__enter__()
        place.shell(f"mkdir node_modules && cd node_modules && seq {files} | xargs -r touch")
        with timed(f"end, with {files:,} files in node_modules"):
            opening.__exit__(None, None, None)


def measure_log(top):
    line = log("word " * 400).splitlines()[1].encode()
    for events in (1000, 10_000):
        recorder = EventLog(top / f"{events}.jsonl")
        with timed(f"recording {events:,} events of {len(line):,} bytes"):
            for _ in range(events):
                recorder.write_output(line)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, private_engine() as engine:
        os.environ["DOCKER_HOST"] = engine.host
        measure_containers(Path(scratch))
        measure_log(Path(scratch))
