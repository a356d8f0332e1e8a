"""Times bringing a three-service app up and down, beside plain Compose doing the same. Needs root.

python -m tests.speed.measure_containers
"""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from benchmark.sandbox.engine import find_compose
from benchmark.sandbox.start import start_app
from tests.support.compose_app import NOTES_APP
from tests.support.engine import private_engine
from tests.support.scoring import write_files
from tests.support.servers import eventually

ROUNDS = 5
# A real workspace has a few hundred files of some megabytes.
LARGE = NOTES_APP | {f"frontend/src/{n // 20}/{n}.tsx": f"{n:8}" * 2500 for n in range(5000)}


def contained(engine, workspace):
    with start_app(workspace, engine.options()):
        pass


def plain(engine, workspace):
    def compose(*arguments):
        environment = os.environ | engine.environment | {"DOCKER_BUILDKIT": "0"}
        command = [find_compose(engine.options()), *arguments]
        subprocess.run(command, cwd=workspace, env=environment, check=True, capture_output=True)

    def answers():
        with suppress(OSError), urlopen("http://127.0.0.1:38000", timeout=5):
            return True

    compose("up", "--detach", "--build")
    eventually(answers)
    compose("down", "--volumes", "--timeout=0")


def main():
    with private_engine() as engine, engine.entered():
        for name, files in (("9 files", NOTES_APP), ("5,000 files, 100 MB", LARGE)):
            with tempfile.TemporaryDirectory() as folder:
                workspace = write_files(Path(folder), files | {".env": files[".env.example"]})
                seconds = {contained: [], plain: []}
                # The first round fills the build cache.
                for way in [contained, plain] * (ROUNDS + 1):
                    began = time.perf_counter()
                    way(engine, workspace)
                    seconds[way].append(time.perf_counter() - began)
            ours, theirs = (statistics.median(times[1:]) for times in seconds.values())
            print(f"{name}: contained {ours:.2f} s, plain Compose {theirs:.2f} s, overhead {ours - theirs:.2f} s")


if __name__ == "__main__":
    main()
