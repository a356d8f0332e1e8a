"""Redraws the demo's mockups and boxes from its faithful apps: `python -m anchorboard.demo.measure`."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from playwright.sync_api import Page as Tab

from anchorboard.demo.controls import DESIGNS, Control, Page
from anchorboard.demo.sources import APPS_DIR, TASKS_DIR
from benchmark.browser.chromium import find_chromium
from benchmark.sandbox.static import serve_static
from benchmark.vista.dataset import ANNOTATION_SUFFIX


@contextmanager
def open_browser() -> Iterator[Browser]:
    # Text as a design tool exports it: evenly spaced, with no coloured fringes.
    flags = ["--disable-lcd-text", "--font-render-hinting=none"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=flags) as browser,
    ):
        yield browser


@contextmanager
def open_app(browser: Browser, task: str, *, signed_in: bool = True) -> Iterator[Tab]:
    """A tab on the task's faithful app."""
    with (
        serve_static(APPS_DIR / task) as app,
        browser.new_context(base_url=app.url, viewport={"width": DESIGNS[task].width, "height": 900}) as context,
    ):
        if signed_in:
            context.add_init_script("localStorage.setItem('token', 'demo-session')")
        yield context.new_page()


def measure_box(tab: Tab, control: Control) -> dict[str, int]:
    box = tab.locator(control.selector).bounding_box()
    if box is None:
        raise ValueError(f"{control.selector} is not visible on {tab.url}")
    return {"x": round(box["x"]), "y": round(box["y"]), "w": round(box["width"]), "h": round(box["height"])}


def _annotation(number: int, control: Control, box: dict[str, int]) -> dict[str, Any]:
    return {
        "id": number,
        "type": control.type,
        "subtype": control.subtype,
        "interactable": True,
        "navigateTo": {"name": control.target} if control.target else None,
        "note": "",
        "node": {"name": control.type.title(), "type": "FRAME", **box},
        "bbox_png": box,
        "reasoning": control.reasoning,
    }


def _write_json(file: Path, content: object) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _write_page(tab: Tab, page: Page, folder: Path) -> list[dict[str, Any]]:
    """Writes the page's mockup and annotations, and returns its entries for the anchors file."""
    tab.goto(page.path)
    annotations = [_annotation(n, control, measure_box(tab, control)) for n, control in enumerate(page.controls, 1)]
    mockup = Image.open(io.BytesIO(tab.screenshot(full_page=True)))
    (folder / "pages").mkdir(exist_ok=True)
    mockup.save(folder / "pages" / f"{page.name}.png", optimize=True)
    _write_json(
        folder / "interaction" / f"{page.name}{ANNOTATION_SUFFIX}",
        {
            "page_name": page.name,
            "source_png": f"{page.name}.png",
            "figma_meta": {"origin_x": 0, "origin_y": 0, "figma_w": mockup.width, "figma_h": mockup.height},
            "total": len(annotations),
            "annotations": annotations,
        },
    )
    return [
        {
            "ann_id": annotation["id"],
            "testid": tab.locator(control.selector).get_attribute("data-testid"),
            "reasoning": control.reasoning,
            "bbox_png": annotation["bbox_png"],
        }
        for control, annotation in zip(page.controls, annotations, strict=True)
        if control.pinned
    ]


def main() -> None:
    with open_browser() as browser:
        for task, design in DESIGNS.items():
            folder = TASKS_DIR / task
            with open_app(browser, task) as tab:
                pins = {page.name: _write_page(tab, page, folder) for page in design.pages}
            _write_json(folder / f"{task}_anchors.json", {"task": task, "anchors": pins})


if __name__ == "__main__":
    main()
