"""Scores apps generated from real tasks' annotations, to show what each rule set pays for.

python -m tests.speed.measure_strict TASKS_DIR TASK...
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmark.vista.dataset import read_task
from tests.support import generated_apps
from tests.support.scoring import score_app

APPS = {
    "faithful": generated_apps.faithful,
    "nothing works": partial(generated_apps.faithful, works=False),
    "blank grid, test ids in a row": generated_apps.junk,
    "test ids in a row alone": partial(generated_apps.junk, grid=False),
    "labelled grid, test ids on every cell": partial(generated_apps.junk, labelled=True, stuffed="grid"),
    "coarse labelled grid": partial(generated_apps.junk, cell=(300, 130), labelled=True),
    "coarse labelled grid with wide gaps": partial(generated_apps.junk, cell=(300, 130), labelled=True, gap=50),
    "sparse labelled grid": partial(generated_apps.junk, cell=(400, 200), labelled=True, gap=130),
}


def strict_scores(report):
    return {(page.name, r.anchor.id): r.strict.score for page in report.pages for r in page.anchors}


def measure(task, scratch):
    reports = {}
    for number, (name, make) in enumerate(APPS.items()):
        reports[name] = score_app(task, make(task, scratch / str(number)))
        print("| {} | {} | {score:.3f} | {strict:.3f} |".format(task.name, name, **reports[name].metrics()), flush=True)
    faults = generated_apps.seed_faults(task, random.Random(1), each=2)
    before = strict_scores(reports["faithful"])
    after = strict_scores(score_app(task, generated_apps.faithful(task, scratch / "faulty", faults=faults)))
    lowered = sum(after[anchor] < before[anchor] for anchor in faults)
    others = [anchor for anchor in before if after[anchor] != before[anchor] and anchor not in faults]
    print(f"{task.name}: {lowered} of {len(faults)} faulty anchors lowered; others changed: {others}", flush=True)


if __name__ == "__main__":
    for task_name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            measure(read_task(Path(sys.argv[1], task_name)), Path(folder))
