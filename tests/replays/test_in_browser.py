import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from benchmark.browser.chromium import find_chromium
from replays.live import update_trajectory
from replays.models import Trajectory
from tests.replays import logs

KEY = "sk-ant-api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1"
MARKUP = (
    """</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1">"'><svg onload="window.ran = 1">"""
)
PLANTED = f"{MARKUP} {KEY} [link](javascript:window.ran=1)"
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
expect.set_options(timeout=20_000)


@pytest.fixture
def replays(transactional_db, store):
    """Stored before the browser starts, since Django refuses queries on a thread that runs Playwright."""
    commands = [("Bash", {"command": f"echo {number}"}, f"out {number}") for number in range(1, 400)]
    late = "Bash", {"command": "make"}, "filler\n" * 2000 + "the Hidden-Needle\n" + "filler\n" * 2000
    delegation = logs.claude_call("agent", "Agent", {"description": PLANTED, "prompt": PLANTED}, PLANTED)
    hostile = [
        logs.claude_init(model=PLANTED),
        logs.claude_text(PLANTED),
        *logs.claude_call("a", "Bash", {"command": PLANTED}, f"\x1b[31m{PLANTED}"),
        *logs.claude_call("b", "Write", {"file_path": f"{logs.ROOT}/{MARKUP}.html", "content": PLANTED}),
        *logs.claude_call("c", "TodoWrite", {"todos": [{"content": PLANTED}]}),
        delegation[0],
        *logs.claude_call("d", MARKUP, {PLANTED: PLANTED}, PLANTED, parent="agent"),
        delegation[1],
        {"type": PLANTED},
    ]
    return {
        "usual": store(logs.claude()).get_absolute_url(),
        "long": store(logs.claude_log(*commands, late)).get_absolute_url(),
        "hostile": store(hostile, title=MARKUP, collection=MARKUP).get_absolute_url(),
    }


@pytest.fixture
def visit(replays, live_server):
    errors = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=[OFFLINE]) as browser,
    ):

        def open_page(name, rest="", **options):
            page = browser.new_page(base_url=live_server.url, **options)
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(replays.get(name, name) + rest)
            if name in replays and options.get("java_script_enabled", True):
                page.wait_for_selector("#viewer[data-ready]")
            return page

        yield open_page
    assert not errors


def expect_step(page, number):
    expect(page.locator("#step")).to_have_attribute("data-number", str(number))
    expect(page).to_have_url(re.compile(rf"/replays/\d+/{number}/"))


def test_stepping_by_button_key_timeline_and_play(visit):
    page = visit("usual")
    page.evaluate("window.isSamePage = true")
    page.click("#next")
    expect_step(page, 2)
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect_step(page, 4)
    expect(page.locator("#rows [aria-current]")).to_contain_text("TodoWrite")
    page.keyboard.press("e")
    expect_step(page, 7)
    expect(page.locator("#step .output .listing span")).to_have_css("color", "rgb(255, 143, 135)")
    bars = page.locator("#bars").bounding_box()
    page.mouse.click(bars["x"] + bars["width"] * 2.4 / 11, bars["y"] + 10)
    expect_step(page, 3)
    expect(page.locator("#step img")).to_have_js_property("naturalWidth", 40)
    page.select_option("#speed", "8")
    page.click("#play")
    expect_step(page, 11)
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    assert page.evaluate("window.isSamePage")


def test_filters_files_and_history_live_in_the_url(visit):
    page = visit("usual", "5/")
    page.click("#filter-write")
    expect(page.locator("#rows [data-step]")).to_have_count(3)
    page.keyboard.press("f")
    expect(page.locator(".file .listing")).to_contain_text("<h1>Shop")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".file .listing")).to_contain_text("<h1>Store")
    page.click('#rows [data-step="9"]')
    expect(page.locator("#tree a")).to_have_text(["a.css", "index.html"])
    page.go_back()
    expect_step(page, 6)
    page.reload()
    expect(page.locator("#tree a")).to_have_text(["index.html"])
    expect(page.locator("#filter-write")).to_have_attribute("aria-current", "true")


def test_a_deep_link_and_a_search_reach_late_steps(visit):
    page = visit("long", "250/")
    expect(page.locator("#step .output")).to_contain_text("out 250")
    expect(page.locator("#rows [aria-current]")).to_be_in_viewport()
    page.locator("#rows").evaluate("list => list.scrollTop = 0")
    expect(page.locator('#rows [data-step="200"]')).to_be_attached()
    page.keyboard.press("Home")
    expect(page.locator("#rows [aria-current]")).to_have_attribute("data-step", "1")
    page.keyboard.press("/")
    page.keyboard.type("hidden-needle")
    expect_step(page, 400)
    expect(page.locator("#rows mark")).to_have_text(["Hidden-Needle"])
    expect(page.locator("#step").get_by_text("the Hidden-Needle")).to_be_in_viewport()
    page.get_by_text("Show all").click()
    expect(page.locator('#rows [data-step="399"]')).to_be_attached()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_planted_keys_never_appear_and_planted_markup_never_runs(visit):
    # Without the content security policy, so that escaping alone is what is tested.
    page = visit("hostile", "?q=<script>", bypass_csp=True)

    def check():
        assert page.evaluate("window.ran") is None
        assert KEY[-12:] not in page.content()
        assert page.locator("main script, main [onerror], main [onload], main [href^='javascript']").count() == 0

    for number in range(1, 8):
        for tab in ("raw", "files", "step"):
            page.click(f"#tab-{tab}")
            expect(page.locator(f"#tab-{tab}")).to_have_attribute("aria-current", "true")
            check()
        expect_step(page, number)
        expect(page.locator("#step")).to_contain_text("<script>window.ran = 1</script>")
        page.keyboard.press("ArrowRight")
        expect_step(page, min(number + 1, 7))
    page.goto("/replays/")
    check()


def test_it_works_without_scripts_and_on_a_phone(visit):
    page = visit("usual", java_script_enabled=False)
    page.click("#next")
    expect_step(page, 2)
    page.get_by_role("searchbox").fill("failing")
    page.keyboard.press("Enter")
    expect(page.locator("#step .output")).to_contain_text("1 failing")
    page = visit("usual", viewport={"width": 390, "height": 800})
    page.click("#toggle-list")
    page.click('#rows [data-step="6"]')
    expect(page.locator("#step ins")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_no_serious_accessibility_finding(visit):
    views = [
        ("usual", "6/", "light"),
        ("usual", "7/?q=fail", "dark"),
        ("usual", "9/?view=files", "dark"),
        ("/replays/", "", "light"),
    ]
    for name, rest, scheme in views:
        findings = Axe().run(visit(name, rest, color_scheme=scheme, bypass_csp=True)).response["violations"]
        serious = [finding for finding in findings if finding["impact"] in ("serious", "critical")]
        assert [(finding["id"], finding["nodes"][0]["html"]) for finding in serious] == []


@pytest.mark.full
def test_a_live_run_is_followed_until_it_is_killed(visit, tmp_path):
    log, live = tmp_path / "events.jsonl", Trajectory(title="At work", is_public=True)

    def record(*events, is_live=True):
        with log.open("ab") as file, ThreadPoolExecutor(1) as thread:
            file.write(logs.jsonl(events))
            file.flush()
            thread.submit(update_trajectory, live, log, is_live=is_live).result()
            thread.submit(connections.close_all)

    record(logs.claude_init())
    page = visit(live.get_absolute_url())
    expect(page.locator(".empty")).to_have_text("Waiting for the first step…")
    record(logs.claude_text("One"))
    page.wait_for_selector("#viewer[data-ready]")
    record(logs.claude_text("Two"), logs.claude_text("Three"))
    expect_step(page, 3)

    page.keyboard.press("ArrowLeft")
    expect_step(page, 2)
    record(logs.claude_result(1), {"type": "_end", "outcome": "aborted", "reason": "Out of time"}, is_live=False)
    expect(page.locator("#replay-head .badge")).to_have_text("Aborted")
    expect(page.locator("#rows [data-step]")).to_have_count(5)
    expect_step(page, 2)
    page.get_by_role("link", name="Next error").click()
    expect(page.locator("#step")).to_contain_text("Out of time")
