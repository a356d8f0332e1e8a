"""The tabs that look at one app, and the simplest thing done with them: visiting an address."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from playwright.async_api import Browser

from benchmark.browser.page_scripts import bundle
from benchmark.browser.session import Session
from benchmark.browser.tab import PageFault, Tab
from benchmark.browser.traffic import LongPolls
from benchmark.vista.record import View
from benchmark.vista.words import SIGN_IN, route

SCRIPTS = [Path(__file__).parent / "scripts" / f"{name}.js" for name in ("reach", "snapshot", "look", "forms", "probe")]
USUAL_WIDTH = 1440

Job = TypeVar("Job")
Result = TypeVar("Result")


class Outline(Struct):
    view: View
    headings: str = ""
    testids: list[str] = []
    links: list[str] = []
    asks_password: bool = False
    is_blank: bool = False

    @property
    def is_sign_in(self) -> bool:
        return bool(SIGN_IN.search(route(self.view.url)[0]) or (self.asks_password and SIGN_IN.search(self.headings)))

    def is_bounce_from(self, url: str) -> bool:
        return self.is_sign_in and route(self.view.url)[0] != route(url)[0]


class Tabs:
    def __init__(self, browser: Browser, count: int) -> None:
        scripts = bundle(SCRIPTS)
        long_polls = LongPolls()
        self._tabs = [Tab(browser, scripts, long_polls) for _ in range(max(count, 1))]
        self.first = self._tabs[0]

    async def share_out(self, work: Callable[[Tab, Job], Awaitable[Result]], jobs: Iterable[Job]) -> list[Result]:
        """Does the jobs on all tabs at once. The results are in the jobs' order."""
        waiting = enumerate(jobs)
        results: dict[int, Result] = {}

        async def drain(tab: Tab) -> None:
            for index, job in waiting:
                results[index] = await work(tab, job)

        try:
            async with asyncio.TaskGroup() as group:
                for tab in self._tabs:
                    group.create_task(drain(tab))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [results[index] for index in sorted(results)]


async def twice_if_need_be(tab: Tab, work: Callable[[], Awaitable[Result]]) -> Result:
    """A page is blamed for a hang or a crash only when it does it again in a new tab."""
    try:
        async with tab.watched():
            return await work()
    except PageFault:
        async with tab.watched():
            return await work()


async def outline_of(tab: Tab) -> Outline:
    return msgspec.convert(await tab.call("outline"), Outline)


async def visit(tab: Tab, url: str, session: Session, width: int = USUAL_WIDTH) -> Outline:
    async def look() -> Outline:
        await tab.load(url, session, width)
        if tab.traffic.gave_up:
            # The back end may only have been warming up.
            await tab.load(url, session, width)
        return await outline_of(tab)

    return await twice_if_need_be(tab, look)
