"""Photographs a site's pages, and wireframes, for the user who draws."""

import asyncio
import io
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec
from PIL import Image
from playwright.async_api import Error, Page

from benchmark.faults import PlatformFault
from benchmark.frontalk.browsing.browser import SiteBrowser
from benchmark.frontalk.generating.sketch import Backdrop, BadSketch, Element

HERE = Path(__file__).parent
LIST_ELEMENTS = (HERE / "elements.js").read_text(encoding="utf-8")
PAGE_HEIGHT = "document.documentElement.scrollHeight"
WIREFRAME_HEAD = f"""<!DOCTYPE html><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>{(HERE / "wireframe.css").read_text(encoding="utf-8")}</style><body>"""

# The narrowest window that still gets a desktop layout, so that the page's text stays legible in a drawing.
PAGE_SIZE, TALLEST_PAGE = (1100, 700), 8000
WIREFRAME_SIZE, TALLEST_WIREFRAME = (800, 160), 1200
PATIENCE_SECONDS = 45


class _Listing(msgspec.Struct):
    elements: list[Element]
    height: int


class Camera:
    def __init__(self, browser: SiteBrowser, tabs: int) -> None:
        self._browser = browser
        self._tabs = asyncio.Semaphore(tabs)

    async def pages(self, folder: Path, names: list[str]) -> dict[str, Backdrop]:
        """A page that hangs or crashes is left out."""
        shots: dict[str, Backdrop] = {}
        left = deque(names)
        with self._browser.serve(folder) as url:
            while left:
                with suppress(BadSketch):
                    async with self._tab(PAGE_SIZE, runs_scripts=True) as tab:
                        while left:
                            name = left.popleft()
                            async with asyncio.timeout(PATIENCE_SECONDS):
                                shots[name] = await _visit(tab, url + quote(name))
        return shots

    async def wireframes(self, sources: list[str]) -> dict[str, Backdrop]:
        shots: dict[str, Backdrop] = {}
        if sources:
            async with self._tab(WIREFRAME_SIZE, runs_scripts=False) as tab, asyncio.timeout(PATIENCE_SECONDS):
                for source in sources:
                    await tab.set_content(WIREFRAME_HEAD + source, timeout=0)
                    shots[source] = await _shoot(tab, TALLEST_WIREFRAME, is_wireframe=True)
        return shots

    @asynccontextmanager
    async def _tab(self, size: tuple[int, int], runs_scripts: bool) -> AsyncIterator[Page]:
        """What is shown in it is blamed for an error, as a `BadSketch`, only if the browser is still sound."""
        async with self._tabs:
            try:
                async with await self._browser.chromium.new_context(
                    viewport={"width": size[0], "height": size[1]},
                    java_script_enabled=runs_scripts,
                    offline=not runs_scripts,
                    accept_downloads=False,
                    locale="en-US",
                    timezone_id="UTC",
                ) as context:
                    tab = await context.new_page()
                    try:
                        yield tab
                    except (Error, TimeoutError, msgspec.ValidationError) as error:
                        # A round trip, which fails if the browser has died.
                        await (await self._browser.chromium.new_browser_cdp_session()).detach()
                        raise BadSketch("A wireframe could not be shown. Keep to boxes and text") from error
            except Error as error:
                raise PlatformFault(f"The browser failed: {error.message.splitlines()[0]}") from error


async def _visit(tab: Page, url: str) -> Backdrop:
    try:
        await tab.goto(url, wait_until="commit", timeout=0)
    except Error as error:
        # The page has not run yet, and only the one before it can abort the load.
        if "net::" in error.message and "ERR_ABORTED" not in error.message:
            raise PlatformFault(f"The browser cannot reach the site: {error.message.splitlines()[0]}") from error
        await tab.goto(url, wait_until="commit", timeout=0)
    # The first try fails if the page leads on to another, as to a login.
    with suppress(Error):
        return await _shoot_page(tab)
    return await _shoot_page(tab)


async def _shoot_page(tab: Page) -> Backdrop:
    width, height = PAGE_SIZE
    await tab.set_viewport_size({"width": width, "height": height})
    await tab.wait_for_load_state("domcontentloaded", timeout=0)
    # A slow remote image is no reason to do without the page.
    with suppress(Error):
        await tab.wait_for_load_state(timeout=5000)
    # In a window as tall as the page, a fixed footer lies at its end. Parts sized by the window would grow with it.
    if height < (whole := int(await tab.evaluate(PAGE_HEIGHT))) <= TALLEST_PAGE:
        await tab.set_viewport_size({"width": width, "height": whole})
        if await tab.evaluate(PAGE_HEIGHT) > whole:
            await tab.set_viewport_size({"width": width, "height": height})
    return await _shoot(tab, TALLEST_PAGE, is_wireframe=False)


async def _shoot(tab: Page, tallest: int, is_wireframe: bool) -> Backdrop:
    found = await tab.evaluate(LIST_ELEMENTS, {"tallest": tallest, "scrolls": not is_wireframe})
    listing = msgspec.convert(found, _Listing)
    if is_wireframe and listing.height > tallest:
        raise BadSketch(f"A wireframe is {listing.height} pixels high. Keep each under {tallest}, or split it")
    width = (WIREFRAME_SIZE if is_wireframe else PAGE_SIZE)[0]
    picture = await tab.screenshot(
        type="jpeg",
        quality=92,
        full_page=True,
        clip={"x": 0, "y": 0, "width": width, "height": min(max(listing.height, 1), tallest)},
        # Hiding it takes a script in the page.
        caret="initial",
        timeout=0,
    )
    names = (element.id if is_wireframe and element.id else f"e{n}" for n, element in enumerate(listing.elements))
    return Backdrop(Image.open(io.BytesIO(picture)).convert("RGB"), dict(zip(names, listing.elements, strict=True)))
