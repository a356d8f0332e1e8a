"""Judges the demo dialogue with a script in a real Chromium, and rewrites the recording that the package carries.

python -m tests.support.record_demo_dialogue
"""

import io
import json
import re
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from anchorboard.demo.dialogue.output import output_files
from anchorboard.demo.dialogue.recording import RECORDING, RecordedEpisode, RecordedRun, Recording, keep
from anchorboard.demo.dialogue.script import DIALOGUE, ENTRANTS, TURNS
from benchmark.browser.options import BrowserOptions
from benchmark.frontalk.plugin import FRONTALK
from benchmark.frontalk.report import RULES_VERSION, Breakage, Report
from benchmark.frontalk.task import Place
from benchmark.judging import FULL, Judge, JudgeOptions
from benchmark.llm.budget import LocalBudget
from benchmark.plugin import EvaluationRequest, Item
from tests.support.scripted_model import Answer, scripted_model, text_of


def next_action(request):
    messages = request["messages"]
    check = next(c for turn in TURNS for c in turn.checks if f"The test: {c.test.condition}" in text_of(messages[1]))
    # The first observation follows the brief, whose words must not count as the page's.
    page = text_of(messages[-1]).rpartition("This is screenshot_")[2]
    if left := check.actions[sum(message["role"] == "assistant" for message in messages) :]:
        action, words, text = left[0]
        element = int(re.search(rf"(?m)^\[(\d+)\] .*{re.escape(words)}", page)[1])
        thought = f"The script says to {action} {f'“{text}” into ' if text else ''}“{words}”."
        return {"thought": thought, "action": action, "element": element, "text": text or None}
    faults = [f"lacks “{words}”" for words in check.expected if words not in page]
    faults += [f"still shows “{words}”" for words in check.unexpected if words in page]
    shown = "shows " + ", ".join(f"“{words}”" for words in check.expected)
    return {
        "thought": "The script now looks for its words on the page.",
        "action": "answer",
        "verdict": "fail" if faults else "pass",
        "reason": f"The page {' and '.join(faults) or shown}.",
    }


class Episodes:
    def __init__(self, kept):
        self.kept, self.used = kept, set()

    def get(self, key):
        self.used |= {key} & self.kept.keys()
        return self.kept[key][0] if key in self.kept else None

    def put(self, key, outcome, files):
        self.used.add(key)
        self.kept[key] = outcome, dict(files)


def judge_entrant(entrant, episodes):
    """Its report, its screenshots, and the turn that broke each test that it lost."""

    def script(request):
        return Answer(json.dumps(next_action(request)), input_tokens=0, output_tokens=0)

    with tempfile.TemporaryDirectory() as folder, scripted_model(script) as server:
        workspace, evidence = Path(folder, "workspace"), Path(folder, "evidence")
        evidence.mkdir()
        for name, text in output_files(entrant).items():
            path = workspace / name.replace(f"/{DIALOGUE.id}/", "/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        judge = Judge(JudgeOptions("openai/demo-script", server.url), FULL, 0, 0, LocalBudget(1), episodes)
        browser = BrowserOptions(internet=False)
        request = EvaluationRequest(
            DIALOGUE.encode(), "textual", workspace, evidence, browser, lambda *_: None, judge=judge
        )
        report = Report.decode(FRONTALK.evaluator.evaluate(request).report)
        breakages = [
            (
                Place(r.turn, r.number),
                Breakage.decode(FRONTALK.judging.inquire(request, Item(str(r.turn), r.number, r.kind))),
            )
            for r in report.results
            if r.is_lost
        ]
        return report, {path.name: path.read_bytes() for path in sorted(evidence.iterdir())}, breakages


def smaller(files):
    """The recording ships in the wheel, and only people look at its pictures."""

    def squeezed(picture):
        Image.open(io.BytesIO(picture)).save(buffer := io.BytesIO(), "JPEG", quality=50, optimize=True)
        return buffer.getvalue()

    return {name: squeezed(content) if name.endswith(".jpg") else content for name, content in files.items()}


def main():
    kept = {}
    stores = {entrant: Episodes(kept) for entrant in ENTRANTS}
    judged = {entrant: judge_entrant(entrant, store) for entrant, store in stores.items()}
    shutil.rmtree(RECORDING, ignore_errors=True)
    RECORDING.mkdir()
    runs = {
        entrant: RecordedRun(report, keep(smaller(evidence)), breakages, sorted(stores[entrant].used))
        for entrant, (report, evidence, breakages) in judged.items()
    }
    episodes = {
        key: RecordedEpisode(outcome.decode(), keep(smaller(files))) for key, (outcome, files) in sorted(kept.items())
    }
    Recording(RULES_VERSION, runs, episodes).write()


if __name__ == "__main__":
    main()
