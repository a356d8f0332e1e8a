"""A tea shop's dialogues, and one script that plays everybody in them: coder, users, critic and judge.

Each turn asks for one button, which opens an alert. The script knows only what its request holds, so a site gets a
button only if the harness has carried the wish to the coder, and passes only if the browser has shown the alert.
"""

import json
import re
from argparse import ArgumentParser

from benchmark.browser.options import BrowserOptions
from benchmark.frontalk.generating import command, prompts
from benchmark.frontalk.judge import prompts as judge_prompts
from tests.support.scripted_model import MODEL, images_of, text_of

FEATURES = ["Menu", "Basket", "Hours", "Reviews", "Gifts", "Recipes", "Events", "Jobs", "Stories", "Contact"]
ANY_FEATURE = "|".join(FEATURES)
OFFLINE = BrowserOptions(internet=False)


def write_dataset(folder, dialogues=1, turns=2):
    cases = [
        {
            "instructions": f"Add a button named {name}. It shows a notice.",
            "type": "design" if number % 2 else "function",
            "test_conditions": [{"condition": f"Press {name}.", "pass": "A notice appears.", "fail": "Silence."}],
        }
        for number, name in enumerate(FEATURES[:turns])
    ]
    lines = ({"id": f"shop{n}.html", "summary": {"purpose": "Selling tea."}, "cases": cases} for n in range(dialogues))
    folder.mkdir(exist_ok=True, parents=True)
    (file := folder / "data.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file


def arguments(server, data, out, setting="textual", *more):
    models = ["--model", MODEL, "--user-model", MODEL, "--api-base", server.url]
    return [*map(str, ["--setting", setting, *models, "--data", data, "--out", out, *more])]


def run(*words):
    parser = ArgumentParser()
    command.add_arguments(parser)
    return command.run(vars(parser.parse_args([*map(str, words)])), [], OFFLINE)


def site_reply(names, dead=()):
    buttons = "".join(f"<button id={name}>{name}</button>\n" for name in names)
    script = "".join(f"{name}.onclick = () => alert('{name} is open');\n" for name in names if name not in dead)
    page = f'<!DOCTYPE html>\n<h1>Tea shop</h1>\n{buttons}<p><img src="placeholder.png">\n<script src=app.js></script>'
    return f"## index.html\n```html\n{page}\n```\n\n## app.js\n```js\n{script}```\n"


def role_of(request):
    system = text_of(request["messages"][0])
    openings = {
        "coder": prompts.CODER,
        "drawer": prompts.DRAWER,
        "critic": prompts.CRITIC,
        "judge": judge_prompts.TESTER,
        "visitor": judge_prompts.VISITOR,
        "comparer": judge_prompts.COMPARER,
        "clarifier": prompts.CLARIFYING_USER,
        "picker": prompts.PICKING_USER,
        "opener": prompts.OPENING.partition("{")[0],
        "writer": prompts.TEXTUAL_USER.partition("{")[0],
    }
    return next(role for role, opening in openings.items() if system.startswith(opening))


def requests_to(server, role):
    return [request["messages"] for request in server.requests if role_of(request) == role]


def wish_in(chat):
    return re.search(rf"<brief>\n.*?({ANY_FEATURE})", text_of(*chat))[1]


class Everybody:
    def __init__(self, forgets=False):
        # Whether the coder leaves its first button dead in later turns, until it is told so.
        self.forgets = forgets
        # A script cannot read a drawing, so it remembers which turn each came in.
        self.drawn = {}

    def __call__(self, request):
        return getattr(self, role_of(request))(request["messages"])

    def coder(self, chat):
        self.drawn |= dict(zip(images_of(*chat), FEATURES, strict=False))
        told = text_of(*(message for message in chat if message["role"] == "user"))
        if text_of(chat[-1]) == "One more button.":
            if "reply with questions" in chat[0]["content"]:
                return "What is the button's name?"
            return "Which one?\n\n" + "\n".join(f"- Call it {name}" for name in FEATURES)
        names = list(dict.fromkeys(re.findall(ANY_FEATURE, told) + [self.drawn[url] for url in images_of(*chat)]))
        is_forgotten = self.forgets and len(names) > 1 and "Menu does nothing" not in text_of(chat[-1])
        return site_reply(names, dead=["Menu"] * is_forgotten)

    def writer(self, chat):
        heading = re.search("<h1>(.*)</h1>", text_of(*chat))
        return f"<message>Under “{heading and heading[1]}” I would like a {wish_in(chat)} button.</message>"

    def opener(self, chat):
        return "<message>One more button.</message>"

    def clarifier(self, chat):
        return f"<message>It is {wish_in(chat)}.</message>"

    def picker(self, chat):
        number = re.search(rf"\[(\d+)\] - Call it {wish_in(chat)}", text_of(*chat))[1]
        return f"<message>{number} (and it should show a notice)</message>"

    def drawer(self, chat):
        name, drafts = wish_in(chat), sum(message["role"] == "assistant" for message in chat)
        if drafts == 2:
            return "FINISHED"
        note = {"element": "new", "note": f"Pressing {name} shows a notice" if drafts else "New"}
        panels = [{"title": "The new button", "wireframe": f"<button id=new>{name}</button>", "marks": [note]}]
        if last := re.findall(r"(e\d+) button", text_of(chat[1])):
            mark = {"element": last[-1], "shape": "ellipse", "note": "It goes next to this one"}
            panels.insert(0, {"title": "Home", "page": "index.html", "marks": [mark]})
        return f"```json\n{json.dumps({'panels': panels})}\n```"

    def critic(self, chat):
        named = re.search(ANY_FEATURE, text_of(chat[1]).partition("This is screenshot_1")[0])
        return self._try(chat, self.drawn.get(images_of(chat[1])[0]) or named[0])

    def judge(self, chat):
        return self._try(chat, re.search(rf"The test: Press ({ANY_FEATURE})", text_of(*chat))[1])

    def _try(self, chat, name):
        seen = text_of(chat[-1])
        if any(message["role"] == "assistant" for message in chat):
            works = f'An alert said "{name} is open"' in seen
            verdict, reason = ("pass", f"{name} works.") if works else ("fail", f"{name} does nothing when pressed.")
            return {"action": "answer", "verdict": verdict, "reason": reason}
        if button := re.search(rf'\[(\d+)\] <button[^>]*> "{name}"', seen):
            return {"action": "click", "element": int(button[1])}
        return {"action": "answer", "verdict": "fail", "reason": f"There is no {name} button."}
