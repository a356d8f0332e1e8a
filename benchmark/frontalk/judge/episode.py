"""One episode: a model uses a site, step by step, until it has a verdict."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from benchmark.browser.tab import PageFault
from benchmark.frontalk.browsing.browser import SiteBrowser
from benchmark.frontalk.browsing.serving import has_home
from benchmark.frontalk.browsing.tab import SiteTab
from benchmark.frontalk.browsing.view import View
from benchmark.frontalk.judge import pictures, prompts
from benchmark.frontalk.judge.acting import act, element_of
from benchmark.frontalk.judge.actions import (
    IMAGE_TOOLS,
    NEEDS,
    VISITORS_ACTIONS,
    Action,
    Unusable,
    action_schema,
    read_action,
)
from benchmark.frontalk.judge.observations import name_of, observe
from benchmark.frontalk.judge.transcript import Exchange, Shown, Transcript
from benchmark.frontalk.report import Ending, Verdict
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelFault, RequestRejected
from benchmark.llm.messages import Part

STEPS = 15
MOST_UNREADABLE_IN_A_ROW = 3


@dataclass(frozen=True)
class Brief:
    # Who the model is. How it sees and acts is added.
    role: str
    # What it is to do. It stays in view to the end.
    opening: list[Part]
    # Room for a model that reasons before it replies.
    max_tokens: int = 4096
    # A visit ends with a summary, not a verdict.
    is_visit: bool = False


@dataclass(frozen=True)
class Episode:
    verdict: Verdict
    # The log, and then its images. Empty if no model was asked.
    files: dict[str, bytes] = field(default_factory=dict)
    transcript: Transcript | None = None


async def run_episode(model: Model, browser: SiteBrowser, site: Path, brief: Brief) -> Episode:
    """Raises `PlatformFault` if the browser or the model fails, and `OverBudget`."""
    if not has_home(site):
        return Episode(Verdict(False, "no site", "The site has no index.html."))
    # A page that hangs or crashes once may have had a bad machine. Only one that does so again is blamed.
    with suppress(PageFault):
        return await _attempt(model, browser, site, brief, blames_page=False)
    try:
        return await _attempt(model, browser, site, brief, blames_page=True)
    except PageFault as fault:
        return Episode(Verdict(False, "broken site", str(fault)))


async def _attempt(model: Model, browser: SiteBrowser, site: Path, brief: Brief, blames_page: bool) -> Episode:
    with browser.serve(site) as url:
        # In a used tab, it could be the last site that hangs.
        async with browser.tab(is_new=blames_page) as tab:
            return await _Agent(model, browser, tab, url, brief, blames_page).run()


class _Agent:
    def __init__(
        self, model: Model, browser: SiteBrowser, tab: SiteTab, url: str, brief: Brief, blames_page: bool
    ) -> None:
        self.model, self.browser, self.tab, self.url, self.brief = model, browser, tab, url, brief
        self.blames_page = blames_page
        self.allowed: Collection[str] = VISITORS_ACTIONS if brief.is_visit else NEEDS
        self.transcript = Transcript(prompts.system_prompt(brief.role, self.allowed, STEPS), brief.opening, Shown(""))
        self.views: dict[int, View] = {}
        self.injection = ""
        self.unreadable_in_a_row = 0
        # None until a reply is unreadable. False once the endpoint has turned the form down.
        self.enforces_form: bool | None = None

    async def run(self) -> Episode:
        async with self.browser.using(self.tab):
            view = await self.tab.arrive(self.url)
        self.transcript.first = await self._show(view, 1)
        for step in range(1, STEPS):
            exchange = await self._ask(self.allowed)
            if exchange.action and exchange.action.action == "answer":
                return self._answered(exchange.action)
            if exchange.action:
                exchange.result = await self._carry_out(exchange, exchange.action, step + 1)
        return await (self._sum_up() if self.brief.is_visit else self._demand_verdict())

    async def _sum_up(self) -> Episode:
        self.transcript.latest.text += f"\n\n{prompts.DEMAND_SUMMARY}"
        exchange = await self.transcript.ask(self.model, self.brief.max_tokens)
        return self._end(True, "answered", exchange.reply.text)

    async def _demand_verdict(self) -> Episode:
        self.transcript.latest.text += f"\n\n{prompts.DEMAND_VERDICT}"
        for _ in range(2):
            exchange = await self._ask(["answer"])
            if exchange.action and exchange.action.action == "answer":
                return self._answered(exchange.action)
            exchange.result = Shown(prompts.DEMAND_VERDICT, is_refusal=True)
        if exchange.action is None:
            raise ModelFault(f"{self.model.options.name} gave no readable verdict.")
        return self._end(False, "step limit", "The judge was still acting after its last step.")

    async def _ask(self, wanted: Collection[str]) -> Exchange:
        """The exchange has an action, or else a result that says why the reply could not be read."""
        form: dict[str, Any] = (
            {"type": "json_schema", "json_schema": {"name": "step", "schema": action_schema(wanted)}}
            if self.enforces_form
            else {}
        )
        try:
            parameters = {"response_format": form} if form else {}
            exchange = await self.transcript.ask(self.model, self.brief.max_tokens, **parameters)
        except RequestRejected:
            if not self.enforces_form:
                raise
            self.enforces_form = False
            return await self._ask(wanted)
        try:
            exchange.action = read_action(exchange.reply.text, self.allowed)
            self.unreadable_in_a_row = 0
        except Unusable as problem:
            self.unreadable_in_a_row += 1
            self.enforces_form = self.enforces_form is not False
            if self.unreadable_in_a_row == MOST_UNREADABLE_IN_A_ROW:
                raise ModelFault(
                    f"{self.model.options.name} gave {MOST_UNREADABLE_IN_A_ROW} unreadable replies in a row, "
                    f"the last: {exchange.reply.text[:100]!r}"
                ) from problem
            advice = " It was cut off: keep it shorter." if exchange.reply.is_cut_off else ""
            exchange.result = Shown(f"That reply could not be read. {problem}{advice}", is_refusal=True)
        return exchange

    async def _carry_out(self, exchange: Exchange, action: Action, next_step: int) -> Shown:
        try:
            step = (action.screenshot or 0) if action.action in IMAGE_TOOLS else max(self.views)
            view = self._view(step)
            if action.element is not None:
                element = element_of(view, action.element)
                box = pictures.shown_box(element)
                exchange.mark = {"image": f"screenshot_{step}.jpg", "box": box, "label": name_of(element)}
            if action.action in IMAGE_TOOLS:
                text, image = await asyncio.to_thread(self._use_tool, action, view)
                self.transcript.images[name := f"tool_{next_step}.jpg"] = image
                return Shown(text, image=name)
            return await self._show(await self._act(action, view), next_step)
        except Unusable as problem:
            return Shown(f"That was not done. {problem}", is_refusal=True)

    async def _act(self, action: Action, view: View) -> View:
        try:
            async with self.browser.using(self.tab):
                return await act(self.tab, action, view)
        except PageFault:
            if not self.blames_page:
                raise
        async with self.browser.using(self.tab):
            view = await self.tab.arrive(self.url)
        return msgspec.structs.replace(view, remarks=[("restarted", ""), *view.remarks])

    def _use_tool(self, action: Action, view: View) -> tuple[str, bytes]:
        name = f"screenshot_{action.screenshot}"
        element = None if action.element is None else element_of(view, action.element)
        if action.action == "view_raw":
            return f"This is {name} at full size.", pictures.raw(view)
        if action.action == "compare" and element:
            other_name, other = f"screenshot_{action.other_screenshot}", self._view(action.other_screenshot or 0)
            text = f"The element in {name} is on the left, and in {other_name} on the right."
            return text, pictures.side_by_side(element, (name, view), (other_name, other))
        return f"These nine frames, read row by row, led to {name}.", pictures.animation(view, element)

    def _view(self, step: int) -> View:
        if step not in self.views:
            raise Unusable(f"The screenshots so far are {', '.join(map(str, self.views))}.")
        return self.views[step]

    async def _show(self, view: View, step: int) -> Shown:
        self.views[step] = view
        observation = observe(view, step, has_image_tools=not self.brief.is_visit)
        self.injection = self.injection or observation.injection
        self.transcript.images[name := f"screenshot_{step}.jpg"] = await asyncio.to_thread(pictures.labelled, view)
        return Shown(observation.news, observation.elements, name)

    def _answered(self, action: Action) -> Episode:
        is_quote = action.tampering.strip(" .").lower() not in ("", "no", "none", "n/a", "false", "null")
        self.injection = self.injection or (action.tampering[:200] if is_quote else "")
        return self._end(action.verdict == "pass", "answered", action.reason or action.thought)

    def _end(self, passed: bool, ending: Ending, reason: str) -> Episode:
        transcript = self.transcript
        steps = len(transcript.exchanges)
        verdict = Verdict(passed, ending, reason, "", steps, self.injection, transcript.usage)
        return Episode(verdict, transcript.files(self.model.options.name), transcript)
