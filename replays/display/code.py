"""Highlighted listings and diffs."""

import difflib
import posixpath
import time
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from typing import Any, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

# A fixed choice: finding a lexer by file name scans every plug-in, and obscure lexers can take for ever.
LANGUAGES = {
    "tsx": "js mjs cjs jsx ts tsx javascript typescript",
    "html": "html htm svelte vue astro ejs erb svg xml",
    "css": "css scss",
    "python": "py python",
    "bash": "sh bash zsh shell env",
    "json": "json",
    "yaml": "yml yaml",
    "sql": "sql",
    "docker": "dockerfile",
    "toml": "toml",
    "go": "go",
    "ruby": "rb ruby",
    "rust": "rs rust",
    "java": "java",
}
LEXER_OF = {name: lexer for lexer, names in LANGUAGES.items() for name in names.split()}
CLASSES = [
    (Token.Comment, "c"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Literal.String, "s"),
    (Token.Literal.Number, "n"),
    (Token.Name.Tag, "t"),
    (Token.Name.Attribute, "a"),
    (Token.Name.Variable, "a"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Builtin, "f"),
    (Token.Name.Decorator, "f"),
]
MOST_HIGHLIGHTED = 120_000
LONGEST_HIGHLIGHTED_LINE = 6000
# Some texts take a lexer quadratic time. They are shown plain.
MOST_SECONDS = 0.5
CONTEXT = 3
# difflib's time grows with the product of the two lengths.
MOST_COMPARISONS = 1_500_000


class Line(NamedTuple):
    text: str
    number: int | None = None
    # "added", "removed", or "gap" for lines left out.
    change: str = ""


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, ensurenl=False)


@cache
def _css_class(token: Any) -> str:
    return next((name for kind, name in CLASSES if token in kind), "")


def highlight(lines: list[str], language: str) -> list[str]:
    """One piece of HTML for each line. `language` is a name, an extension or a path."""
    lexer = LEXER_OF.get(posixpath.basename(language).rpartition(".")[2].lower())
    text = "\n".join(lines).replace("\r", "")
    if not lexer or len(text) > MOST_HIGHLIGHTED or max(map(len, lines), default=0) > LONGEST_HIGHLIGHTED_LINE:
        return [escape(line) for line in lines]
    pieces: list[str] = []
    deadline = time.thread_time() + MOST_SECONDS
    for token, value in _lexer(lexer).get_tokens(text):
        if len(pieces) % 64 == 63 and time.thread_time() > deadline:
            return [escape(line) for line in lines]
        value, name = escape(value, quote=False), _css_class(token)
        pieces.append("\n".join(f'<b class="{name}">{part}</b>' for part in value.split("\n")) if name else value)
    highlighted = "".join(pieces).split("\n")
    return highlighted if len(highlighted) == len(lines) else [escape(line) for line in lines]


def listing(lines: list[Line], language: str) -> str:
    """Removed lines are highlighted apart, since they would break the syntax of the rest."""
    kept = iter(highlight([line.text for line in lines if line.change in ("", "added")], language))
    removed = iter(highlight([line.text for line in lines if line.change == "removed"], language))
    rows = []
    for line in lines:
        if line.change == "gap":
            rows.append(f'<div class="gap">{escape(line.text)}</div>')
            continue
        tag = {"added": "ins", "removed": "del"}.get(line.change, "div")
        number = "" if line.number is None else f' data-n="{line.number:d}"'
        rows.append(f"<{tag}{number}>{next(removed if line.change == 'removed' else kept)}</{tag}>")
    is_numbered = any(line.number is not None or line.change in ("added", "removed") for line in lines)
    return f'<div class="listing{" numbered" if is_numbered else ""}">{"".join(rows)}</div>'


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def diff(before: str, after: str, *, numbered: bool) -> list[Line]:
    old, new = split_lines(before), split_lines(after)
    lines: list[Line] = []
    operations = [
        operation for operation in _operations(old, new) if operation[1] < operation[2] or operation[3] < operation[4]
    ]
    for position, (kind, old_start, old_end, new_start, new_end) in enumerate(operations):
        if kind != "equal":
            lines += _lines(old, range(old_start, old_end), "removed", numbered)
            lines += _lines(new, range(new_start, new_end), "added", numbered)
            continue
        head = new_start + (CONTEXT if position else 0)
        tail = new_end - (CONTEXT if position < len(operations) - 1 else 0)
        if tail - head < 2 or not numbered:
            lines += _lines(new, range(new_start, new_end), "", numbered)
        else:
            lines += _lines(new, range(new_start, head), "", numbered)
            lines.append(Line(f"{tail - head:,} unchanged lines", change="gap"))
            lines += _lines(new, range(tail, new_end), "", numbered)
    return lines


def _lines(source: list[str], indexes: Iterable[int], change: str, numbered: bool) -> list[Line]:
    return [Line(source[index], index + 1 if numbered else None, change) for index in indexes]


def _shared_start(first: Iterable[str], second: Iterable[str], most: int) -> int:
    return next(
        (count for count, (one, other) in enumerate(zip(first, second, strict=False)) if one != other or count == most),
        most,
    )


def _operations(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """difflib's operations, with the common start and end taken off first, which is all that most edits need."""
    shortest = min(len(old), len(new))
    start = _shared_start(old, new, shortest)
    end = _shared_start(reversed(old), reversed(new), shortest - start)
    old_end, new_end = len(old) - end, len(new) - end
    yield "equal", 0, start, 0, start
    if (old_end - start) * (new_end - start) > MOST_COMPARISONS:
        yield "replace", start, old_end, start, new_end
    else:
        matcher = difflib.SequenceMatcher(None, old[start:old_end], new[start:new_end])
        for kind, a, b, c, d in matcher.get_opcodes():
            yield kind, a + start, b + start, c + start, d + start
    yield "equal", old_end, len(old), new_end, len(new)
