"""Uses one element in one way on a loaded page, and writes down what happened."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from benchmark.browser.tab import LOAD_HORIZON_MS, DocumentReplaced, Tab
from benchmark.vista.observing.login import ACCOUNT
from benchmark.vista.record import Effects, Element, Observation, Probe, Reading, Typing, View

# Page time given to the timers that an action starts: long enough for a debounce, too short for a notice to fade.
ACTION_HORIZON_MS = 900
# A visitor also sits through a pretended delay.
PATIENT_HORIZON_MS = 3500
PROBLEMS = {
    "gone": "It was no longer on the page when its turn came.",
    "covered": "Something else covers it.",
    "out of view": "It cannot be scrolled into view.",
}
# Letters and digits both, so that a field which keeps only one kind still takes something.
ANY_TEXT = "Ab12"
TEXTS = {"email": "a@b.co", "url": "http://a.co", "tel": "5551"}
# Typed segment by segment, with Tab where a segment does not move on by itself.
SEGMENTS = {
    "date": ["01152031"],
    "time": ["1137A"],
    "month": ["Mar", "2031"],
    "week": ["032031"],
    "datetime-local": ["01152031", "1137A"],
}
# The second key is for a field that is already at its end.
ARROWS = {"select": ("ArrowDown", "ArrowUp"), "range": ("ArrowUp", "ArrowDown"), "number": ("ArrowUp", "ArrowDown")}
CLICKED = {"checkbox", "radio", "file", "color", "submit", "button", "image", "reset", ""}


@dataclass
class Attempt:
    observation: Observation
    # Nothing changed, so the next probe needs no reload.
    left_clean: bool = False
    # The spot that was used, if the action left timers that have yet to run.
    unfinished_at: list[float] | None = None


async def attempt(tab: Tab, element: Element, probe: Probe, own_hosts: list[str], hold_writes: bool) -> Attempt:
    locator = msgspec.to_builtins(element.locator)
    if probe.action == "submit":
        await tab.call("fillFormOf", locator, ACCOUNT | {"newEmail": f"visitor{secrets.token_hex(4)}@example.com"})
    options = {"action": probe.action, "method": probe.method, "holdWrites": hold_writes, "ownHosts": own_hosts}
    aim = await tab.call("aim", locator, options | {"seeksPopout": probe.action == "open"})
    if "problem" in aim:
        return Attempt(Observation(probe, PROBLEMS[aim["problem"]]))
    observation = Observation(probe, before=msgspec.convert(aim["reading"], Reading))
    tab.begin_action()
    # A person agrees to a confirmation. VISTA's own probe declines.
    tab.accepts_dialogs = probe.method == "person"
    with suppress(DocumentReplaced):
        await _act(tab, observation, aim)
    await tab.settle(ACTION_HORIZON_MS)
    outcome = await tab.call("outcome", locator, aim["spot"], PATIENT_HORIZON_MS)
    observation.after = msgspec.convert(outcome["reading"], Reading)
    observation.effects = effects = _effects(tab, aim, outcome)
    if tab.happenings.documents:
        effects.changed = observation.after != observation.before
    if observation.typing and probe.method == "person" and outcome["value"] is not None:
        observation.typing.value = outcome["value"]
    observation.stands_for_script = (
        probe.action in ("click", "open")
        and aim["is_centre"]
        and not (outcome["reacted_early"] or tab.happenings.asked_to_confirm)
    )
    left_clean = outcome["is_clean"] and effects == Effects() and not outcome["has_timers"]
    return Attempt(observation, left_clean, aim["spot"] if outcome["has_timers"] else None)


async def wait_as_a_visitor(tab: Tab, observation: Observation, spot: list[float]) -> None:
    """Adds what the action's slower timers bring: another page, or something new on this one."""
    effects = observation.effects
    if not observation.after or observation.probe.method != "person" or effects.navigated:
        return
    await tab.settle(PATIENT_HORIZON_MS)
    outcome = await tab.call("outcome", None, spot, 0)
    view, late = msgspec.convert(outcome["reading"]["view"], View), msgspec.convert(outcome["effects"], Effects)
    observation.later = view if view.url != observation.after.view.url else None
    effects.changed |= late.changed
    effects.left_to = effects.left_to or late.left_to
    if not effects.shown:
        effects.shown, effects.shown_text = late.shown, late.shown_text


async def undo(tab: Tab) -> bool:
    """Whether the page could be brought back, without a reload, to exactly what it was before any probe."""
    if tab.happenings.documents or not await tab.call("undo"):
        return False
    await tab.settle(LOAD_HORIZON_MS)
    return bool(await tab.call("isPristine"))


async def _act(tab: Tab, observation: Observation, aim: dict[str, Any]) -> None:
    probe = observation.probe
    if probe.method == "script" and probe.action == "type":
        observation.typing = msgspec.convert(await tab.call("typeByScript"), Typing)
    elif probe.method == "script":
        await tab.call("clickByScript")
    elif probe.action == "type":
        observation.typing = Typing(aim["field_type"], typed="", value=aim["value"], value_before=aim["value"])
        await _type(tab, observation.typing, aim["spot"])
    else:
        await tab.click(*aim["spot"])


async def _type(tab: Tab, typing: Typing, spot: tuple[float, float]) -> None:
    keyboard = tab.page.keyboard
    if typing.field_type in CLICKED:
        await tab.click(*spot)
    elif typing.field_type in ARROWS:
        # A click would open a select's list, which headless Chromium draws outside the page.
        await tab.call("focusField")
        for key in ARROWS[typing.field_type]:
            await keyboard.press(key)
            typing.typed = key
            if await tab.call("fieldValue") != typing.value_before:
                break
    elif typing.field_type in SEGMENTS:
        await tab.call("focusField")
        typing.typed = " ".join(SEGMENTS[typing.field_type])
        for segment in SEGMENTS[typing.field_type]:
            await keyboard.type(segment)
            await keyboard.press("Tab")
    else:
        await tab.click(*spot)
        if typing.value_before:
            await keyboard.press("ControlOrMeta+a")
        typing.typed = TEXTS.get(typing.field_type, ANY_TEXT)
        await keyboard.type(typing.typed)


def _effects(tab: Tab, aim: dict[str, Any], outcome: dict[str, Any]) -> Effects:
    effects = msgspec.convert(outcome["effects"], Effects)
    happened = tab.happenings
    effects.navigated |= happened.documents > 0
    effects.submitted |= happened.documents > 0 and aim["submits"]
    effects.download |= happened.download
    effects.new_tab, effects.file_chooser, effects.dialog = happened.new_tab, happened.file_chooser, happened.dialog
    return effects
