"""Times the upload's checks on hostile zips and on large honest ones, under a 500 MB cap on memory.

python -m tests.speed.measure_intake
"""

import io
import os
import resource
import tempfile
import time
from pathlib import Path

import django

from tests.support.hostile import HOSTILE
from tests.support.samples import TASKS, run_files, write_tasks, zipped


def honest(rounds, own_files, skipped_files):
    files = {}
    for folder, task in ((f"r{number + 1}_{task}_c4", task) for number in range(rounds) for task in TASKS):
        files |= run_files(task, folder=folder)
        files |= {f"{folder}/workspace/src/part{n // 20}/file{n}.tsx": "x" for n in range(own_files)}
        files |= {f"{folder}/workspace/node_modules/package{n // 20}/lib/file{n}.js": "x" for n in range(skipped_files)}
    return zipped(files)


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    django.setup()
    from django.core.management import call_command

    from benchmark.intake.checks import check_zip

    with tempfile.TemporaryDirectory() as folder:
        call_command("ingest", str(write_tasks(Path(folder))), stdout=io.StringIO())
    zips = {name: make() for name, (make, _) in HOSTILE.items()}
    zips["honest: 30 runs of 200 files"] = honest(10, 200, 0)
    zips["honest: 30 runs of 2,000 files"] = honest(10, 2000, 0)
    zips["honest: 30 runs with node_modules, 240,000 files"] = honest(10, 200, 7800)
    resource.setrlimit(resource.RLIMIT_AS, (500 * 10**6, 500 * 10**6))
    for name, data in zips.items():
        started = time.perf_counter()
        findings = check_zip(io.BytesIO(data), "runs.zip")
        print(f"{time.perf_counter() - started:6.3f} s  {'refused ' if findings.problems else 'accepted'}  {name}")


if __name__ == "__main__":
    main()
