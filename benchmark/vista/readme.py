"""Reads the `## Pages` table of an app's README."""

import re
from pathlib import Path

from benchmark.sandbox.workspace import workspace_files
from benchmark.text import decode_text

MAX_README_BYTES = 1 << 20
PAGES_HEADING = re.compile(r"^\s*#{1,6}\s.*\bpages\b", re.IGNORECASE)
NUMBER = re.compile(r"^[\W_]*(?:page\W*)?(\d{1,4})(?!\d)", re.IGNORECASE)
ORIGIN = r"(?:https?://[^/\s`)|>#]+|localhost:\d+)"
PATH = r"[^\s`)|>*\]]*"
# In order of trust: a link's target, a URL, a path, a bare file name.
ADDRESSES = [
    re.compile(pattern)
    for pattern in (
        rf"\]\({ORIGIN}?([/#]{PATH})\)",
        rf"{ORIGIN}({PATH})",
        rf"^[`*<\s]*\.?(#?/{PATH})",
        rf"`\.?(#?/{PATH})",
        rf"^[`*\s]*([\w./-]{{1,200}}\.html?{PATH})",
    )
]


def read_page_table(workspace: Path) -> dict[int, str]:
    names = [name for name in workspace_files(workspace) if name.lower() in ("readme.md", "readme.txt", "readme")]
    if not names:
        return {}
    with (workspace / names[0]).open("rb") as readme:
        return page_table(decode_text(readme.read(MAX_README_BYTES)))


def page_table(readme: str) -> dict[int, str]:
    """Each page's number and its path, which always starts with one slash."""
    paths: dict[int, str] = {}
    depth = 0
    for line in readme.splitlines():
        if heading := re.match(r"\s*(#{1,6})\s", line):
            if not depth or len(heading[1]) <= depth:
                depth = len(heading[1]) if PAGES_HEADING.match(line) else 0
        elif depth and (row := _row(line)):
            paths.setdefault(*row)
    return paths


def _row(line: str) -> tuple[int, str] | None:
    first, *cells = (cell.strip() for cell in line[:2000].strip().strip("|").split("|"))
    number = NUMBER.match(first)
    found = (match for pattern in ADDRESSES for cell in cells if (match := pattern.search(cell)))
    address = next(found, None)
    return (int(number[1]), "/" + address[1].lstrip("/\\")) if number and address else None
