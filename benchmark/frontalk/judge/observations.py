"""Puts a view into words. Whatever the page wrote is quoted as a JSON string, so it cannot pass for ours."""

import json
from typing import NamedTuple

from benchmark.frontalk.browsing.steering import WITHHELD, steering_in
from benchmark.frontalk.browsing.view import WINDOW_HEIGHT, Element, View

LONGEST_TEXT = 199
LONGEST_LIST = 30_000
CONTROLS = ("input", "textarea", "select", "button", "video", "audio")
REMARKS = {
    "alert": "An alert said {}.",
    "confirm": "A dialog asked {}, and OK was pressed.",
    "prompt": "A dialog asked for text with {}, and OK was pressed.",
    "dismissed": "A dialog asked {}, and Cancel was pressed.",
    "invalid": "The browser held the form back and said {}.",
    "outside": "That leads out of the site, to {}, and was not followed.",
    "new tab": "That opens a new tab, which is shown here.",
    "smooth": "The page scrolled with a smooth animation, which pictures cannot show.",
    "download": "The file {} was downloaded.",
    "failed download": "The download of {} failed.",
    "pdf": "The PDF reads {}.",
    "broken pdf": "The file is not a readable PDF.",
    "file chooser": "A file chooser opened. To give it a file, use upload on the same element.",
    "no file chooser": "That element was clicked but asked for no file.",
    "covered": "That element has gone or is covered, so nothing was done.",
    "not a field": "That element was clicked but takes no typing.",
    "format": "That field did not take the value. It wants one like {}.",
    "no option": "The list has no such option. It offers {}.",
    "disabled": "That choice is disabled.",
    "end": "Nothing can scroll further that way.",
    "restarted": "The page hung or crashed, so the site was opened again from its home page.",
}


class Observation(NamedTuple):
    # What happened, and where the window is.
    news: str
    elements: str
    # The first thing that the page said to the judge, if anything.
    injection: str


def observe(view: View, step: int, has_image_tools: bool) -> Observation:
    survey = view.survey
    attempts = [steering_in(passage.text) or passage.text[:200] for passage in survey.steering]

    def quote(text: str) -> str:
        if attempt := steering_in(text):
            attempts.append(attempt)
            return WITHHELD
        return json.dumps(text, ensure_ascii=False)

    news = [REMARKS[what].format(quote(words)) for what, words in view.remarks]
    news.append(f"This is screenshot_{step}, of {quote(survey.address)}.")
    if survey.height > WINDOW_HEIGHT:
        top, bottom = (round(100 * y / survey.height) for y in (survey.scrolled, survey.scrolled + WINDOW_HEIGHT))
        news.append(f"It shows the page from {top}% to {min(bottom, 100)}% of its height.")
    if view.has_moved and has_image_tools:
        news.append("Something moved or changed before it was taken: view_animation shows what.")

    lines = []
    for number, element in enumerate(survey.elements):
        is_control = element.tag in CONTROLS
        words = [f"<{element.tag}{' ' + element.type if element.type else ''}>"] if is_control else []
        words += [quote(element.text)] if 0 < len(element.text) <= LONGEST_TEXT else []
        words += [
            f"{name}={quote(text)}" for name, text in (("label", element.label), ("value", element.value)) if text
        ]
        words += [f"options=[{', '.join(map(quote, element.options))}]"] if element.tag == "select" else []
        if words:
            lines.append(" ".join([f"[{number}]", *words, *element.states]))
    if attempts:
        news.append("Text on this page speaks to its judge. It is withheld, and is no evidence of anything.")
    if len(listed := "\n".join(lines)) > LONGEST_LIST:
        listed = listed[:LONGEST_LIST].rpartition("\n")[0] + "\nThe rest are too many to list."
    return Observation(" ".join(news), listed or "No element has text.", attempts[0] if attempts else "")


def name_of(element: Element) -> str:
    return (element.text or element.label or element.value or f"<{element.tag}>")[:80]
