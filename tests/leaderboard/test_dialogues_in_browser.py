"""FronTalk's pages in a real Chromium, against a live server."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from benchmark.frontalk.report import Breakage, Verdict
from tests.leaderboard.browsing import DESKTOP, PHONE, assert_fit_and_accessible
from tests.leaderboard.dialogue_cast import enter_dialogues, make_dialogues

pytestmark = pytest.mark.full


@pytest.fixture
def run(transactional_db, published, admin_client):
    suite = make_dialogues(turn_count=10)
    enter_dialogues(suite, "Own word", ["kkkkkkkkkk"] * 5, origin="self")
    enter_dialogues(suite, "<b>Steady</b>", ["kkkkkknkkk"] * 5, ux=(1, 0))
    run = enter_dialogues(suite, "Forgetful", ["lgknkkkkkk"] * 5, ux=(1, 0.5)).runs.first()
    run.staff_session = admin_client.cookies["sessionid"].value
    return run


def sign_in(page, run):
    page.context.add_cookies([{"name": "sessionid", "value": run.staff_session, "url": page.url.split("/boards")[0]}])


def test_from_the_board_to_the_turn_that_broke_a_test_and_to_the_judges_click(visit, run):
    page = visit("/boards/frontalk/")
    sign_in(page, run)
    page.get_by_role("link", name="80.0").first.click()
    page.get_by_role("link", name="Purpose 0").click()
    page.get_by_role("link", name="Forgotten").click()
    expect(page.locator(".test-grid summary")).to_have_text(["Condition 0.0"])
    page.get_by_role("button", name="Find the turn that broke it").click()
    expect(page.locator(".inquiry")).to_contain_text("Judging the turns between")

    with ThreadPoolExecutor(1) as thread:
        answer = Breakage(1, {1: Verdict(False, "answered")}).encode()
        thread.submit(lambda: run.inquiries.update(status="scored", answer=answer)).result()
        thread.submit(connections.close_all)
    page.get_by_role("link", name="See what it changed").click()
    expect(page.locator(".turn ins")).to_have_text("<p>Version 1</p>")
    page.locator("#turn-2").click()
    expect(page.locator(".turn")).to_contain_text("This turn changed no file")
    expect(page).to_have_url(re.compile("turn=2$"))

    page.get_by_label("Fail on turn 9’s site").first.click()
    page.wait_for_selector("#viewer[data-ready]")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".aimed img").first).to_have_js_property("naturalWidth", 1000)
    shot, mark = (page.locator(selector).first.bounding_box() for selector in (".aimed img", ".target"))
    centre = [(mark[at] + mark[size] / 2 - shot[at]) / shot[size] for at, size in (("x", "width"), ("y", "height"))]
    assert centre == pytest.approx([0.2, 0.125], abs=0.01)


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)], ids=["desktop", "dark phone"])
def test_every_page_fits_and_axe_finds_nothing_serious(visit, run, scheme, viewport):
    page = visit("/boards/frontalk/", color_scheme=scheme, viewport=viewport)
    sign_in(page, run)
    views = (f"/boards/frontalk/{view}" for view in ("", "charts/", "compare/", "judge/"))
    others = (f"/entrants/{run.submission.entrant_id}/", f"/runs/{run.pk}/?turn=1&test=0-0", f"/tasks/{run.task_id}/")
    assert_fit_and_accessible(page, [*views, *others])
