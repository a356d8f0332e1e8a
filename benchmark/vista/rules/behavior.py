"""VISTA's B: what an element must do when a script uses it."""

from benchmark.vista.record import Element, Observation, Probe, Reading, View
from benchmark.vista.task import Anchor
from benchmark.vista.words import is_absolute, local_address, similarity

SAME_PAGE = 0.90
HOME_PAGE = 0.85
HTML_CHANGE = 50

Judgement = tuple[float, str]


def probe_for(anchor: Anchor, element: int) -> Probe | None:
    """None where the verdict needs no action."""
    if anchor.type == "input":
        return Probe(element, "type", "script")
    if anchor.subtype == "click_external" or anchor.type not in ("navigate", "toggle", "click"):
        return None
    return Probe(element, "click", "script")


def judge_unused(anchor: Anchor, element: Element) -> Judgement:
    if anchor.subtype != "click_external":
        return 0.0, f"VISTA has no test for a control of type “{anchor.type}”."
    if is_absolute(element.href):
        return 1.0, f"It links to {element.href}."
    return 0.0, "It does not link to another site."


def judge(anchor: Anchor, observation: Observation, home: View | None) -> Judgement:
    before, after = observation.before, observation.after
    if not (before and after):
        return 0.0, observation.problem
    if anchor.type == "input":
        return _field(observation)
    if anchor.type == "navigate":
        return _link(before, after, observation.effects.left_to, home)
    if anchor.type == "toggle":
        flipped = before.switch_state != after.switch_state
        return (
            (1.0, "A click changes its state.") if flipped else (0.0, "A click changes no class, tick or ARIA state.")
        )
    if anchor.subtype == "click_popout":
        opened = after.popups > before.popups
        return (
            (1.0, "A click opens a dialog.") if opened else (0.0, "A click opens nothing that ARIA marks as a popout.")
        )
    if after.view.url != before.view.url or observation.effects.left_to:
        return 1.0, f"A click leads to {observation.effects.left_to or local_address(after.view.url)}."
    if abs(after.html_length - before.html_length) > HTML_CHANGE:
        return 0.7, "A click changes the page."
    return 0.5, "A click has no effect that VISTA measures, which it pays half for."


def _field(observation: Observation) -> Judgement:
    typing = observation.typing
    if not (typing and typing.field_type):
        return 0.0, "There is no field at that spot."
    if typing.value == typing.typed:
        return 1.0, "It holds a text that a script puts in it."
    return 0.5, f"It is a {typing.field_type} field that does not hold any text, which VISTA pays half for."


def _link(before: Reading, after: Reading, left_to: str, home: View | None) -> Judgement:
    if left_to.startswith("http"):
        return 1.0, f"It leads to another site, {left_to}."
    if similarity(before.view.words, after.view.words) > SAME_PAGE:
        return 0.0, "A click leaves the page's words much as they were."
    address = local_address(after.view.url)
    if home and similarity(after.view.words, home.words) >= HOME_PAGE:
        return (1.0, "It leads home.") if address == "/" else (0.0, f"It ends at {address}, which reads like home.")
    return 1.0, f"It leads to another page, {address}."
