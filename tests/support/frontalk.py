"""Small FronTalk datasets and output folders of our own, and a scripted judge for them.

Each test asks for a word, and the judge passes it if the word is on the site's second page:

    dialogue = make_dialogue("shop.html", [["cart", "search"], ["dark"]])
    write_dataset(folder, [dialogue], with_references=True)
    write_output(folder / "run", {"shop.html": [["cart", "search"], ["cart", "dark"]]})  # "search" is forgotten
    with scripted_model(word_judge) as server: ...
"""

import io
import json
import re

from PIL import Image

from benchmark.frontalk.judge import prompts
from tests.support.scripted_model import text_of

# A site with this word wins its comparisons, one with `POOR` loses them, and any other ties.
GOOD, POOR = "delightful", "baffling"


def make_dialogue(name, words_by_turn):
    """A line of `data.jsonl`. Turns alternate between function and design."""
    turns = [
        {
            "instructions": f"Add {' and '.join(words)}.",
            "type": "design" if turn % 2 else "function",
            "test_conditions": [
                {"condition": f"The features page offers “{word}”.", "pass": "It is there.", "fail": "It is not."}
                for word in words
            ],
        }
        for turn, words in enumerate(words_by_turn)
    ]
    return {"id": name, "summary": {"purpose": f"A small {name.removesuffix('.html')} site."}, "cases": turns}


def write_lines(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def png(colour="white", size=(64, 48)):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, "PNG")
    return buffer.getvalue()


def write_dataset(folder, dialogues, with_references=False):
    write_lines(folder / "data.jsonl", dialogues)
    for dialogue in dialogues if with_references else []:
        write_reference(folder, dialogue["id"])
    return folder


def write_reference(folder, name, replies=3):
    visit = folder / "outputs_comparison_ref" / name / "usability_compare_tmpdir"
    visit.mkdir(parents=True)
    step = [
        {"role": "user", "content": '[0]: "Home";'},
        {"role": "assistant", "content": "Thought: Hm.\nAction: Click 0"},
    ]
    (visit / "interact_messages.json").write_text(json.dumps([{"role": "system", "content": "Look."}, *step * replies]))
    for number in range(1, replies + 1):
        (visit / f"screenshot{number}.png").write_bytes(png())


def write_site(folder, words):
    folder.mkdir(parents=True, exist_ok=True)
    picture = '<img src="../../../../placeholder/placeholder.png" alt="">'
    (folder / "index.html").write_text(f'<!doctype html><h1>Home</h1><a href="features.html">Features</a>{picture}')
    items = "".join(f"<li>{word}</li>" for word in words)
    (folder / "features.html").write_text(f"<!doctype html><h1>Features</h1><ul>{items}</ul>")


def write_output(folder, sites):
    """`sites` gives, by dialogue, the words that each turn's site has."""
    messages = [[name, {"role": "system", "content": "Write a site."}] for name in sites]
    for name, turns in sites.items():
        for turn, words in enumerate(turns):
            write_site(folder / f"t.{turn}" / name, words)
            messages.append([name, {"role": "user", "content": f"Request {turn} for {name}"}])
            messages.append([name, {"role": "assistant", "content": "Done."}])
    write_lines(folder / "messages.jsonl", messages)
    return folder


def word_judge(request):
    """A test takes 2 calls, a visit 15 and a comparison 1."""
    system, opening, latest = (text_of(request["messages"][index]) for index in (0, 1, -1))
    if system.startswith(prompts.COMPARER):
        first, second = ((GOOD in visit) - (POOR in visit) for visit in opening.split('<visit site="')[1:])
        return {
            "comparison": "By their words.",
            "verdict": "win" if first > second else "lose" if first < second else "tie",
        }
    if len(request["messages"]) == 2:
        return {"thought": "The features are one click away.", "action": "click", "element": 0}
    if system.startswith(prompts.VISITOR):
        if prompts.DEMAND_SUMMARY in latest:
            return "I found the features."
        # Turned down without a look at the page, which keeps a visit quick.
        return {"thought": "Is there more?", "action": "click", "element": 99}
    word = re.search("The test: .*“(.+)”", opening)[1]
    is_there = f'"{word}"' in latest
    reason = f"“{word}” is {'' if is_there else 'not '}listed."
    return {
        "thought": "That is the list.",
        "action": "answer",
        "verdict": "pass" if is_there else "fail",
        "reason": reason,
    }


class MemoryStore:
    """A `judging.EpisodeStore`."""

    def __init__(self):
        self.outcomes, self.files = {}, {}

    def get(self, key):
        return self.outcomes.get(key)

    def put(self, key, outcome, files):
        assert key not in self.outcomes, "an episode was run twice"
        self.outcomes[key], self.files[key] = outcome, dict(files)

    def file(self, key, name):
        return self.files[key][name]
