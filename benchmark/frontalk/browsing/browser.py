"""One Chromium for any number of sites and episodes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import Browser, Error

from benchmark.browser.chromium import guarded_chromium
from benchmark.browser.options import BrowserOptions
from benchmark.browser.tab import PageFault
from benchmark.faults import PlatformFault
from benchmark.frontalk.browsing.serving import SiteServer, site_server
from benchmark.frontalk.browsing.tab import SiteTab


class SiteBrowser:
    def __init__(self, chromium: Browser, server: SiteServer, options: BrowserOptions) -> None:
        self.chromium = chromium
        self.options = options
        self.serve = server.serve
        self._idle_tabs: list[SiteTab] = []
        # Most episodes are waiting for the model. Were all to draw at once, a slow machine would look like a hung page.
        self._turns = asyncio.Semaphore(options.tabs)

    @asynccontextmanager
    async def tab(self, is_new: bool = False) -> AsyncIterator[SiteTab]:
        """A new tab costs more than a short episode, so one that ended well is used again."""
        tab = self._idle_tabs.pop() if self._idle_tabs and not is_new else SiteTab(self.chromium)
        try:
            yield tab
        except BaseException:
            await tab.close()
            raise
        self._idle_tabs.append(tab)

    @asynccontextmanager
    async def using(self, tab: SiteTab) -> AsyncIterator[None]:
        """Raises `PageFault` if the page hangs or crashes, and `PlatformFault` if the browser does."""
        try:
            async with self._turns, tab.watched():
                yield
        except PageFault as fault:
            # We serve these sites ourselves, so one that "does not load" is no fault of its own.
            if isinstance(fault.__cause__, Error) and not tab.has_crashed:
                raise PlatformFault(f"The browser failed: {fault.__cause__.message.splitlines()[0]}") from fault
            raise


@asynccontextmanager
async def site_browser(options: BrowserOptions) -> AsyncIterator[SiteBrowser]:
    with site_server() as server:
        async with guarded_chromium(options, [server.url_pattern]) as chromium:
            yield SiteBrowser(chromium, server, options)
