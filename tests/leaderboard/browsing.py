from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 844}
expect.set_options(timeout=20_000)


def assert_fit_and_accessible(page, paths):
    findings = []
    for path in paths:
        page.goto(path)
        if "charts" in path:
            page.wait_for_selector("#plot .point")
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], path
        findings += [
            (path, finding["id"], finding["nodes"][0]["html"], finding["nodes"][0]["failureSummary"])
            for finding in Axe().run(page).response["violations"]
            if finding["impact"] in ("serious", "critical")
        ]
    assert findings == []
