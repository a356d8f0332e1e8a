"""The controls that the demo's tasks annotate, each named by its selector in the faithful app."""

from dataclasses import dataclass

from anchorboard.demo.sources import OBSERVATORY, TRAIL_GUIDE


@dataclass(frozen=True)
class Control:
    selector: str
    type: str
    reasoning: str
    subtype: str | None = None
    target: str | None = None
    # Whether the anchors file gives it the test id that its element carries.
    pinned: bool = False


@dataclass(frozen=True)
class Page:
    name: str
    path: str
    controls: tuple[Control, ...]


@dataclass(frozen=True)
class Design:
    width: int
    pages: tuple[Page, ...]


_HOME = (
    Control("nav [href='/trails.html']", "navigate", "Trails tab in the header.", target="02_Trails"),
    Control("nav [href='/report.html']", "navigate", "Report tab in the header.", target="03_Report"),
    Control(".forecast", "click", "Forecast opens an outside weather service.", "click_external"),
    Control(".finder input", "input", "Search box in the hero.", pinned=True),
    Control("#packing", "click", "Packing list appears over the page.", "click_popout"),
    Control("#browse", "navigate", "Browse all leads to the full listing.", target="02_Trails", pinned=True),
    Control("#save-lake", "toggle", "Ribbon that keeps the first card for later."),
    Control("#find", "click", "Submits whatever was typed in the hero.", "click_unknown_nav"),
)
_TRAILS = (
    Control(".brand", "navigate", "The logo returns to the start.", target="01_Home", pinned=True),
    Control("#filter", "input", "Filter narrows the routes by name."),
    Control("#loops", "toggle", "Chip that keeps only circular routes."),
    Control("#dogs", "toggle", "Dogs welcome chip."),
    Control("#tell", "navigate", "Tell us about conditions, under the routes.", target="03_Report", pinned=True),
    Control("#legend", "click", "Legend explains the lines on the map.", "click_popout", pinned=True),
    Control("#directions", "click", "Directions to the trailhead, on an outside site.", "click_external"),
    Control("#zoom", "click", "Magnifies the map."),
)
_REPORT = (
    Control("#back", "navigate", "Back to the map.", target="02_Trails", pinned=True),
    Control("#where", "input", "Which route was walked.", pinned=True),
    Control("#email", "input", "Optional address for a reply."),
    Control("#mud", "toggle", "Deep mud chip."),
    Control("#notes", "input", "Further remarks, at any length."),
    Control("#photo", "click", "Attach a photo from the device.", "click_upload_file", pinned=True),
    Control("#urgent", "toggle", "Switch that marks a hazard as pressing."),
)
_SIGN_IN = (
    Control("#email", "input", "Email of the account.", pinned=True),
    Control("#password", "input", "Password of the account.", pinned=True),
    Control("#reveal", "toggle", "Show or hide what was typed."),
    Control("#remember", "toggle", "Checkbox for staying signed in."),
    Control("#help", "click", "Need help? opens a hint.", "click_popout"),
    Control("#visit", "click", "Public open evenings, on an outside site.", "click_external"),
    Control("#enter", "click", "Submits the credentials.", "click_unknown_nav"),
)
_TONIGHT = (
    Control("#to-logbook", "navigate", "Logbook in the side bar.", target="03_Logbook"),
    Control("#search", "input", "Search the queue.", pinned=True),
    Control("#alerts", "click", "Alerts opens the weather warnings.", "click_popout"),
    Control("#figures", "toggle", "Constellations chip above the chart."),
    Control("#shutter", "toggle", "Switch that opens and closes the dome.", pinned=True),
    Control("#record", "navigate", "Record an observation.", target="03_Logbook", pinned=True),
    Control("#leave", "navigate", "Sign out, at the foot of the side bar.", target="01_Sign-in"),
)
_LOGBOOK = (
    Control("#to-tonight", "navigate", "Tonight in the side bar.", target="02_Tonight"),
    Control("#catalogue", "click", "Catalogue of objects, on an outside site.", "click_external"),
    Control("#summary", "click", "Summary of the season so far.", "click_popout"),
    Control("#object", "input", "Which object was observed.", pinned=True),
    Control("#notes", "input", "Free text about the night."),
    Control("#star-galaxy", "toggle", "Star that marks the first plate."),
    Control("#share", "toggle", "Switch that makes the observation public."),
    Control("#save", "click", "Stores the finished form."),
)

DESIGNS = {
    TRAIL_GUIDE: Design(
        1440,
        (
            Page("01_Home", "/", _HOME),
            Page("02_Trails", "/trails.html", _TRAILS),
            Page("03_Report", "/report.html", _REPORT),
        ),
    ),
    OBSERVATORY: Design(
        1280,
        (
            Page("01_Sign-in", "/signin", _SIGN_IN),
            Page("02_Tonight", "/", _TONIGHT),
            Page("03_Logbook", "/logbook", _LOGBOOK),
        ),
    ),
}
