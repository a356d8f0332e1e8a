"""A small dataset with conditions, and ways to look at what `run` left."""

import json
import sys
from pathlib import Path

from PIL import Image

from replays.formats import totals_of
from tests.support import samples
from tests.support.scripted_model import Answer

KEY = "sk-test-0123456789abcdefghij"
DESCRIPTION = "# Notes\n\nA field <entry>, as in `pages/01_Home.png`.\n"


def write_dataset(folder):
    samples.write_tasks(folder, samples.TASKS[:2])
    for name in ("c0", "c1", "c1_preload", "c3", "c3_preload", "c4"):
        (folder / f"agent_system_promt_{name}.md").write_text(f"The rules of {name}.")
    for task in samples.TASKS[:2]:
        (folder / "c0" / task).mkdir(parents=True)
        (folder / "c0" / task / "description.md").write_text("# Notes\n\nIn words alone.")
        for variant in ("c1/pick_A", "c3", "c4"):
            (folder / variant / task / "pages").mkdir(parents=True)
            (folder / variant / task / "description.md").write_text(DESCRIPTION)
            Image.new("RGB", (800, 600), "white").save(folder / variant / task / "pages/01_Home.png")
    (folder / "c1/pick_A/1_notes/workspace/src").mkdir(parents=True)
    (folder / "c1/pick_A/1_notes/workspace/src/main.js").write_text("start()")
    (folder / "c4/1_notes/pages/01_Home_human_interaction_annotation.json").write_text("{}")
    (folder / "c3/2_timer/pages/01_Home.png").unlink()
    return folder


class Playback:
    def __init__(self, folder):
        folder.mkdir()
        self.program = folder / "cli"
        self.program.write_text(f"#!{sys.executable} -S\n{Path(__file__).with_name('playback.py').read_text()}")
        self.program.chmod(0o755)
        self.plays(samples.log().splitlines())

    def plays(self, events, **script):
        lines = [event if isinstance(event, str) else json.dumps(event) for event in events]
        self.program.with_name("play.json").write_text(json.dumps({"lines": lines, **script}))

    @property
    def calls(self):
        file = self.program.with_name("calls.jsonl")
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


def meta_of(run):
    return json.loads((run / "meta.json").read_text())


def log_of(run):
    (log,) = (file for file in (run / "logs").iterdir() if "stderr" not in file.name)
    return log


def events_of(run):
    return [json.loads(line) for line in log_of(run).read_bytes().splitlines()]


def totals_in(run):
    with log_of(run).open("rb") as file:
        return totals_of(file, log_of(run).name)


def calls(**arguments_by_tool):
    """A scripted model's answer."""
    return Answer(None, tuple(arguments_by_tool.items()))
