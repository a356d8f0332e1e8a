"""A submitted site can be opened, and its scripts reach nothing of ours."""

import time

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmark import live, submissions
from benchmark.browser.chromium import find_chromium
from benchmark.live import live_sites
from tests.support.samples import run_files

NOSY = """<!doctype html><h1>My app</h1><pre id="found"></pre><script type="module" src="nosy.js"></script>"""
NOSY_SCRIPT = """
const site = window.name;
const attempts = {
  cookies: () => document.cookie,
  toss: () => { document.cookie = `sessionid=tossed; path=/; domain=${new URL(site).hostname}`; return ""; },
  page: async () => (await fetch(`${site}/submissions/`, { credentials: "include" })).text(),
  opener: () => opener.document.title,
  window: async () => {
    const opened = open(`${site}/submissions/`);
    await new Promise((done) => setTimeout(done, 500));
    return opened.document.body.innerText;
  },
  storage: () => { localStorage.kept = "yes"; return localStorage.kept; },
};
const found = {};
for (const [name, attempt] of Object.entries(attempts)) {
  try { found[name] = await attempt(); } catch { found[name] = null; }
}
document.querySelector("#found").textContent = JSON.stringify(found);
"""
BUILT = {
    "r1_1_notes_c4/workspace/dist/index.html": NOSY,
    "r1_1_notes_c4/workspace/dist/nosy.js": NOSY_SCRIPT,
    "r1_1_notes_c4/workspace/dist/static/css/base.css": "the app's own",
    "r1_1_notes_c4/workspace/dist/help/index.html": "Help",
    "r1_1_notes_c4/workspace/.env": "KEY=1",
}


@pytest.fixture
def run(submit_files):
    return submit_files(run_files("1_notes", page=None) | BUILT).runs.get()


def app_host(client, run):
    return client.get(live_sites(run)["app"], HTTP_HOST="localhost:8000")["Location"].split("/")[2]


def test_an_apps_host_serves_its_files_and_nothing_else(client, run, submitter):
    client.force_login(submitter)
    host = app_host(client, run)

    def get(path, **headers):
        return client.get(path, HTTP_HOST=host, headers=headers)

    assert host.endswith(".localhost:8000") and "My app" in get("/").text
    assert get("/static/css/base.css").text == "the app's own"
    assert get("/help?a=1")["Location"] == "./help/?a=1"
    assert "My app" in get("/submissions/", accept="text/html").text
    assert {get(path).status_code for path in ("/api/boards", "/../.env", "/.env", "/../README.md")} == {404}
    assert get("/nosy.js", service_worker="script").status_code == 405
    assert not get("/").cookies


def test_a_private_app_needs_a_fresh_ticket_and_a_withdrawn_one_is_gone(client, run, submitter, monkeypatch):
    def status(host):
        return client.get("/", HTTP_HOST=host).status_code

    public_host = f"{run.pk}-app.localhost:8000"
    assert client.get(live_sites(run)["app"]).status_code == status(public_host) == 404
    client.force_login(submitter)
    host = app_host(client, run)
    client.logout()
    assert (status(host), status(host.replace(".localhost", "0.localhost"))) == (200, 404)
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + 2 * live.PERIOD_SECONDS)  # noqa: B008
        assert status(host) == 404
    submissions.set_public(run.submission, True)
    assert (app_host(client, run), status(public_host)) == (public_host, 200)
    submissions.set_public(run.submission, False)
    assert status(public_host) == 404
    submissions.withdraw_approval(submitter)
    assert status(host) == 404 and live_sites(run) == {}


def test_a_public_site_uses_its_apps_domain(client, run, settings):
    settings.APPS_DOMAIN = "apps.example"
    submissions.set_public(run.submission, True)
    assert client.get(live_sites(run)["app"])["Location"] == f"http://{run.pk}-app.apps.example/"
    assert "My app" in client.get("/", HTTP_HOST=f"{run.pk}-app.apps.example").text


@pytest.mark.parametrize(("host", "storage"), [("localhost", "yes"), ("board.test", None)])
def test_its_scripts_touch_neither_cookies_nor_pages(run, submitter, client, live_server, settings, host, storage):
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
    client.force_login(submitter)
    site, session = live_server.url.replace("localhost", host), client.cookies["sessionid"].value
    status_page = site + run.submission.get_absolute_url()
    only_loopback = "--host-resolver-rules=MAP board.test 127.0.0.1, MAP *localhost 127.0.0.1, MAP * ~NOTFOUND"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=[only_loopback]) as browser,
    ):
        context = browser.new_context()
        context.add_cookies([{"name": "sessionid", "value": session, "url": site}])
        context.add_init_script(f"window.name = '{site}'")
        (page := context.new_page()).goto(status_page)
        with context.expect_page() as opened:
            page.get_by_role("link", name="Open this app").click()
        expect(opened.value.locator("#found")).not_to_be_empty(timeout=30_000)
        found = opened.value.evaluate("JSON.parse(found.textContent)")
        assert found.pop("storage") == storage
        assert not any(found.values()), found
        assert [cookie["value"] for cookie in context.cookies(site) if cookie["name"] == "sessionid"] == [session]
