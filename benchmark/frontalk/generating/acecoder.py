"""AceCoder's critic: the coder's own model, at the judge's controls, with one request and never the tests."""

import asyncio
import shutil
from collections.abc import Mapping
from pathlib import Path

from benchmark.frontalk.browsing.browser import SiteBrowser
from benchmark.frontalk.generating import prompts
from benchmark.frontalk.generating.records import Critique
from benchmark.frontalk.judge.episode import Brief, run_episode
from benchmark.llm.client import Model
from benchmark.llm.messages import Message, parts_of, text_part


class Critic:
    def __init__(self, model: Model, browser: SiteBrowser, episodes: int) -> None:
        self._model = model
        self._browser = browser
        self._episodes = asyncio.Semaphore(episodes)

    async def check(self, purpose: str, request: Message, site: Path, trace: Path) -> Critique:
        opening = [text_part(prompts.CRITIC_OPENING.format(purpose=purpose)), *parts_of(request)]
        async with self._episodes:
            episode = await run_episode(self._model, self._browser, site, Brief(prompts.CRITIC, opening))
        shutil.rmtree(trace, ignore_errors=True)
        trace.mkdir(parents=True)
        for name, content in episode.files.items():
            (trace / name).write_bytes(content)
        verdict = episode.verdict
        return Critique(verdict.passed, prompts.NOT_SEEN if verdict.ending == "step limit" else verdict.reason)


def feedback_of(critiques: Mapping[int, Critique], requests: Mapping[int, str], are_drawn: bool) -> str:
    """What the coder is told for its second try; nothing if every request is met. The last request is this turn's."""
    faults = []
    for turn, critique in sorted(critiques.items()):
        if critique.is_met:
            continue
        if turn == max(requests):
            about = "On this request"
        else:
            about = f"On drawing number {turn + 1}" if are_drawn else f"On the earlier request “{requests[turn]}”"
        faults.append(f"{about}:\n{critique.reason}")
    return "\n\n".join([prompts.CRITIQUE, *faults, *[prompts.DRAWING_OUTRANKS] * are_drawn]) if faults else ""
