"""Carries out the judge's browser actions."""

from contextlib import suppress

from playwright.async_api import Error

from benchmark.browser.tab import DocumentReplaced
from benchmark.frontalk import placeholders
from benchmark.frontalk.browsing.tab import SiteTab
from benchmark.frontalk.browsing.view import FRAME_MS, WINDOW_HEIGHT, Element, View
from benchmark.frontalk.judge.actions import Action, Unusable
from benchmark.frontalk.judge.pictures import SHOWN_SCALE

SCROLL_PIXELS = 1024
DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
# Inputs that are set, not typed into, with an example of what each takes.
PICKERS = {
    "date": "2030-01-31",
    "time": "14:30",
    "datetime-local": "2030-01-31T14:30",
    "month": "2030-01",
    "week": "2030-W05",
    "color": "#336699",
    "range": "50",
}
# A longer text is pasted but for its end: each key is a round trip.
MOST_KEYS = 40


def element_of(view: View, number: int) -> Element:
    if not 0 <= number < len(view.survey.elements):
        raise Unusable(f"That screenshot has no element {number}.")
    return view.survey.elements[number]


async def act(tab: SiteTab, action: Action, view: View) -> View:
    """`view` is the latest. Raises `Unusable` only if the page was left as it was."""
    tab.begin_action()
    tab.accepts_dialogs, tab.dialog_text = action.dialog == "accept", action.dialog_text
    # The action's own effect may be to leave the page.
    with suppress(DocumentReplaced):
        if action.element is None:
            await _act_on_window(tab, action)
        else:
            await _act_on_element(tab, action, action.element, element_of(view, action.element))
    waited_ms = round(1000 * (action.seconds or 0)) if action.action == "wait" else 0
    return await tab.film(max(waited_ms, FRAME_MS[-1]))


async def _act_on_window(tab: SiteTab, action: Action) -> None:
    match action.action:
        case "scroll":
            if not await tab.call("scroll", action.element, *DIRECTIONS[action.direction or "down"], SCROLL_PIXELS):
                tab.remark("end")
        case "go_back":
            if not await tab.go_back():
                raise Unusable("There is no earlier page to go back to.")
        case "reload":
            await tab.reload()
        case "resize":
            await tab.set_width(action.width or tab.width)
        case "press":
            if action.element is not None:
                await tab.call("focus", action.element)
            await _press(tab, action.text or "")


async def _act_on_element(tab: SiteTab, action: Action, number: int, element: Element) -> None:
    if action.action == "select":
        await _select(tab, number, element, action.text or "")
    elif action.action == "type" and element.type in PICKERS:
        if not await tab.call("setValue", number, action.text):
            tab.remark("format", PICKERS[element.type])
    elif action.action in ("click", "type") and element.tag == "select":
        raise Unusable(f"Element {number} is a drop-down list: choose from it with select.")
    elif action.action not in ("click", "hover", "type", "upload", "drag"):
        await _act_on_window(tab, action)
    elif point := await tab.call("pointOf", number):
        await _use_pointer(tab, action, *point)
    else:
        tab.remark("covered")


async def _use_pointer(tab: SiteTab, action: Action, x: float, y: float) -> None:
    mouse = tab.page.mouse
    match action.action:
        case "hover":
            await mouse.move(x, y)
        case "click":
            await mouse.click(x, y)
        case "type":
            await mouse.click(x, y)
            await _type(tab, action.text or "")
        case "upload":
            if set(action.files or ()) - set(placeholders.NAMES):
                raise Unusable(f"The only files are {', '.join(placeholders.NAMES)}.")
            await mouse.click(x, y)
            if not await tab.give_files([placeholders.FOLDER / name for name in action.files or ()]):
                tab.remark("no file chooser")
        case "drag":
            to_x, to_y = (length / SHOWN_SCALE for length in action.to or ())
            if not (0 <= to_x <= tab.width and 0 <= to_y <= WINDOW_HEIGHT):
                raise Unusable("That point is outside the screenshot.")
            await mouse.move(x, y)
            await mouse.down()
            await mouse.move(to_x, to_y, steps=5)
            await mouse.up()


async def _type(tab: SiteTab, text: str) -> None:
    if not await tab.call("selectFocused"):
        tab.remark("not a field")
        return
    keyboard = tab.page.keyboard
    await keyboard.press("Delete")
    # As keys, a line break would send a form and a tab would leave the field.
    pasted = max(len(text) - MOST_KEYS, *(text.rfind(character) + 1 for character in "\n\r\t"))
    if pasted:
        await keyboard.insert_text(text[:pasted])
    await keyboard.type(text[pasted:])


async def _press(tab: SiteTab, key: str) -> None:
    try:
        await tab.page.keyboard.press(key)
    except Error as error:
        if "Unknown key" not in error.message:
            raise
        for modifier in ("Control", "Shift", "Alt", "Meta"):
            await tab.page.keyboard.up(modifier)
        raise Unusable("No key has that name. Try Enter, Escape, Tab, Space, ArrowDown or Control+a.") from error


async def _select(tab: SiteTab, number: int, element: Element, wanted: str) -> None:
    if element.tag != "select":
        raise Unusable(f"Element {number} is not a drop-down list. If it is the site's own kind, click it.")
    wanted = " ".join(wanted.split())
    alike = [index for index, option in enumerate(element.options) if option.casefold() == wanted.casefold()]
    if not alike:
        tab.remark("no option", ", ".join(element.options))
    elif "disabled" in element.states or not await tab.call(
        "choose", number, next((index for index in alike if element.options[index] == wanted), alike[0])
    ):
        tab.remark("disabled")
