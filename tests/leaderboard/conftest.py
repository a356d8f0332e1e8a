import pytest
from playwright.sync_api import sync_playwright

from benchmark.browser.chromium import find_chromium
from benchmark.ingest.figures import load_shipped_figures
from tests.leaderboard import cast
from tests.leaderboard.browsing import DESKTOP


@pytest.fixture
def suite(db):
    return cast.make_suite()


@pytest.fixture
def published(db):
    load_shipped_figures()


@pytest.fixture
def rows(client):
    """A board's rows, as its JSON export gives them."""

    def get(query="", board="vista"):
        return client.get(f"/boards/{board}/export.json?{query}").json()["rows"]

    return get


@pytest.fixture
def visit(run, live_server):
    """Playwright's loop keeps Django from the database on this thread, so it starts after `run` has made the data."""
    faults = []
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=[offline])

        def open_page(path, **options):
            page = browser.new_page(**{"base_url": live_server.url, "viewport": DESKTOP} | options)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.goto(path)
            return page

        yield open_page
        browser.close()
    # htmx logs these two when a newer request replaces one.
    assert [fault for fault in faults if not str(fault).startswith(("htmx:sendAbort", "htmx:afterRequest"))] == []
