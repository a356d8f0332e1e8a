import re
from itertools import combinations

import pytest
from msgspec.structs import astuple
from playwright.sync_api import expect

from anchorboard.demo.controls import DESIGNS
from anchorboard.demo.measure import measure_box, open_app, open_browser
from anchorboard.demo.sources import OBSERVATORY, TASKS_DIR
from benchmark.vista import dataset


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.mark.parametrize("font", ["", "Liberation Sans, Arial", "DejaVu Sans, Verdana"])
@pytest.mark.parametrize("task", DESIGNS)
def test_controls_sit_on_their_boxes_whatever_the_font(browser, task, font):
    with open_app(browser, task) as tab:
        for page, mockup in zip(DESIGNS[task].pages, dataset.read_task(TASKS_DIR / task).pages, strict=True):
            tab.goto(page.path)
            if font:
                tab.add_style_tag(content=f"* {{ font-family: {font} !important; }}")
            for control, anchor in zip(page.controls, mockup.anchors, strict=True):
                box = tuple(measure_box(tab, control).values())
                assert box == pytest.approx(astuple(anchor.box), abs=2), (page.name, control.selector)


@pytest.mark.parametrize("task", DESIGNS)
def test_pages_differ_in_wording_and_load_only_their_own_files(browser, task):
    signatures, requests = [], []
    with open_app(browser, task) as tab:
        tab.on("request", lambda request: requests.append(request.url))
        for page in DESIGNS[task].pages:
            tab.goto(page.path)
            signatures.append(set(re.findall("[a-z]{2,}", tab.inner_text("body").lower())))
    assert all(len(one & other) / len(one | other) < 0.5 for one, other in combinations(signatures, 2))
    assert all(url.startswith("http://127.0.0.1:") for url in requests)


def test_the_observatory_admits_only_the_seeded_account(browser):
    with open_app(browser, OBSERVATORY, signed_in=False) as tab:
        tab.goto("/logbook")
        expect(tab).to_have_url("/signin")
        tab.fill("#email", "admin@test.com")
        tab.fill("#password", "wrong")
        tab.click("#enter")
        expect(tab.get_by_role("alert")).to_contain_text("do not match")
        tab.fill("#password", "Admin1234!")
        tab.click("#enter")
        expect(tab.locator("h1")).to_have_text("Tonight")
        tab.goto("/logbook")
        expect(tab.locator("h1")).to_have_text("Logbook")
        tab.click("#leave")
        tab.go_back()
        expect(tab.locator("h1")).to_have_text("Sign in")
