"""One tab with a browser context of its own: loads pages from a known state, and waits until they are still."""

import asyncio
import base64
import json
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

from playwright.async_api import Browser, BrowserContext, CDPSession, Dialog, Error, Page

from benchmark.browser.page_scripts import PageScripts
from benchmark.browser.session import Session
from benchmark.browser.traffic import LongPolls, Traffic, plain_failure
from benchmark.faults import AppFault, PlatformFault

WORLD = "anchorboard"
WINDOW_HEIGHT = 900
MAX_SCREENSHOT_HEIGHT = 16_000
# Pages are laid out at full size but drawn at this scale, which makes every frame and window picture far cheaper.
DRAWN_SCALE = 0.5
# Page time given to a page's timers after it loads. Splash screens redirect and notices fade at about 2 s.
LOAD_HORIZON_MS = 1800
# Real time. A page that is busy for longer is used as it is; one that does not answer for longer has hung.
SETTLE_SECONDS = 10
HANG_SECONDS = 15
BLANK_PATIENCE_MS = 2000


class PageFault(AppFault):
    """One page would not load, hung or crashed its tab."""


class DocumentReplaced(Exception):
    """The page navigated while a script of ours was running in it."""


@dataclass
class Happenings:
    """What the browser reported that leaves no trace in the page."""

    documents: int = 0
    dialog: str | None = None
    asked_to_confirm: bool = False
    new_tab: str = ""
    file_chooser: bool = False
    download: bool = False


class Tab:
    accepts_downloads = False
    page: Page
    traffic: Traffic
    _devtools: CDPSession
    _scaled_view: CDPSession
    _frame_id: str

    def __init__(self, browser: Browser, scripts: PageScripts, long_polls: LongPolls) -> None:
        self.happenings = Happenings()
        self.accepts_dialogs = True
        self._browser = browser
        self._scripts = scripts
        self._long_polls = long_polls
        self._context: BrowserContext | None = None
        self._world_id: int | None = None
        self.width = 0
        self._used_database = False
        self._crashed = False
        self._navigation_ended = asyncio.Event()
        self._deadline: asyncio.Timeout | None = None

    @property
    def is_open(self) -> bool:
        return self._context is not None

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[None]:
        """Every use of the tab runs in here, which tells a page that hangs or crashes from a browser that died."""
        if self._deadline:
            yield
            return
        try:
            async with asyncio.timeout(HANG_SECONDS) as self._deadline:
                yield
        except (TimeoutError, Error, DocumentReplaced) as error:
            crashed = self._crashed
            await self._close_if_browser_lives()
            if crashed:
                raise PageFault("The page crashed its tab.") from error
            if isinstance(error, TimeoutError):
                raise PageFault(f"The page stopped responding for {HANG_SECONDS} s.") from error
            if isinstance(error, DocumentReplaced):
                raise PageFault("The page keeps leaving by itself.") from error
            raise PageFault(f"The page did not load ({plain_failure(error.message)}).") from error
        finally:
            self._deadline = None

    async def load(self, url: str, session: Session, width: int) -> None:
        if self._context is None or self._used_database or session.has_database:
            await self._open(session)
        else:
            if "#" in url:
                # Otherwise the old document could stay, and its router send the visit elsewhere.
                await self.page.goto("about:blank", wait_until="commit")
            await self._devtools.send("Network.clearBrowserCookies")
            if session.state["cookies"]:
                await self._context.add_cookies(cast(Any, session.state["cookies"]))
        if width != self.width:
            await self._resize(width)
        restoring = await self._add_script(session.restoring_script())
        self.traffic.forget_faults()
        self._navigation_ended.clear()
        arrival = await self._devtools.send("Page.navigate", {"url": url})
        if arrival.get("errorText", "net::ERR_HTTP_RESPONSE_CODE_FAILURE") != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
            raise Error(arrival["errorText"])
        self._world_id = None
        await self._devtools.send("Page.removeScriptToEvaluateOnNewDocument", restoring)
        await self.settle(LOAD_HORIZON_MS, loading=True)
        # Where a Back button leads must not depend on what this tab did before.
        await self._devtools.send("Page.resetNavigationHistory")

    async def settle(self, horizon_ms: int, loading: bool = False) -> None:
        """Waits until the network is idle, the page's timers within the horizon have run, and nothing changes."""
        give_up = time.monotonic() + SETTLE_SECONDS
        scripts_seen = self.traffic.scripts_started
        may_skip, waited_on_blank = False, False
        while time.monotonic() < give_up:
            await self.traffic.idle()
            requests = self.traffic.requests_started
            options = {"horizon": horizon_ms, "maySkip": may_skip, "loading": loading}
            if self.traffic.scripts_started > scripts_seen and not loading:
                # A lazily loaded script is compiled off the main thread, where nothing reports on it.
                options["minFrames"] = 5
            try:
                state = await self.call("settle", options)
                if state["blank"] and not state["waiting"] and self.traffic.is_idle and not waited_on_blank:
                    waited_on_blank = True
                    if await self.call("nextChange", BLANK_PATIENCE_MS):
                        continue
            except DocumentReplaced:
                horizon_ms, loading, may_skip = LOAD_HORIZON_MS, True, False
                continue
            self._used_database |= state["database"]
            if state["leaving"]:
                await self._navigation_ended.wait()
                horizon_ms, loading, may_skip = LOAD_HORIZON_MS, True, False
                continue
            may_skip = self.traffic.is_idle and requests == self.traffic.requests_started
            if may_skip and not state["waiting"]:
                return

    async def call(self, name: str, *arguments: Any) -> Any:
        """Calls a function that a page script put in `api`."""
        if self._world_id is None:
            world = await self._devtools.send(
                "Page.createIsolatedWorld", {"frameId": self._frame_id, "worldName": WORLD}
            )
            self._world_id = world["executionContextId"]
        # Half an emoji is a lone surrogate, which nothing downstream can encode.
        expression = f"""(async () => JSON.stringify(await api.{name}(...{json.dumps(arguments)}) ?? null,
            (_, value) => typeof value === "string" ? value.toWellFormed() : value))()"""
        options = {"expression": expression, "contextId": self._world_id, "awaitPromise": True, "userGesture": True}
        try:
            result = await self._devtools.send("Runtime.evaluate", options)
        except Error as error:
            if self._crashed or not any(sign in error.message for sign in ("context", "navigated", "collected")):
                raise
            if "has been closed" in error.message:
                raise
            self._world_id = None
            raise DocumentReplaced from error
        if self._deadline and not self._deadline.expired() and not self._crashed:
            self._deadline.reschedule(asyncio.get_running_loop().time() + HANG_SECONDS)
        if "exceptionDetails" in result:
            raise Error(result["result"].get("description", "a script failed"))
        return json.loads(result["result"]["value"])

    def begin_action(self) -> None:
        self.happenings = Happenings()
        self._navigation_ended.clear()

    async def click(self, x: float, y: float) -> None:
        await self.page.mouse.click(x * DRAWN_SCALE, y * DRAWN_SCALE)

    async def screenshot(self, whole_page: tuple[int, int] | None = None) -> bytes:
        """A JPEG of the window at the drawn scale, or of a page of the given size at full scale."""
        options: dict[str, Any] = {"format": "jpeg", "quality": 80, "optimizeForSpeed": True}
        if whole_page:
            clip = {"x": 0, "y": 0, "width": whole_page[0], "height": whole_page[1], "scale": 1}
            options |= {"clip": clip, "captureBeyondViewport": whole_page != (self.width, WINDOW_HEIGHT)}
        await self.call("unveil")
        picture = await (self._scaled_view if whole_page else self._devtools).send("Page.captureScreenshot", options)
        return base64.b64decode(picture["data"])

    async def session(self) -> Session:
        storage = await self.call("storage")
        return Session(await self.page.context.storage_state(indexed_db=self._used_database), **storage)

    async def close(self) -> None:
        context, self._context = self._context, None
        if context:
            with suppress(Error):
                await context.close()

    async def _close_if_browser_lives(self) -> None:
        """Only a round trip tells: Playwright still calls a browser connected when its driver has died."""
        try:
            async with asyncio.timeout(2 * HANG_SECONDS):
                await self.close()
                await (await self._browser.new_browser_cdp_session()).detach()
        # Playwright reports a dead driver with a bare Exception.
        except Exception as error:
            raise PlatformFault("The browser stopped.") from error

    async def _open(self, session: Session) -> None:
        await self.close()
        self._context = await self._browser.new_context(
            no_viewport=True,
            storage_state=session.state if session.has_database else {"cookies": session.state["cookies"]},
            accept_downloads=self.accepts_downloads,
            locale="en-US",
            timezone_id="UTC",
        )
        self.width, self._used_database, self._crashed = 0, False, False
        self.page = await self._context.new_page()
        self.traffic = Traffic(self.page, self._long_polls)
        self.page.on("dialog", self._on_dialog)
        self.page.on("crash", self._on_crash)
        self.page.on("popup", _close_quietly)
        self._devtools = await self._context.new_cdp_session(self.page)
        # Chromium redraws at full size for a screenshot, but only on the session that set the scale.
        self._scaled_view = await self._context.new_cdp_session(self.page)
        self._devtools.on("Page.frameNavigated", self._on_navigated)
        self._devtools.on("Page.frameStoppedLoading", self._on_stopped_loading)
        self._devtools.on("Page.windowOpen", lambda event: setattr(self.happenings, "new_tab", event["url"]))
        self._devtools.on("Page.fileChooserOpened", lambda _: setattr(self.happenings, "file_chooser", True))
        self._devtools.on("Page.downloadWillBegin", lambda _: setattr(self.happenings, "download", True))
        frames, *_ = await asyncio.gather(
            self._devtools.send("Page.getFrameTree"),
            self._devtools.send("Page.enable"),
            self._devtools.send("Page.setInterceptFileChooserDialog", {"enabled": True}),
            self._add_script(self._scripts.page_world),
            self._add_script(self._scripts.our_world, worldName=WORLD),
        )
        self._frame_id = frames["frameTree"]["frame"]["id"]

    async def _resize(self, width: int) -> None:
        layout = {"width": width, "height": WINDOW_HEIGHT}
        device = {"deviceScaleFactor": 1, "mobile": False, "scale": DRAWN_SCALE, "dontSetVisibleSize": True}
        await self._scaled_view.send("Emulation.setDeviceMetricsOverride", layout | device)
        drawn = {side: math.ceil(length * DRAWN_SCALE) for side, length in layout.items()}
        await self._scaled_view.send("Emulation.setVisibleSize", drawn)
        self.width = width

    async def _add_script(self, source: str, **options: str) -> dict[str, Any]:
        return await self._devtools.send("Page.addScriptToEvaluateOnNewDocument", {"source": source, **options})

    def _on_navigated(self, event: dict[str, Any]) -> None:
        if "parentId" not in event["frame"]:
            self._world_id = None
            self.happenings.documents += 1
            self.traffic.leave_document()
            self._navigation_ended.set()

    def _on_stopped_loading(self, event: dict[str, Any]) -> None:
        if event["frameId"] == self._frame_id:
            self._navigation_ended.set()

    def _on_crash(self, _: Page) -> None:
        self._crashed = True
        # Calls into a crashed tab are never answered.
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    async def _on_dialog(self, dialog: Dialog) -> None:
        if dialog.type != "beforeunload":
            self.happenings.dialog = dialog.message[:200].encode(errors="replace").decode()
            self.happenings.asked_to_confirm |= dialog.type != "alert"
        with suppress(Error):
            await (dialog.accept() if self.accepts_dialogs or dialog.type == "beforeunload" else dialog.dismiss())


async def _close_quietly(popup: Page) -> None:
    with suppress(Error):
        await popup.close()
