"""The demo's entrants. Each one's apps are the faithful apps with the faults declared here."""

from dataclasses import dataclass, field
from typing import Literal

from anchorboard.demo.sources import OBSERVATORY, TRAIL_GUIDE, Edit


@dataclass(frozen=True)
class Fault:
    description: str
    edits: tuple[Edit, ...] = ()
    # A file that is never written.
    missing: str = ""


@dataclass(frozen=True)
class Entrant:
    name: str
    summary: str
    log_format: Literal["claude-code", "cursor"]
    # Its made-up time and tokens, as a multiple of the faithful entrant's.
    effort: float
    faults: dict[str, tuple[Fault, ...]] = field(default_factory=dict)


def _fault(description: str, path: str, old: str, new: str, remark: str = "") -> Fault:
    return Fault(description, (Edit(path, old, new, remark),))


_VIEWS = "dist/views.js"

_BROWSE_GOES_ASTRAY = _fault(
    "**Browse all** leads to the report form, not to the trails.",
    "index.html",
    'id="browse" href="/trails.html"',
    'id="browse" href="/report.html"',
)
_LEGEND_DISPLACED = _fault(
    "**Legend** sits at the foot of the map, not at its top.",
    "styles.css",
    "#legend { top: 24px; left: 24px;",
    "#legend { bottom: 24px; left: 24px;",
    remark="Map keys usually go in a bottom corner, so I'll move the legend there.",
)
_ALERTS_DEAD = _fault("**Alerts** opens nothing.", _VIEWS, ' popovertarget="warnings"', "")

_SLOPPY_TRAIL_GUIDE = (
    _BROWSE_GOES_ASTRAY,
    _LEGEND_DISPLACED,
    _fault("**Packing list** opens nothing.", "index.html", ' popovertarget="packing-list"', ""),
    _fault(
        "**Attach a photo** opens no file chooser.",
        "site.js",
        '  one("#photo").addEventListener("click", () => one("#photo-file").click());\n',
        "",
    ),
    _fault("The notes field is read-only.", "report.html", '<textarea id="notes"', '<textarea readonly id="notes"'),
    _fault("The trail filter is read-only.", "trails.html", '<input id="filter"', '<input readonly id="filter"'),
    _fault("The **Deep mud** chip does not respond.", "report.html", 'id="mud" aria-pressed="false"', 'id="mud"'),
    _fault("The search box lacks its test id.", "index.html", ' data-testid="search"', ""),
)
_SLOPPY_OBSERVATORY = (
    _ALERTS_DEAD,
    _fault(
        "**Record an observation** leads to the sign-in page.",
        _VIEWS,
        'id="record" href="/logbook"',
        'id="record" href="/signin"',
    ),
    _fault("**Catalogue** links to nowhere.", _VIEWS, 'href="https://catalogue.invalid/"', 'href="#"'),
    _fault("The object field is read-only.", _VIEWS, '<input id="object"', '<input readonly id="object"'),
    _fault("The notes field is read-only.", _VIEWS, '<textarea id="notes"', '<textarea readonly id="notes"'),
    _fault(
        "The equipment switches sit under the queue, not above it.",
        "dist/app.css",
        "grid-template-rows: 156px 440px; gap: 20px; }",
        "grid-template-rows: 440px 156px; gap: 20px; }\n.controls { order: 1; }",
        remark="The queue matters more than the equipment, so I'll put it first.",
    ),
    _fault("**Show** does not reveal the password.", _VIEWS, 'id="reveal" aria-pressed="false"', 'id="reveal"'),
    _fault("The email field lacks its test id.", _VIEWS, ' data-testid="email"', ""),
)

_BROKEN_TRAIL_GUIDE = (
    Fault("The report page was never written.", missing="report.html"),
    Fault(
        "The pages load a script that does not exist, so no chip or bookmark responds.",
        tuple(Edit(page, 'src="/site.js"', 'src="/main.js"') for page in ("index.html", "trails.html")),
    ),
    Fault(
        "Most links lead nowhere.",
        (
            Edit("index.html", '<a href="/report.html">', '<a href="#">'),
            Edit("index.html", 'id="browse" href="/trails.html"', 'id="browse" href="#"'),
            Edit("index.html", 'href="https://forecast.invalid/"', 'href="#"'),
            Edit("trails.html", 'id="tell" href="/report.html"', 'id="tell" href="#"'),
            Edit("trails.html", 'href="https://directions.invalid/"', 'href="#"'),
        ),
    ),
    Fault(
        "**Packing list** and **Legend** open nothing.",
        (Edit("index.html", ' popovertarget="packing-list"', ""), Edit("trails.html", ' popovertarget="key"', "")),
    ),
)
_BROKEN_OBSERVATORY = (
    _fault(
        "The script looks for `#root`, which the page lacks, and throws at start: every page is empty.",
        "dist/app.js",
        'document.getElementById("app")',
        'document.getElementById("root")',
        remark="One last tidy-up: `root` is the usual name for the mount point. That is too small to check again.",
    ),
)

ENTRANTS = {
    "faithful": Entrant("Demo: faithful", "Builds both designs exactly.", "claude-code", 1.0),
    "sloppy": Entrant(
        "Demo: sloppy",
        "Looks right, but has wrong links, dead buttons, read-only fields and displaced controls.",
        "cursor",
        0.6,
        {TRAIL_GUIDE: _SLOPPY_TRAIL_GUIDE, OBSERVATORY: _SLOPPY_OBSERVATORY},
    ),
    "broken": Entrant(
        "Demo: broken",
        "One app never renders; the other is mostly dead and lacks a page.",
        "cursor",
        0.4,
        {TRAIL_GUIDE: _BROKEN_TRAIL_GUIDE, OBSERVATORY: _BROKEN_OBSERVATORY},
    ),
    "sample": Entrant(
        "Demo: sample upload",
        "Nearly faithful, with three faults to find.",
        "claude-code",
        0.8,
        {TRAIL_GUIDE: (_BROWSE_GOES_ASTRAY, _LEGEND_DISPLACED), OBSERVATORY: (_ALERTS_DEAD,)},
    ),
}
