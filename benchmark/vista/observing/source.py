"""Hints from an app's source, for when its README and its sign-in form are no help."""

import re
from pathlib import Path

from benchmark.sandbox.workspace import workspace_files

SOURCE_SUFFIXES = (".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte", ".html")
MAX_SOURCE_BYTES = 30 << 20
MAX_HINTS = 60
ROUTE = re.compile(rb"""\bpath\s?[=:]\s?\{?["'`](/?[a-z][\w/:-]{0,80})["'`]""")
STORAGE_KEY = re.compile(rb"""Storage\.getItem\(\s?["'`]([\w.:-]{1,60})["'`]|KEY\w{0,20} = ["'`]([\w.:-]{1,60})["'`]""")
ROUTE_FILE = re.compile(r"(?:^|/)(?:app|routes|pages)(/.+?)(?:/\+?page|/index)?\.(?:[jt]sx|svelte|vue|astro)$")


def source_routes(workspace: Path) -> list[str]:
    """Paths that a router declares or that a file's place implies, with 1 for each parameter."""
    declared = ["/" + path.lstrip("/") for path in _search(workspace, ROUTE)]
    files = (ROUTE_FILE.search(name) for name in workspace_files(workspace))
    implied = [re.sub(r"/\(\w+\)", "", match[1]) for match in files if match and match[1].islower()]
    return list(dict.fromkeys(re.sub(r":\w+|\[\w+\]", "1", path) for path in declared + implied))[:MAX_HINTS]


def storage_keys(workspace: Path) -> list[str]:
    return _search(workspace, STORAGE_KEY)[:MAX_HINTS]


def _search(workspace: Path, pattern: re.Pattern[bytes]) -> list[str]:
    found: dict[str, None] = {}
    budget = MAX_SOURCE_BYTES
    for name in workspace_files(workspace):
        if name.endswith(SOURCE_SUFFIXES) and budget > 0:
            with (workspace / name).open("rb") as file:
                source = file.read(budget)
            budget -= len(source)
            found |= dict.fromkeys(match[match.lastindex or 0].decode() for match in pattern.finditer(source))
    return list(found)
