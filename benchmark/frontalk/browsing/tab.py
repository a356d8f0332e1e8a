"""The judge's tab: a page whose time passes only when it is filmed."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from playwright.async_api import Browser, Dialog, Download, Error

from benchmark.browser.page_scripts import bundle
from benchmark.browser.session import Session
from benchmark.browser.tab import DocumentReplaced, Tab
from benchmark.browser.traffic import LongPolls
from benchmark.frontalk.browsing import steering
from benchmark.frontalk.browsing.downloads import describe_download
from benchmark.frontalk.browsing.view import FRAME_MS, WINDOW_HEIGHT, WINDOW_WIDTH, Survey, View

SCRIPTS = Path(__file__).parent / "scripts"
# The protocol first looks at a site this long after it has loaded.
FIRST_LOOK_MS = 10_600
# A page that arrives as a film ends still gets this long to fade in.
ARRIVAL_MS = 1000
# Real time, for what the browser has announced and should soon deliver.
EVENT_SECONDS = 5
MOST_HOPS = 8
MOST_REMARKS = 10


class SiteTab(Tab):
    accepts_downloads = True

    def __init__(self, browser: Browser) -> None:
        scripts = bundle([SCRIPTS / "advance.js", SCRIPTS / "elements.js"], [SCRIPTS / "page_time.js"])
        super().__init__(browser, scripts, LongPolls())
        # What the next prompt() is answered with.
        self.dialog_text = ""
        self._remarks: dict[tuple[str, str], None] = {}
        self._downloads: asyncio.Queue[Download] = asyncio.Queue()
        self._expects_download = False
        self._file_input: int | None = None
        self._site_url = ""
        self._date_ms = 0.0
        self._date_script: dict[str, Any] | None = None
        self._age_ms = 0.0

    @property
    def has_crashed(self) -> bool:
        return self._crashed

    async def arrive(self, site_url: str) -> View:
        """Opens a site's home page as a first-time visitor."""
        self._site_url, self._date_ms = site_url, time.time() * 1000
        self.begin_action()
        if self.is_open:
            await asyncio.gather(self._set_date(), self.page.mouse.move(-1, -1))
        await self.load(site_url + "index.html", Session(), WINDOW_WIDTH)
        return await self.film(FIRST_LOOK_MS)

    def begin_action(self) -> None:
        super().begin_action()
        self.accepts_dialogs, self.dialog_text = True, ""
        self._remarks, self._file_input, self._expects_download = {}, None, False
        self._downloads = asyncio.Queue()

    def remark(self, what: str, words: str = "") -> None:
        if len(self._remarks) < MOST_REMARKS:
            self._remarks[what, words[:300].encode(errors="replace").decode()] = None

    async def call(self, name: str, *arguments: Any) -> Any:
        if self._world_id is None:
            # Each document has an animation clock of its own. If this one is already going, the call below says so.
            with suppress(Error):
                await self._devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
        return await super().call(name, *arguments)

    async def settle(self, horizon_ms: int, loading: bool = False) -> None:
        """Lets no time pass, so that the film of a page starts with its first instant."""
        await self._advance(0)

    async def film(self, until_ms: int) -> View:
        """Lets time pass after an action. An instant is captured only if something may change before the next."""
        instants = (*FRAME_MS[:-1], until_ms)
        frames: list[bytes | None] = []
        now, quiet = 0, await self._advance(0)
        for instant, following in pairwise(instants):
            if now < instant and now + quiet <= instant:
                now, quiet = instant, await self._advance(instant - now)
            frames.append(await self._capture() if now + quiet <= following else None)
        await self._advance(until_ms - now)
        if self._age_ms < ARRIVAL_MS:
            await self._advance(ARRIVAL_MS)
        last = await self._capture()
        survey = msgspec.convert(await self._call_in_any_document("survey", steering.PATTERN), Survey)
        await asyncio.gather(self._collect_downloads(), self._set_date())
        filled = [last]
        for frame in reversed(frames):
            filled.insert(0, frame or filled[0])
        return View(survey, filled, list(self._remarks))

    async def go_back(self) -> bool:
        history = await self._devtools.send("Page.getNavigationHistory")
        earlier = history["entries"][: history["currentIndex"]]
        if not earlier or not earlier[-1]["url"].startswith(self._site_url):
            return False
        await self._devtools.send("Page.navigateToHistoryEntry", {"entryId": earlier[-1]["id"]})
        await self._await_navigation()
        return True

    async def reload(self) -> None:
        await self._devtools.send("Page.reload")
        await self._await_navigation()

    async def set_width(self, width: int) -> None:
        await self._resize(width)

    async def give_files(self, files: Sequence[Path]) -> bool:
        """Answers the file chooser that this action opened, if it opened one."""
        await self._advance(0)
        chooser, self._file_input = self._file_input, None
        if chooser is not None:
            self._remarks.pop(("file chooser", ""), None)
            await self._devtools.send("DOM.setFileInputFiles", {"files": [*map(str, files)], "backendNodeId": chooser})
        return chooser is not None

    async def _advance(self, milliseconds: float) -> float:
        """Lets page time pass, and follows wherever that leads. Gives how long the page will then be still."""
        self._date_ms += milliseconds
        for _ in range(MOST_HOPS):
            await self.traffic.idle()
            requests = self.traffic.requests_started
            step, milliseconds = milliseconds, 0
            try:
                state = await self.call("advance", step)
            except DocumentReplaced:
                continue
            for what, words in state["remarks"]:
                self.remark(what, words)
            self._age_ms = state["age"]
            self._expects_download |= state["download"]
            if state["leaving"]:
                await self._await_navigation()
            elif self.happenings.new_tab:
                await self._follow_new_tab()
            elif requests == self.traffic.requests_started:
                return math.inf if state["quiet"] is None else float(state["quiet"])
        return 0

    async def _await_navigation(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._navigation_ended.wait(), EVENT_SECONDS)
        self._navigation_ended.clear()

    async def _follow_new_tab(self) -> None:
        url, self.happenings.new_tab = self.happenings.new_tab, ""
        if url.removeprefix("blob:").startswith(self._site_url):
            self.remark("new tab")
            await self._devtools.send("Page.navigate", {"url": url})
            self._world_id = None
        else:
            self.remark("outside", url)

    async def _call_in_any_document(self, name: str, *arguments: Any) -> Any:
        try:
            return await self.call(name, *arguments)
        except DocumentReplaced:
            await self._advance(ARRIVAL_MS)
            return await self.call(name, *arguments)

    async def _capture(self) -> bytes:
        try:
            return await self.screenshot()
        # A refresh header works in real time, and can take the page away in mid-picture.
        except (DocumentReplaced, Error):
            await self._advance(0)
            return await self.screenshot()

    async def _collect_downloads(self) -> None:
        downloads = []
        if self._expects_download or self.happenings.download:
            with suppress(TimeoutError):
                downloads.append(await asyncio.wait_for(self._downloads.get(), EVENT_SECONDS))
        downloads += [self._downloads.get_nowait() for _ in range(self._downloads.qsize())]
        for remarks in await asyncio.gather(*map(describe_download, downloads[:MOST_REMARKS])):
            for remark in remarks:
                self.remark(*remark)

    async def _set_date(self) -> None:
        """The next document's clock goes on from this one's."""
        event = f'new CustomEvent("anchorboard-date", {{detail: {self._date_ms}}})'
        if self._date_script:
            await self._devtools.send("Page.removeScriptToEvaluateOnNewDocument", self._date_script)
        self._date_script = await self._add_script(f"performance.dispatchEvent({event})")

    async def _open(self, session: Session) -> None:
        await super()._open(session)
        self._date_script = None
        # A visitor's browser allows a "Copy link" button without asking. A headless one refuses it.
        await self.page.context.grant_permissions(["clipboard-write"])
        self.page.on("download", lambda download: self._downloads.put_nowait(download))
        self._devtools.on("Page.fileChooserOpened", self._on_file_chooser)
        self._devtools.on("Page.navigatedWithinDocument", lambda _: self._navigation_ended.set())

    async def _resize(self, width: int) -> None:
        size = {"width": width, "height": WINDOW_HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        await self._devtools.send("Emulation.setDeviceMetricsOverride", size)
        self.width = width

    def _on_file_chooser(self, event: dict[str, Any]) -> None:
        self._file_input = event.get("backendNodeId")
        self.remark("file chooser")

    async def _on_dialog(self, dialog: Dialog) -> None:
        accepts = self.accepts_dialogs or dialog.type in ("alert", "beforeunload")
        if dialog.type != "beforeunload":
            self.remark(dialog.type if accepts else "dismissed", dialog.message)
        with suppress(Error):
            await (dialog.accept(self.dialog_text or dialog.default_value) if accepts else dialog.dismiss())
