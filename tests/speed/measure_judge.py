"""Times FronTalk's judge with a scripted model, and tries it on every reference site.

python -m tests.speed.measure_judge speed FRONTALK [--peer 'COMMAND']
python -m tests.speed.measure_judge overlap FRONTALK
python -m tests.speed.measure_judge sweep FRONTALK

FRONTALK is a checkout of shirley-wu/frontalk. COMMAND is given the scripted model's port and the sites' folders. It
prints a line when its imports are done, and then judges one test on each site.
"""

import argparse
import asyncio
import ctypes
import json
import os
import random
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.scripted_model import MODEL, Answer, scripted_model, text_of

SITES = ("7eb3a73b", "30a80a0d", "fefbc112", "1789b355", "ab1c959c")
# About as many as one dialogue has, which is one job.
TESTS_A_SITE = 14
FIVE_STEPS = [
    ("Click [1]", {"action": "click", "element": 1}),
    ("Click [2]", {"action": "click", "element": 2}),
    ("Scroll [WINDOW]; [down]", {"action": "scroll", "direction": "down"}),
    ("Click [0]", {"action": "click", "element": 0}),
    ("ANSWER; PASS", {"action": "answer", "verdict": "pass"}),
]
ADOPT_ORPHANS = 36


def five_steps(seconds):
    def script(request):
        messages = request["messages"]
        assert not re.search("That was not done|cannot be executed", text_of(messages[-1])), text_of(messages[-1])
        worded, fields = FIVE_STEPS[sum(message["role"] == "assistant" for message in messages)]
        is_ours = '"action"' in text_of(messages[0])
        return Answer(json.dumps(fields) if is_ours else f"Thought: Next.\nAction: {worded}", seconds=seconds)

    return script


def wanderer(request):
    """Uses whatever it is offered, with every action and tool, until it is told to answer."""
    said = text_of(*request["messages"][1:])
    chance = random.Random(said[:2000] + str(len(request["messages"])))
    if "No steps are left" in said:
        return {"action": "answer", "verdict": "pass"}
    shots = [int(number) for number in re.findall(r"This is screenshot_(\d+), of", said)]
    lines = re.findall(r"(?m)^\[(\d+)\] (.*)", said.rpartition(", of ")[2])
    number, line = chance.choice(lines) if lines else (0, "")
    element, roll = {"element": int(number)}, chance.random()
    if lines and roll < 0.65:
        if options := re.search(r'options=\[.*?("[^"]*")\]', line):
            return element | {"action": "select", "text": options[1].strip('"')}
        if line.startswith("<input file"):
            return element | {"action": "upload", "files": ["placeholder.png"]}
        is_field = re.match("<textarea|<input (?!checkbox|radio|submit)", line)
        return element | ({"action": "type", "text": "Ada 42"} if is_field else {"action": "click"})
    return chance.choice(
        [
            {"action": "go_back"},
            {"action": "reload"},
            {"action": "wait", "seconds": 10},
            {"action": "scroll", "direction": "down"},
            {"action": "press", "text": "Enter"},
            {"action": "resize", "width": chance.choice([400, 2048])},
            {"action": "view_raw", "screenshot": chance.choice(shots)},
            {"action": "view_animation", "screenshot": chance.choice(shots)},
            element | {"action": "compare", "screenshot": shots[-1], "other_screenshot": shots[0]},
            element | {"action": "hover"},
            element | {"action": "drag", "to": [100, 300]},
        ]
    )


def without_media(site, folder):
    """The five steps need the layout that these sites have when their placeholders are missing, as in a checkout."""
    (copy := folder / site.name).mkdir()
    for file in filter(Path.is_file, site.iterdir()):
        (copy / file.name).write_bytes(file.read_bytes().replace(b"/placeholder.", b"/missing."))
    return copy


def judge(checkout, port, tests_a_site, *sites):
    """Runs in a process of its own, as a job does."""
    from benchmark.browser.options import BrowserOptions
    from benchmark.frontalk.browsing.browser import site_browser
    from benchmark.frontalk.dataset import read_dialogues
    from benchmark.frontalk.judge.verdicts import Verdicts
    from benchmark.judging import JudgeOptions
    from benchmark.llm.client import Model
    from benchmark.llm.options import ModelOptions
    from tests.support.frontalk import MemoryStore

    dialogues = {each.id: each for each in read_dialogues(Path(checkout, "data.jsonl"))}
    tests = [
        (dialogues[site.name], place, site)
        for site in map(Path, sites)
        for place in list(dialogues[site.name].places())[: int(tests_a_site)]
    ]

    async def run():
        async with site_browser(BrowserOptions(internet=False)) as browser:
            model = Model(ModelOptions(MODEL, f"http://127.0.0.1:{port}/v1"))
            verdicts = Verdicts(model, browser, MemoryStore(), JudgeOptions().episodes)
            return await asyncio.gather(*(verdicts.test(*test) for test in tests), return_exceptions=True)

    print("ready", flush=True)
    outcomes = asyncio.run(run())
    endings = Counter(f"{getattr(each, 'ending', each)}, {getattr(each, 'steps', 0)} steps" for each in outcomes)
    print(dict(endings), f"flagged: {sum(bool(getattr(each, 'injection', '')) for each in outcomes)}", file=sys.stderr)
    sys.exit(any(isinstance(each, BaseException) for each in outcomes))


def timed(name, command, tests, samples_memory=False):
    """Wall and CPU seconds a test, for the whole process tree from the end of its imports."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = psutil.Popen(command, stdout=subprocess.PIPE)
    process.stdout.readline()
    imports, started, peak = sum(process.cpu_times()[:2]), time.monotonic(), 0
    while samples_memory and process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.5)
    process.communicate()
    wall = time.monotonic() - started
    assert process.returncode == 0
    with suppress(ChildProcessError):
        while True:
            os.wait()
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before - imports
    memory = f", peak {peak / 1e6:,.0f} MB" if peak else ""
    print(
        f"{name}: {tests} tests in {wall:.1f} s, {60 * tests / wall:.2f} a minute, {cpu / tests:.2f} CPU s each{memory}"
    )
    return wall / tests, cpu / tests


def main():
    if sys.argv[1:2] == ["judge"]:
        return judge(*sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "overlap", "sweep"])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--peer")
    options = parser.parse_args()
    # Chromium's helpers outlive their parent, and their CPU time is counted only by whoever waits for them.
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1)
    is_sweep = options.what == "sweep"
    sites = sorted((options.checkout / "outputs_comparison_ref").glob("*.html"))
    tests_a_site = 1 if is_sweep else TESTS_A_SITE
    script = wanderer if is_sweep else five_steps(3 if options.what == "overlap" else 0)
    with scripted_model(script, keeps_requests=False) as server, tempfile.TemporaryDirectory() as scratch:
        if not is_sweep:
            sites = [without_media(site, Path(scratch)) for site in sites if site.name.startswith(SITES)]
        port = str(server.server_port)
        command = [sys.executable, "-m", __spec__.name, "judge", options.checkout, port, str(tests_a_site), *sites]
        ours = timed("Anchorboard", command, tests_a_site * len(sites), samples_memory=options.what != "speed")
        print(f"At most {server.most_at_once} calls were with the model at once.")
        if options.peer:
            peer = timed("Peer", [*shlex.split(options.peer), port, *sites], len(sites))
            print(f"{peer[0] / ours[0]:.1f}× the tests a minute, on 1/{peer[1] / ours[1]:.1f} of the CPU")
    return None


if __name__ == "__main__":
    main()
