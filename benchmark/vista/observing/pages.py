"""Opens each of a task's pages in the app, and takes its snapshot."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmark.browser.tab import LOAD_HORIZON_MS, MAX_SCREENSHOT_HEIGHT, PageFault, Tab
from benchmark.vista.observing.login import Doorkeeper
from benchmark.vista.observing.visits import Outline, twice_if_need_be
from benchmark.vista.record import Element, PageRecord
from benchmark.vista.task import MockupPage
from benchmark.vista.words import SIGN_IN, SIGN_UP, local_address, route


@dataclass
class PageOpener:
    door: Doorkeeper
    evidence_dir: Path

    async def open(self, tab: Tab, page: MockupPage, number: int, url: str) -> PageRecord:
        """A page that cannot be opened comes back with its problem."""
        record = PageRecord(page.name, url=url)
        try:
            outline = await self._arrive(tab, page, record)
            if outline.view.status >= 400:
                record.problem = f"{local_address(url)} answers HTTP {outline.view.status}."
            elif _bounced(page, url, outline):
                record.problem = f"{local_address(url)} sends the visitor to the sign-in page."
            else:
                await self._take_snapshot(tab, page, record, outline, f"page-{number}.jpg")
        except PageFault as fault:
            record.problem = f"{local_address(url)}: {fault}"
        return record

    async def _arrive(self, tab: Tab, page: MockupPage, record: PageRecord) -> Outline:
        # A faked session is a last resort, used only where a stranger is turned away.
        record.visitor = "signed out" if self.door.login.visitor == "faked" else self.door.login.visitor
        outline = await self.door.visit(tab, record.url, record.visitor, page.width)
        if self.door.login.visitor == "faked" and _bounced(page, record.url, outline):
            record.visitor = "faked"
        elif record.visitor == "signed in" and _is_for_strangers(page, record.url, outline):
            record.visitor = "signed out"
        else:
            return outline
        return await self.door.visit(tab, record.url, record.visitor, page.width)

    async def _take_snapshot(self, tab: Tab, page: MockupPage, record: PageRecord, outline: Outline, file: str) -> None:
        async def take() -> None:
            if not tab.is_open:
                await tab.load(record.url, self.door.session(tab, record.visitor), page.width)
            if await tab.call("tour"):
                await tab.settle(LOAD_HORIZON_MS)
            snapshot = await tab.call("snapshot")
            record.elements = msgspec.convert(snapshot["elements"], list[Element])
            record.screenshot_size = (
                min(snapshot["width"], 2 * page.width),
                min(snapshot["height"], MAX_SCREENSHOT_HEIGHT),
            )
            (self.evidence_dir / file).write_bytes(await tab.screenshot(record.screenshot_size))

        await twice_if_need_be(tab, take)
        record.view, record.screenshot = outline.view, file
        record.console_errors = sorted(tab.traffic.console_errors)
        record.failed_requests = sorted(tab.traffic.failed_requests)
        if outline.is_blank:
            record.problem = f"{local_address(record.url)} stays blank."


def _is_about_signing_in(text: str) -> bool:
    return bool(SIGN_IN.search(text) or SIGN_UP.search(text))


def _bounced(page: MockupPage, url: str, outline: Outline) -> bool:
    return outline.is_bounce_from(url) and not _is_about_signing_in(page.title)


def _is_for_strangers(page: MockupPage, url: str, outline: Outline) -> bool:
    """Sign-in, sign-up and welcome pages often send a signed-in visitor on, or show something else."""
    moved = route(outline.view.url)[0] != route(url)[0]
    if _is_about_signing_in(page.title):
        expected = {pin.testid for pin in page.pins}
        return moved or not (outline.asks_password or expected & set(outline.testids))
    return moved and (_is_about_signing_in(route(url)[0]) or "welcome" in page.title.lower())
