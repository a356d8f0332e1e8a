"""Compose's `${VARIABLE}` syntax and .env files. The worker's own environment is never consulted."""

import io
import re
from collections import ChainMap
from collections.abc import Mapping

from dotenv.parser import parse_stream

from benchmark.faults import AppFault
from benchmark.sandbox.compose.files import WorkspaceFiles

_REFERENCE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:\}|(:?)([-+?])))", re.ASCII)
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")


def interpolate(text: str, variables: Mapping[str, str], files: WorkspaceFiles) -> str:
    pieces, position = [], 0
    files.spend(len(text))
    while found := _REFERENCE.search(text, position):
        pieces.append(text[position : found.start()])
        dollar, bare, braced, colon, operator = found.groups()
        value, position = dollar or variables.get(bare or braced), found.end()
        if operator:
            end = _closing_brace(text, position)
            other, position = text[position:end], end + 1
            is_set = bool(value) if colon else value is not None
            if operator == "?" and not is_set:
                raise AppFault(f"the variable {braced} is required, and .env gives it no value")
            if is_set == (operator == "+"):
                value = interpolate(other, variables, files)
            elif operator == "+":
                value = ""
        files.spend(len(value or ""))
        pieces.append(value or "")
    return "".join([*pieces, text[position:]])


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    raise AppFault(f"a ${{ is never closed in “{text[:80]}”")


def read_env_file(path: str, variables: Mapping[str, str], files: WorkspaceFiles) -> dict[str, str]:
    values: dict[str, str] = {}
    known = ChainMap(values, dict(variables))
    for line in parse_stream(io.StringIO(files.text(path))):
        if line.key and line.value is not None:
            is_literal = _SINGLE_QUOTED.match(line.original.string)
            values[line.key] = line.value if is_literal else interpolate(line.value, known, files)
        elif line.key and line.key in variables:
            values[line.key] = variables[line.key]
    return values
