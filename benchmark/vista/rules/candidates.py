"""Which elements can answer for an anchor of each type."""

from collections.abc import Callable

from benchmark.vista.record import Element

MAX_CANDIDATES = 600


def is_link(element: Element) -> bool:
    return element.tag == "a" and element.href is not None


def _navigates(element: Element) -> bool:
    return is_link(element) or element.role == "link" or element.tag == "button"


def _toggles(element: Element) -> bool:
    return (
        element.tag == "button"
        or element.role in ("switch", "checkbox")
        or element.type in ("checkbox", "radio")
        or element.has_aria_state
    )


def is_clickable(element: Element) -> bool:
    return (
        _navigates(element)
        or element.role in ("button", "menuitem")
        or element.type in ("button", "submit")
        or element.focusable
    )


TESTS: dict[str, Callable[[Element], bool]] = {
    "input": lambda element: element.is_field,
    "navigate": _navigates,
    "toggle": _toggles,
}


def candidates(elements: list[Element], anchor_type: str) -> list[int]:
    test = TESTS.get(anchor_type, is_clickable)
    return [index for index, element in enumerate(elements) if test(element)][:MAX_CANDIDATES]


def wording(element: Element) -> str:
    return " ".join((element.text, element.label, element.placeholder, element.name, element.href or ""))
