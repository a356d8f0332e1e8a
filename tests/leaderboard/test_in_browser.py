"""The pages in a real Chromium, against a live server."""

import re

import pytest
from playwright.sync_api import expect

from tests.leaderboard.browsing import DESKTOP, PHONE, assert_fit_and_accessible
from tests.leaderboard.cast import enter, give_log

HOSTILE = ("<script>alert(1)</script>", '<a href="/x">=1+1</a>')


@pytest.fixture
def run(transactional_db, suite, published, submitter):
    strong = enter(suite, "Strong", [(1, 0.5, 0, 1), 0.9, 0.8, 0.9, 0.8], harness="cli", harness_version="2")
    for version, name in enumerate(HOSTILE):
        hostile = enter(suite, name, [0.1 * version] * 5, harness="cli", harness_version=str(version), owner=submitter)
        give_log(hostile.runs.first(), cost_usd=1 + version, input_tokens=9, output_tokens=9, wall_seconds=9)
    enter(suite, "Held", [1, "error"], front_end_only=True)
    run = strong.runs.get(task__position=0)
    give_log(run)
    return run


@pytest.mark.parametrize("scripts", [True, False])
def test_sorting_and_filters_live_in_the_url(visit, scripts):
    page = visit("/boards/vista/", java_script_enabled=scripts)
    names = page.locator(".name > a")
    page.get_by_role("link", name="Cost", exact=True).click()
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Cost")
    page.get_by_label("Harness", exact=True).select_option("Codex")
    page.get_by_label("Search").fill("gpt-5.6")
    if not scripts:
        page.get_by_role("button", name="Apply").click()
    expect(names).to_have_text(["GPT-5.6-sol", "GPT-5.6-terra"])
    page.get_by_label("Search").fill("")
    page.get_by_label("Search").press("Enter")
    expect(names).to_have_text(["GPT-5.4-mini", "GPT-5.6-sol", "GPT-5.5", "GPT-5.6-terra"])

    page.get_by_role("link", name="Cost").click()
    expect(page).to_have_url(re.compile(r"\?harness=Codex&sort=-cost$"))
    page.reload()
    expect(names).to_have_text(["GPT-5.6-sol", "GPT-5.4-mini", "GPT-5.5", "GPT-5.6-terra"])
    expect(page.locator("td.rank")).to_have_text(["5", "19", "15", "17"])
    expect(page.get_by_label("Harness", exact=True)).to_have_value("Codex")
    page.go_back()
    expect(names.first).to_have_text("GPT-5.4-mini")


def test_two_ticked_rows_are_compared(visit):
    page = visit("/boards/vista/")
    page.get_by_label("Compare Grok 4.6").check()
    page.get_by_label("Compare GPT-5.6-sol CAMEL").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".sentence")).to_contain_text("cannot be told apart: they win 5 tasks each")

    page.get_by_label("Entrant A").select_option(label="Strong · cli 2")
    expect(page.locator(".sentence")).to_contain_text("Strong leads")
    page.get_by_label("Entrant B").select_option(index=1)
    expect(page.locator(".sentence")).to_contain_text(f"Strong is better than {HOSTILE[1]}")
    page.get_by_label("Task", exact=True).select_option("1_shop")
    expect(page.locator(".pane")).to_have_count(3)
    page.reload()
    page.locator(".pane").nth(1).locator(".mark").first.click()
    expect(page.locator(".anchor[open]")).to_contain_text("Pinned by its test id")


def test_four_clicks_lead_from_a_number_to_an_anchors_evidence(visit):
    page = visit("/boards/vista/")
    page.get_by_role("link", name="0.805").first.click()
    page.get_by_role("link", name="Shop").click()
    page.get_by_role("navigation", name="Pages").get_by_role("link", name="Archive").click()
    page.locator("summary", has_text="Back to the start").click()
    expect(page.get_by_alt_text("The window afterwards").last).to_be_visible()

    # The anchor is 9,800 px down. Both panes go there, and so does its link.
    expect(page).to_have_url(re.compile("page=02_Archive.*anchor=2"))
    for visitor in (page, visit(page.url + "#inspector")):
        for pane in (0, 1):
            visitor.locator(".stage").scroll_into_view_if_needed()
            expect(visitor.locator(".mark.selected").nth(pane)).to_be_in_viewport()


def test_the_overlay_zooms_pans_slides_filters_and_changes_rules(visit, run):
    page = visit(f"/runs/{run.pk}/?page=02_Archive#inspector")
    mockup, build = page.locator(".viewport").all()
    width = build.locator(".sheet").bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert build.locator(".sheet").bounding_box()["width"] == pytest.approx(1.5 * width, abs=2)
    frame = build.bounding_box()
    page.mouse.move(frame["x"] + 300, frame["y"] + 400)
    page.mouse.down()
    page.mouse.move(frame["x"] + 300, frame["y"] + 200, steps=3)
    page.mouse.up()
    expect(mockup).to_have_js_property("scrollTop", 200)

    page.get_by_role("link", name="Home").click()
    expect(page.locator(".anchors h2")).to_contain_text("Home")
    page.get_by_role("button", name="Slider").click()
    page.get_by_role("slider").fill("10")
    assert float(page.locator(".over").evaluate("s => s.style.getPropertyValue('--split')")[:-2]) < 150
    page.locator(".sheet:not(.over) .mark[data-anchor='2']").click()
    expect(page.locator(".anchor[open] .grade")).to_have_attribute("aria-label", "partial")

    page.get_by_role("radio", name="Strict").check()
    expect(page.locator(".anchor[open] summary .number")).to_contain_text("0.25")
    page.get_by_label("Kind of control").select_option("link")
    expect(page.locator(".anchor .label")).to_have_text(["Opens the archive"])
    page.reload()
    expect(page.get_by_role("button", name="Slider")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="1.5×")).to_be_visible()
    expect(page.get_by_role("radio", name="Strict")).to_be_checked()
    expect(page.locator(".anchor")).to_have_count(1)


def test_every_chart_draws_and_names_stay_text(visit):
    page = visit("/boards/vista/?origin=scored")
    expect(page.locator(".name > a")).to_contain_text(["Strong", *reversed(HOSTILE)])
    page.get_by_role("link", name="Charts").click()
    tabs = page.get_by_role("navigation", name="Charts").get_by_role("link")
    expect(tabs).to_have_count(9)
    for tab in tabs.all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "true")
        expect(page.locator("#plot")).to_contain_text(HOSTILE[0])
        expect(page.locator("#plot a")).to_have_count(0)
    page.get_by_label("Search").fill("strong")
    expect(page.locator(".as-table tbody tr")).to_have_count(1)
    expect(page.locator("#plot")).to_contain_text("Strong")


def every_page(run):
    views = ("", "charts/", "compare/", "tasks/")
    others = (f"/entrants/{run.submission.entrant_id}/", f"/runs/{run.pk}/?anchor=1", f"/tasks/{run.task_id}/")
    return ["/", "/scoring/", "/boards/frontalk/", *(f"/boards/vista/{view}" for view in views), *others]


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)], ids=["desktop", "dark phone"])
def test_every_page_fits_and_axe_finds_nothing_serious(visit, run, scheme, viewport):
    assert_fit_and_accessible(visit("/", color_scheme=scheme, viewport=viewport), every_page(run))


def test_a_phone_shows_rank_name_and_score_without_scrolling(visit):
    for board in ("vista", "frontalk"):
        page = visit(f"/boards/{board}/", viewport=PHONE)
        edges = page.locator("td.rank, .name, td.score").evaluate_all(
            "cs => cs.map(c => c.getBoundingClientRect().right)"
        )
        frame = page.locator(".table-frame").bounding_box()
        assert len(edges) >= 60
        assert max(edges) <= frame["x"] + frame["width"]
    expect(visit("/boards/vista/", viewport=PHONE).locator(".name").get_by_text("$2.38 a task")).to_be_visible()


@pytest.mark.full
def test_a_choice_made_before_the_scripts_arrive_takes_effect(visit):
    page, held = visit("/"), []
    page.route("**/htmx*.js", lambda route: held.append(route))
    page.goto("/boards/vista/", wait_until="commit")
    page.get_by_label("Harness", exact=True).select_option("Copilot")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.locator(".name > a")).to_have_text(["MAI-Code-1-Flash"])


@pytest.mark.full
def test_a_choice_made_while_an_earlier_one_is_being_answered_takes_effect(visit, run):
    page, held = visit(f"/runs/{run.pk}/"), []
    page.route(re.compile("rules=strict"), lambda route: held.append(route), times=1)
    page.get_by_role("radio", name="Strict").check()
    page.get_by_label("Kind of control").select_option("link")
    expect(page).to_have_url(re.compile("rules=strict.*kind=link"))
    expect(page.locator(".anchor .label")).to_have_text(["Opens the archive"])
