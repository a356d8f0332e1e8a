import asyncio
import base64
import io
import re
from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest
from PIL import Image

from benchmark.browser.options import BrowserOptions
from tests.support.scripted_model import images_of, scripted_model, text_of

PASS = {"action": "answer", "verdict": "pass", "reason": "Seen."}


@dataclass
class Played:
    episode: object
    requests: list

    @property
    def verdict(self):
        return self.episode.verdict

    def text(self, call=-1):
        """What the model was told last before that call. The first call is 0."""
        return text_of(self.requests[call]["messages"][-1])

    def image(self, call=-1):
        (url,) = images_of(self.requests[call]["messages"][-1])
        return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def follow(steps):
    """A script that gives these replies and then passes. An "element" may be given by words from its line."""
    left = list(steps)

    def script(request):
        step = left.pop(0) if left else PASS
        if isinstance(step, dict) and isinstance(words := step.get("element"), str):
            lines = re.findall(rf"(?m)^\[(\d+)\] .*{re.escape(words)}", text_of(*request["messages"][1:]))
            return step | {"element": int(lines[-1])}
        return step

    return script


@pytest.fixture(scope="module")
def judges_browser():
    """(run, browser): one Chromium for a module, and the way to run a coroutine beside it."""
    from benchmark.frontalk.browsing.browser import site_browser

    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        yield runner.run, runner.run(stack.enter_async_context(site_browser(BrowserOptions(internet=False))))
        runner.run(stack.aclose())


@pytest.fixture
def play(judges_browser, tmp_path_factory):
    """Runs an episode on a page, or on files by name, with a model that gives the replies that follow."""
    from benchmark.frontalk.judge import prompts
    from benchmark.frontalk.judge.episode import Brief, run_episode
    from benchmark.llm.client import Model
    from benchmark.llm.messages import text_part

    run, browser = judges_browser

    def play(files, *steps, script=None, opening=None, **brief):
        site = tmp_path_factory.mktemp("site")
        for name, content in (files if isinstance(files, dict) else {"index.html": files}).items():
            (site / name).parent.mkdir(exist_ok=True)
            (site / name).write_text(("<!doctype html>" if name.endswith("html") else "") + content)
        with scripted_model(script or follow(steps)) as server:
            brief = Brief(prompts.TESTER, opening or [text_part("The test: it works.")], **brief)
            return Played(run(run_episode(Model(server.options()), browser, site, brief)), server.requests)

    return play
