"""Starts the one Chromium that a job uses."""

import os
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from playwright.async_api import Browser, Error, async_playwright

from benchmark.browser.guard import network_guard
from benchmark.browser.options import BrowserOptions
from benchmark.faults import PlatformFault

# The headless shell opens a context in under half the time of the full browser.
EXECUTABLES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Pages live for a second or so, too short for V8's optimising compilers to earn their cost.
FLAGS = (
    "--disable-gpu",
    "--disable-smooth-scrolling",
    "--js-flags=--max-old-space-size=1024 --no-maglev --no-turbofan",
)


def find_chromium(configured: str = "") -> str:
    for name in [configured] if configured else EXECUTABLES:
        if path := shutil.which(name):
            return path
    raise PlatformFault(
        f"There is no browser at {configured} (ANCHORBOARD_CHROMIUM)."
        if configured
        else "Chromium is not installed. On Debian: apt-get install chromium-headless-shell chromium-sandbox libatomic1"
    )


@asynccontextmanager
async def guarded_chromium(options: BrowserOptions, app_urls: Iterable[str]) -> AsyncIterator[Browser]:
    """A browser for untrusted pages. A browser error that nobody blamed on the app becomes a `PlatformFault`."""
    async with network_guard(app_urls, options) as guard_flags, async_playwright() as playwright:
        try:
            async with await playwright.chromium.launch(
                executable_path=find_chromium(options.executable),
                args=[*FLAGS, *guard_flags],
                # Playwright turns the sandbox off unless asked, and Chromium refuses it to root.
                chromium_sandbox=os.geteuid() != 0,
            ) as browser:
                yield browser
        except Error as error:
            if "sandbox" in error.message.partition("Call log")[0].lower() and "launch" in error.message:
                raise PlatformFault(
                    "Chromium could not start its sandbox. Allow user namespaces or install chromium-sandbox."
                ) from error
            raise PlatformFault(f"The browser failed: {error.message.splitlines()[0]}") from error
