"""Observes one running app from start to finish: signs in, finds its pages, and probes what the rules ask for."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark.browser.chromium import guarded_chromium
from benchmark.browser.guard import own_addresses
from benchmark.browser.options import BrowserOptions
from benchmark.browser.tab import PageFault, Tab
from benchmark.plugin import Progress
from benchmark.sandbox.app import RunningApp
from benchmark.vista.observing.crawl import choose_urls, crawl
from benchmark.vista.observing.login import SIGNED_OUT, Doorkeeper, sign_in
from benchmark.vista.observing.pages import PageOpener
from benchmark.vista.observing.schedule import Schedule
from benchmark.vista.observing.visits import Outline, Tabs, visit
from benchmark.vista.readme import read_page_table
from benchmark.vista.record import PageRecord, Probe, Record, View
from benchmark.vista.task import MockupPage, VistaTask, page_number
from benchmark.vista.words import SIGN_IN

# Given the snapshots, says which probes each page needs.
Planner = Callable[[Record], list[list[Probe]]]


@dataclass
class AppObserver:
    task: VistaTask
    condition: str
    app: RunningApp
    workspace: Path
    evidence_dir: Path
    progress: Progress

    def observe(self, options: BrowserOptions, plan: Planner) -> Record:
        async def in_browser() -> Record:
            async with guarded_chromium(options, self.app.urls) as browser:
                return await self._observe(Tabs(browser, options.tabs), plan)

        return asyncio.run(in_browser())

    async def _observe(self, tabs: Tabs, plan: Planner) -> Record:
        record = Record(self.task.name, self.condition)
        listed = {number: self.app.url + path for number, path in read_page_table(self.workspace).items()}
        urls = {name: listed[number] for name in self._page_names() if (number := page_number(name)) in listed}

        self.progress("Signing in", 0.02)
        front, front_problem = await self._front_door(tabs.first)
        sign_in_pages = [url for name, url in urls.items() if SIGN_IN.search(name) or SIGN_IN.search(url)]
        enter = partial(sign_in, app=self.app, workspace=self.workspace, home=front, listed_pages=sign_in_pages)
        door = Doorkeeper(await enter(tabs.first), enter)
        record.login = door.login.note

        self.progress("Opening the pages", 0.08)
        record.pages = await self._open_pages(tabs, door, urls, front)
        if all(page.problem for page in record.pages):
            record.failure = _failure(record.pages, front_problem)
            return record
        await self._look_around(tabs, door, record, urls)

        def on_progress(share: float) -> None:
            self.progress("Trying the controls", 0.2 + 0.78 * share)

        schedule = Schedule(tabs, door, own_addresses(self.app.urls), self.evidence_dir, on_progress)
        await schedule.run(list(zip(record.pages, (page.width for page in self.task.pages), plan(record), strict=True)))
        return record

    async def _front_door(self, tab: Tab) -> tuple[Outline, str]:
        """`/` as a stranger sees it, and what is wrong with it if anything."""
        try:
            front = await visit(tab, self.app.url + "/", SIGNED_OUT)
        except PageFault as fault:
            return Outline(View(""), is_blank=True), str(fault)
        errors = tab.traffic.console_errors + tab.traffic.failed_requests
        reported = f" The browser reported: {errors[0]}" if errors else ""
        return front, f"/ stays blank.{reported}" if front.is_blank else ""

    def _page_names(self) -> list[str]:
        """The annotated pages, and those that only links lead to."""
        targets = (anchor.target for page in self.task.pages for anchor in page.anchors if anchor.target)
        return list(dict.fromkeys([*(page.name for page in self.task.pages), *targets]))

    async def _open_pages(self, tabs: Tabs, door: Doorkeeper, urls: dict[str, str], front: Outline) -> list[PageRecord]:
        opener = PageOpener(door, self.evidence_dir)

        async def open_page(tab: Tab, page: MockupPage) -> PageRecord:
            if page.name not in urls:
                return PageRecord(page.name, "The README gives no address for this page, and no link leads to it.")
            return await opener.open(tab, page, self.task.pages.index(page) + 1, urls[page.name])

        records = {record.name: record for record in await tabs.share_out(open_page, self.task.pages)}
        if lost := [page for page in self.task.pages if records[page.name].view is None]:
            self.progress("Searching for pages that the README does not locate", 0.12)
            links = [] if front.is_blank else [self.app.url + "/", front.view.url, door.login.form_url, *front.links]
            links += (element.link for record in records.values() for element in record.elements)
            known_bad = {records[page.name].url for page in lost}
            links = [link for link in links if link not in known_bad]
            outlines = await crawl(tabs, self.app.url, self.workspace, door, links)
            found = choose_urls(lost, outlines, taken={record.view.url for record in records.values() if record.view})
            urls |= found
            for record in await tabs.share_out(open_page, [page for page in lost if page.name in found]):
                records[record.name] = record
        return list(records.values())

    async def _look_around(self, tabs: Tabs, door: Doorkeeper, record: Record, urls: dict[str, str]) -> None:
        """Sees the places that a link's destination is compared with."""
        annotated = {page.name for page in record.pages}
        others = {name: url for name, url in urls.items() if name not in annotated}
        home, *outlines = await tabs.share_out(
            lambda tab, url: self._look(tab, url, door), [self.app.url + "/", *others.values()]
        )
        record.addresses = urls
        record.home = home.view if home else None
        record.other_pages = {name: outline.view for name, outline in zip(others, outlines, strict=True) if outline}

    async def _look(self, tab: Tab, url: str, door: Doorkeeper) -> Outline | None:
        with suppress(PageFault):
            return await door.visit(tab, url, door.login.visitor)
        return None


def _failure(pages: list[PageRecord], front_problem: str) -> str:
    return f"The app never loaded. {front_problem}" if front_problem else f"No page could be opened. {pages[0].problem}"
