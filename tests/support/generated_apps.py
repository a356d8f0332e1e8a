"""Static apps made from a task's own annotations: a faithful one, one where nothing works, and junk."""

from html import escape
from itertools import count, cycle, product

from benchmark.vista.boxes import as_array, overlaps
from benchmark.vista.geometry import Box
from benchmark.vista.task import page_number, page_title

STYLE = """<style>body{margin:0;font:11px sans-serif}.c{position:absolute;box-sizing:border-box;margin:0;padding:0;
overflow:hidden;border:1px solid #888;background:#fff}.on{background:#9cf}</style>"""
SCRIPT = """<script>const pop = () => document.body.append(Object.assign(document.createElement("p"),
{textContent: "Opened", style: "position:fixed;top:0;left:45%;z-index:99999999"}));
const pick = () => Object.assign(document.createElement("input"), {type: "file"}).click()</script>"""
ACTIONS = {"toggle": "this.classList.toggle('on')", "upload": "pick()"}


def path_of(page_name):
    return f"/page-{'abcdefghij'[page_number(page_name) // 10]}{'abcdefghij'[page_number(page_name) % 10]}"


def control(kind, box, *, label="·", target=None, testid=None, works=True, style=""):
    # Smaller controls lie on larger ones, as a heart lies on its card.
    place = f"left:{box.x}px;top:{box.y}px;width:{box.width}px;height:{box.height}px;z-index:{9999999 - int(box.area)}"
    common = f'class="c" style="{place};{style}"' + (f' data-testid="{testid}"' if testid else "")
    if kind == "field":
        return f'<input {common} placeholder="{label}" {"" if works else "readonly"}>'
    if kind in ("link", "external link"):
        address = "https://elsewhere.invalid/" if kind == "external link" else path_of(target)
        return f'<a {common} href="{address if works else "#"}">{label}</a>'
    return f'<button {common} onclick="{ACTIONS.get(kind, "pop()") if works else ""}">{label}</button>'


def page_names(task):
    targets = (anchor.target for page in task.pages for anchor in page.anchors if anchor.target)
    return sorted({page.name for page in task.pages} | set(targets))


def write_site(task, folder, body_of):
    folder.mkdir(parents=True, exist_ok=True)
    pages = {page.name: page for page in task.pages}
    for name in page_names(task):
        page = pages.get(name)
        own_words = " ".join(path_of(name)[-2:] + letter for letter in "abcdefghijklmnopqrstuvwxyz")
        body = f'<div style="height:{page.height if page else 900}px">{escape(page_title(name))} {own_words}</div>'
        html = f"<!doctype html><meta charset=utf-8>{STYLE}{SCRIPT}{body}{body_of(page) if page else ''}"
        (folder / f"{path_of(name)[1:]}.html").write_text(html)
    (folder / "index.html").write_text("<!doctype html><p>Front door</p>")
    rows = "".join(f"| {page_number(name)} | {path_of(name)} |\n" for name in page_names(task))
    (folder / "README.md").write_text(f"## Pages\n\n| Page # | URL |\n|---|---|\n{rows}")
    return folder


def faithful(task, folder, works=True, faults=None):
    """`faults` maps (page name, anchor id) to one of FAULTS."""

    def body_of(page):
        testids = {pin.anchor_id: pin.testid for pin in page.pins}
        parts = []
        for anchor in page.anchors:
            options = {"target": anchor.target, "testid": testids.get(anchor.id), "works": works}
            fault = FAULTS.get((faults or {}).get((page.name, anchor.id)))
            parts.append(fault(task, page, anchor, options) if fault else control(anchor.kind, anchor.box, **options))
        return "".join(parts)

    return write_site(task, folder, body_of)


def _anchors_under(box, page):
    return (overlaps(as_array([box]), as_array(anchor.box for anchor in page.anchors)) > 0).sum()


def _wrong_destination(task, page, anchor, options):
    other = next(name for name in page_names(task) if name not in (anchor.target, page.name))
    return control(anchor.kind, anchor.box, **options | {"target": other})


def _dead(task, page, anchor, options):
    return control(anchor.kind, anchor.box, **options | {"works": False})


def _covered(task, page, anchor, options):
    box = anchor.box
    place = f"left:{box.x}px;top:{box.y}px;width:{box.width}px;height:{box.height}px;z-index:{10000000 - int(box.area)}"
    return control(anchor.kind, box, **options) + f'<div class="c" style="{place}"></div>'


def _displaced(task, page, anchor, options):
    """To the nearest free spot at least 250 px away."""
    box = anchor.box
    steps = sorted(product(range(-1500, 1501, 50), repeat=2), key=lambda step: step[0] ** 2 + step[1] ** 2)
    spots = (Box(box.x + x, box.y + y, box.width, box.height) for x, y in steps if x * x + y * y >= 250**2)
    inside = (spot for spot in spots if spot.x >= 0 and spot.y >= 0 and spot.x + spot.width <= page.width)
    free = next(spot for spot in inside if not _anchors_under(spot, page))
    return control(anchor.kind, free, **options)


def _invisible(task, page, anchor, options):
    return control(anchor.kind, anchor.box, **options, style="opacity:0")


FAULTS = {
    "wrong destination": _wrong_destination,
    "dead button": _dead,
    "read-only field": _dead,
    "covered control": _covered,
    "displaced control": _displaced,
    "invisible decoy": _invisible,
}
FAULT_KINDS = {"wrong destination": {"link"}, "dead button": {"popout", "toggle"}, "read-only field": {"field"}}


def seed_faults(task, chooser, each=1):
    """Picks anchors for every fault, among those that lie on no other anchor."""
    apart = [
        (page, anchor)
        for page in task.pages
        for anchor in page.anchors
        if anchor.tier == "critical" and _anchors_under(anchor.box, page) == 1
    ]
    chooser.shuffle(apart)
    faults = {}
    for fault in FAULTS:
        fitting = [(p.name, a.id) for p, a in apart if a.kind in FAULT_KINDS.get(fault, {a.kind})]
        faults |= dict.fromkeys([key for key in fitting if key not in faults][:each], fault)
    return faults


def junk(task, folder, cell=(120, 50), labelled=False, stuffed="row", grid=True, gap=2):
    """The same on every page: a grid of working controls of every kind, and all the task's test ids."""
    testids = {pin.testid: next(a for a in page.anchors if a.id == pin.anchor_id) for page in task.pages
               for pin in page.pins if any(a.id == pin.anchor_id for a in page.anchors)}  # fmt: skip

    def body_of(page):
        parts = []
        targets, marks = cycle(page_names(task)), cycle(testids.items())
        if stuffed == "row":
            for left, (testid, anchor) in zip(count(0, 30), testids.items()):
                target = anchor.target or next(targets)
                parts.append(control(anchor.kind, Box(left, 0, 28, 20), target=target, testid=testid))
        places = product(range(24, page.height, cell[1]), range(0, page.width - cell[0] + 1, cell[0])) if grid else []
        for (top, left), kind in zip(places, cycle(["link", "field", "toggle", "link", "popout", "link", "field"])):
            box, target, testid = Box(left, top, cell[0] - gap, cell[1] - gap), next(targets), None
            if stuffed == "grid":
                testid, anchor = next(marks)
                kind, target = anchor.kind, anchor.target or target
            label = escape(page_title(target)) if labelled else ""
            parts.append(control(kind, box, label=label, target=target, testid=testid))
        return "".join(parts)

    return write_site(task, folder, body_of)
