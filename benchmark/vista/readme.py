"""Reads the `## Pages` table of an app's README."""

import re
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from benchmark.sandbox.workspace import workspace_files
from benchmark.text import decode_text

MAX_README_BYTES = 1 << 20
NUMBER = re.compile(r"^[\W_]*(?:page\W*)?(\d{1,4})(?!\d)", re.IGNORECASE)
ORIGIN = re.compile(r"https?://[^/#]+|localhost:\d+")
ADDRESS = re.compile(rf"({ORIGIN.pattern}).*|\.?#?/.*|[\w./-]+\.html?([?#].*)?")
# A route's pattern or a picture is not where a page is.
NOT_A_PAGE = re.compile(r"/:|[\[{]|\.(png|jpe?g|webp|svg|md)$")
MARKDOWN = MarkdownIt("zero").enable(["heading", "lheading", "fence"])


def read_page_table(workspace: Path) -> dict[int, str]:
    names = [name for name in workspace_files(workspace) if name.lower() in ("readme.md", "readme.txt", "readme")]
    if not names:
        return {}
    with (workspace / names[0]).open("rb") as readme:
        return page_table(decode_text(readme.read(MAX_README_BYTES)))


def page_table(readme: str) -> dict[int, str]:
    """Each page's number and its path, which always starts with one slash."""
    tokens = MARKDOWN.parse(readme)
    headings = [
        (token.tag, re.findall(r"[a-z]+", title.content.lower()), token.map[0])
        for token, title in pairwise(tokens)
        if token.type == "heading_open" and token.map
    ]
    lines = re.split(r"\r\n?|\n", readme)
    about_pages = [index for index, (_, title, _) in enumerate(headings) if "pages" in title]
    # "Pages" itself comes before "Landing Pages Studio".
    for index in sorted(about_pages, key=lambda index: len(headings[index][1])):
        level, _, start = headings[index]
        end = next((line for tag, _, line in headings[index + 1 :] if tag <= level), None)
        if rows := [row for line in lines[start:end] if (row := _row(line))]:
            return dict(reversed(rows))
    return {}


def _row(line: str) -> tuple[int, str] | None:
    first, *cells = line[:2000].strip().strip("|").split("|")
    # A link stands for its target. A cell that opens with an address comes before one that mentions one.
    cell_words = (re.findall(r"[^\s`*<>()]+", re.sub(r"\[[^]]*\](?=\()", " ", cell)) for cell in cells)
    found = [
        (position > 0, ORIGIN.sub("", word, count=1) if ORIGIN.match(word) else word)
        for words in cell_words
        for position, word in enumerate(word.rstrip(",;.") for word in words)
        if ADDRESS.fullmatch(word) and not NOT_A_PAGE.search(word)
    ]
    if not (found and (number := NUMBER.match(first))):
        return None
    _, address = min(found, key=lambda candidate: (candidate[0], candidate[0] and candidate[1] == "/"))
    return int(number[1]), "/" + address.removeprefix(".").lstrip("/\\")
