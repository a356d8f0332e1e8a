"""Finds the pages that the README does not, by following links and the routes in the source."""

import math
import re
from collections import Counter
from pathlib import Path

from benchmark.browser.tab import PageFault, Tab
from benchmark.vista.observing.login import Doorkeeper
from benchmark.vista.observing.source import source_routes
from benchmark.vista.observing.visits import Outline, Tabs
from benchmark.vista.rules.link_paths import likely_paths
from benchmark.vista.task import MockupPage
from benchmark.vista.words import SIGN_IN, SIGN_OUT, SIGN_UP, route, share, words

MAX_VISITS = 80
MIN_RESEMBLANCE = 0.25
NOT_A_PAGE = re.compile(r"\.(?!html?$)\w{2,4}$|^/api/|\b(delete|remove)\b")
UNTELLING = {"page", "screen", "view", "for", "with", "the", "user"}


async def crawl(tabs: Tabs, origin: str, workspace: Path, door: Doorkeeper, links: list[str]) -> dict[str, Outline]:
    """Breadth first, one instance of each detail page. The result is by the address that was asked for."""

    async def look(tab: Tab, url: str) -> Outline | None:
        try:
            outline = await door.visit(
                tab, url, "signed out" if SIGN_IN.search(url) or SIGN_UP.search(url) else door.login.visitor
            )
        except PageFault:
            return None
        return outline if outline.view.status < 400 and not outline.is_blank else None

    found: dict[str, Outline] = {}
    seen: set[tuple[str, str]] = set()
    hash_prefix = "/#" if any("#/" in link for link in links) else ""
    routes = [origin + hash_prefix + path for path in source_routes(workspace)]
    candidates = links
    # Routes from the source come last: a link gives a detail page an id that exists.
    while (candidates or routes) and len(seen) < MAX_VISITS:
        if not candidates:
            candidates, routes = routes, []
        urls = []
        for url in candidates:
            path, query = route(url)
            pattern = (re.sub(r"[^/]*\d[^/]*", "*", path), re.sub(r"\d+", "*", query))
            is_page = url.startswith(origin + "/") and not NOT_A_PAGE.search(path) and not SIGN_OUT.search(url)
            if is_page and pattern not in seen and len(seen) < MAX_VISITS:
                seen.add(pattern)
                urls.append(url)
        outlines = {
            url: seen_there
            for url, seen_there in zip(urls, await tabs.share_out(look, urls), strict=True)
            if seen_there
        }
        found |= outlines
        candidates = [link for outline in outlines.values() for link in outline.links]
    return found


def choose_urls(pages: list[MockupPage], outlines: dict[str, Outline], taken: set[str]) -> dict[str, str]:
    """For each page, the address that best shows its test ids (rare ones count more) and its name."""
    spread = Counter(testid for outline in outlines.values() for testid in outline.testids)

    def resemblance(page: MockupPage, outline: Outline) -> float:
        rarity = {pin.testid: math.log(1 + len(outlines) / max(spread[pin.testid], 1)) for pin in page.pins}
        shown = sum(weight for testid, weight in rarity.items() if testid in outline.testids)
        path = route(outline.view.url)[0].lower()
        name = _stems(page.title) - UNTELLING
        is_named = path in likely_paths(page.name) or (path == "/" and bool(name & {"home", "homepage", "landing"}))
        by_path = 1.0 if is_named else 0.8 * share(name, _stems(path))
        return shown / (sum(rarity.values()) or 1) + 0.6 * by_path + 0.4 * share(name, _stems(outline.headings))

    ranked = sorted(
        (-resemblance(page, outline), order, page.name, url)
        for page in pages
        for order, (url, outline) in enumerate(outlines.items())
    )
    chosen: dict[str, str] = {}
    used = {route(url) for url in taken}
    # Pages get an address of their own first. Only a page left over, such as a dialog, shares one.
    for may_share, least in ((False, MIN_RESEMBLANCE), (True, 2 * MIN_RESEMBLANCE)):
        for negated, _, name, url in ranked:
            landing = route(outlines[url].view.url)
            if -negated >= least and name not in chosen and (may_share or landing not in used):
                chosen[name] = url
                used.add(landing)
    return chosen


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words(text)}
