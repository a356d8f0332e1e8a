"""Times `anchorboard score` against another scorer, checks that it repeats itself, and times a rescore.

python tests/speed/measure_scorer.py ratio --peer 'PEER COMMAND' [--reset 'COMMAND'] -- SCORE ARGUMENTS
python tests/speed/measure_scorer.py repeat [--times 5] [--reset 'COMMAND'] -- SCORE ARGUMENTS
python tests/speed/measure_scorer.py rescore -- TASKS_DIR RESULTS_DIR

SCORE ARGUMENTS are those of `anchorboard score` for one app, less --out. --reset runs before every scoring, to
give the app a fresh database. Every other repeat runs beside two busy loops.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.5


def timed(command, reset):
    """Wall seconds, peak memory in MB (the sum of PSS), and CPU seconds by kind of process."""
    if reset:
        subprocess.run(shlex.split(reset), check=True, stdout=subprocess.DEVNULL)
    started, peak, cpu = time.monotonic(), 0, {}
    offline = os.environ | {"ANCHORBOARD_BROWSER_INTERNET": "false"}
    process = psutil.Popen(command, env=offline, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    for sample in range(10**6):
        memory = 0
        with suppress(psutil.Error):
            for member in [process, *process.children(recursive=True)]:
                kind = re.search(r"--type=([\w-]+)", " ".join(member.cmdline()))
                cpu[member.pid] = (kind[1] if kind else member.name(), sum(member.cpu_times()[:2]))
                # Reading PSS is slow enough to disturb the timing.
                memory += member.memory_full_info().pss if sample % 6 == 5 else 0
        peak = max(peak, memory)
        with suppress(psutil.TimeoutExpired):
            if process.wait(SAMPLE_SECONDS):
                sys.exit(f"Failed: {shlex.join(command)}")
            break
    by_kind = Counter()
    for kind, seconds in cpu.values():
        by_kind[kind] += seconds
    return time.monotonic() - started, peak / 1e6, by_kind


def score(options):
    with tempfile.TemporaryDirectory() as out:
        figures = timed([sys.executable, "-m", "anchorboard", "score", *options.arguments, "--out", out], options.reset)
        return figures, json.loads(Path(out, "eval_result.json").read_bytes())["results"]


def show(name, seconds, memory, cpu):
    profile = ", ".join(f"{kind} {spent:.1f}" for kind, spent in cpu.most_common(6))
    print(f"{name}: {seconds:.1f} s, peak {memory:.0f} MB, CPU {cpu.total():.1f} s ({profile})", flush=True)


def ratio(options):
    ours, _ = score(options)
    show("Anchorboard", *ours)
    peer = timed(shlex.split(options.peer), options.reset)
    show("Peer", *peer)
    print(f"Ratio: {peer[0] / ours[0]:.1f}×")


def repeat(options):
    verdicts = []
    for turn in range(options.times):
        hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2 * (turn % 2))]
        try:
            figures, results = score(options)
        finally:
            for hog in hogs:
                hog.kill()
        show("Beside busy loops" if hogs else "Idle", *figures)
        rules = ((row, (row, row["strict"])) for row in results)
        verdicts.append(
            {(row["page"], row["id"]): [(v["localization"], v["behavior"]) for v in both] for row, both in rules}
        )
    unsteady = [anchor for anchor in verdicts[0] if any(other[anchor] != verdicts[0][anchor] for other in verdicts)]
    print(f"{len(unsteady)} of {len(verdicts[0])} anchors differ between scorings: {unsteady}")


def rescore(options):
    from benchmark.vista.plugin import VISTA

    tasks_dir, results_dir = map(Path, options.arguments)
    definitions = {task.name: task.definition for task in VISTA.evaluator.read_dataset(tasks_dir).tasks}
    results = {file: json.loads(file.read_bytes())["summary"] for file in results_dir.rglob("eval_result.json")}
    started = time.monotonic()
    for file, summary in results.items():
        VISTA.evaluator.rescore(
            definitions[summary["task"]], lambda name, at=file.parent: (at / "evidence" / name).read_bytes()
        )
    anchors = sum(summary["n_critical"] + summary["n_bonus"] for summary in results.values())
    print(f"Rescored {len(results)} apps, {anchors} anchors, in {time.monotonic() - started:.2f} s")


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (ratio, repeat, rescore)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--peer")
    parser.add_argument("--reset")
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("arguments", nargs="+")
    chosen = parser.parse_intermixed_args()
    modes[chosen.mode](chosen)
