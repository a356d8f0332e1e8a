"""Strict B: what a visitor must get from an element, with a real mouse and keyboard."""

from benchmark.vista.record import Effects, Element, Observation, Probe
from benchmark.vista.rules.behavior import Judgement
from benchmark.vista.strict.destination import Atlas
from benchmark.vista.task import Anchor, page_title
from benchmark.vista.words import local_address, share

NO_EFFECT: Judgement = (0.0, "A click has no effect.")
# A popout at an address of its own still leaves this share of the page's words behind it.
STILL_BEHIND = 0.9


def probe_for(anchor: Anchor, index: int, element: Element) -> Probe:
    if anchor.type == "input":
        return Probe(index, "type", "person")
    if anchor.type == "navigate" and element.submits_empty_form:
        return Probe(index, "submit", "person")
    return Probe(index, "open" if anchor.subtype == "click_popout" else "click", "person")


def judge(anchor: Anchor, element: Element, observation: Observation, atlas: Atlas) -> Judgement:
    if observation.problem:
        return 0.0, observation.problem
    if anchor.type == "input":
        return _field(observation)
    if anchor.type == "navigate" and anchor.target:
        return _link(anchor.target, element, observation, atlas)
    effects = observation.effects
    if anchor.type == "toggle":
        return _toggle(observation)
    if anchor.subtype == "click_popout":
        return _popout(observation)
    if anchor.subtype == "click_upload_file":
        return (
            (1.0, "It opens a file chooser.") if effects.file_chooser else _instead(observation, "open a file chooser")
        )
    if anchor.subtype == "click_external":
        address = _departure(observation)
        leaves = address.startswith(("http", "mailto:", "tel:")) and atlas.is_outside(address)
        return (1.0, f"It leads out to {address}.") if leaves else _instead(observation, "lead to another site")
    return (1.0, f"A click {effect}.") if (effect := _effect(observation)) else NO_EFFECT


def _departure(observation: Observation) -> str:
    """Where the visitor ends up: in this tab, in a new one, or on another site."""
    view = observation.later or (observation.after.view if observation.after else None)
    return observation.effects.left_to or observation.effects.new_tab or (view.url if view else "")


def _moved(observation: Observation) -> bool:
    before = observation.before.view.url if observation.before else ""
    return _departure(observation).rstrip("#?") != before.rstrip("#?")


def _effect(observation: Observation) -> str:
    """What a visitor notices, to follow "A click"; empty if nothing."""
    effects = observation.effects
    address = effects.left_to or effects.new_tab or local_address(_departure(observation))
    noticed = {
        f"leads to {address}": _moved(observation) and (effects.navigated or _departure(observation)[-1:] != "#"),
        "opens a file chooser": effects.file_chooser,
        "starts a download": effects.download,
        f"shows the message “{effects.dialog}”": effects.dialog is not None,
        "opens its list of choices": effects.picker,
        "shows the form's validation": effects.invalid,
        f"shows “{effects.shown_text}”": bool(effects.shown_text),
        "changes what the page shows": effects.changed,
    }
    return next((effect for effect, happened in noticed.items() if happened), "")


def _instead(observation: Observation, wanted: str) -> Judgement:
    effect = _effect(observation)
    return (0.0, f"A click {effect}; it should {wanted}.") if effect else NO_EFFECT


def _field(observation: Observation) -> Judgement:
    typing, effects = observation.typing, observation.effects
    if effects.file_chooser or effects.picker:
        return 1.0, f"A click {_effect(observation)}."
    if not (typing and typing.field_type):
        return 0.0, "There is no field in it to type into."
    if typing.value and typing.value != typing.value_before:
        return 1.0, "It takes a value from the keyboard." if typing.typed else "A click sets it."
    return 0.0, "It does not take what is typed." if typing.typed else "A click does not set it."


def _link(target: str, element: Element, observation: Observation, atlas: Atlas) -> Judgement:
    effects, wanted = observation.effects, page_title(target)
    elsewhere = effects.left_to or effects.new_tab
    view = observation.later or (observation.after.view if observation.after else None)
    if not (view and (elsewhere or effects.navigated or effects.changed or observation.later)):
        return _instead(observation, f"lead to {wanted}")
    reached = atlas.pages_like(elsewhere) if elsewhere else atlas.pages_showing(view)
    if target in reached:
        return 1.0, f"It leads to {wanted}."
    if effects.navigated and target in atlas.for_strangers and target in atlas.pages_like(element.link):
        return 1.0, f"It leads to {wanted}, which sends a signed-in visitor on."
    if not (_moved(observation) or effects.navigated):
        return _instead(observation, f"lead to {wanted}")
    place = page_title(min(reached)) if reached else elsewhere or local_address(view.url)
    if place == wanted:
        place, wanted = (name.replace("_", " ") for name in (min(reached), target))
    missing = "" if target in atlas.views else ", which the app lacks"
    return 0.0, f"It leads to {place}; the design says {wanted}{missing}."


def _toggle(observation: Observation) -> Judgement:
    if observation.effects.changed and _stays_behind(observation):
        return 1.0, "A click visibly changes its state."
    return _instead(observation, "switch something on this page")


def _popout(observation: Observation) -> Judgement:
    effects = observation.effects
    if effects.submitted and (effects.navigated or effects.changed):
        return 1.0, "It submits its form."
    if _opens_something(effects) and _stays_behind(observation):
        return 1.0, f"A click {_effect(observation) or 'shows something new'}."
    return _instead(observation, "open something on this page")


def _opens_something(effects: Effects) -> bool:
    return (
        bool(effects.shown) or effects.dialog is not None or effects.picker or effects.file_chooser or effects.invalid
    )


def _stays_behind(observation: Observation) -> bool:
    before, after = observation.before, observation.after
    if not (before and after and _moved(observation)):
        return True
    same_path = before.view.url.partition("?")[0] == after.view.url.partition("?")[0]
    return same_path or share(set(before.view.words.split()), set(after.view.words.split())) >= STILL_BEHIND
