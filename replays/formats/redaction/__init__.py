"""Removes keys, tokens and home-folder names from a log's bytes, before anything else is made from them.

A log is read twice. `learn` collects the values that their surroundings give away; `redact` then removes those
wherever they stand, along with everything that has the shape of a key. No replacement holds or splits a quote or an
escape, so JSON stays JSON, and one value always gets one replacement, so a rebuilt app still agrees with itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import re2

from replays.formats.redaction import homes, secrets
from replays.formats.steps import LogError

SECRET = b"REDACTED"
USER = b"user"
# Further values are still removed where their shape or surroundings give them away.
MOST_LEARNED = 1000
MOST_SHORTCUTS = 8
# Judging one takes some microseconds. A real log of 4 MB has a few hundred.
MOST_JUDGED = 1_000_000
COLOUR = re.compile(rb"(?:\\+u001[bB]|\x1b)\[[\d;]*[mK]")
ESCAPE_BYTE = re.compile(rb"\\u001[bB]")

# Each pattern has one group: the part to remove.
RULES = secrets.RULES | homes.RULES
RULE_NAMES = ["", *RULES]
PARTS = re.compile(b"|".join(RULES.values()))
Span = tuple[int, int, bytes]


def _compile(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = 48 << 20
    return re2.compile(pattern, options)


@cache
def _candidates() -> Any:
    """RE2 tries every rule in one linear pass. The standard module, quicker on a short match, then takes it apart."""
    return _compile(PARTS.pattern)


def _find(data: bytes, count_one: Callable[[], None]) -> Iterator[tuple[str, int, int]]:
    """Each thing to remove: its rule, start and end."""
    position = 0
    while candidate := _candidates().search(data, position):
        count_one()
        first, last = candidate.span()
        match = PARTS.match(data, first, last)
        position = first + 1
        if not match or not match.lastindex:
            continue
        rule, (start, end) = RULE_NAMES[match.lastindex], match.span(match.lastindex)
        if rule in homes.RULES:
            end = start + len(data[start:end].rstrip(b"\\/."))
            is_split_escape = data[start - 1 : start + 3] == b"\\u00"
            is_found = not is_split_escape and homes.is_home(rule, data, first, start, end)
        else:
            is_found = secrets.is_secret(rule, data, match, start, end)
        if is_found:
            yield rule, start, end
        # A rejected value can hold another match. Only its end is looked at again, to stay linear.
        position = end if is_found else max(start, position, end - 200)


class Redactor:
    def __init__(self, known_secrets: Iterable[str] = ()) -> None:
        self._secrets = {secret.encode() for secret in known_secrets if secret}
        # Each account name, and whether we are sure enough to remove it as a word anywhere.
        self._names: dict[bytes, bool] = {}
        # Home folders, each with what replaces it. They fill a log, and a plain replace spares judging each one.
        self._shortcuts: dict[bytes, bytes] = {}
        self._learned: Any = None
        self._judged = 0

    def _count_one(self) -> None:
        self._judged += 1
        if self._judged > MOST_JUDGED:
            raise LogError("The log holds too many values that look like keys or home folders to check them all.")

    def learn(self, data: bytes) -> None:
        for folder in self._shortcuts:
            data = data.replace(folder, b"/")
        for rule, start, end in _find(data, self._count_one):
            value = data[start:end]
            if rule not in homes.RULES:
                if len(self._secrets) < MOST_LEARNED:
                    self._secrets.update(secrets.worth_learning(rule, value))
            elif 1 < len(value) < 100 and len(self._names) < MOST_LEARNED:
                is_sure = homes.is_surely_an_account(rule, data, start, end)
                self._names[value] = self._names.get(value) or is_sure
                parent = next((name for name in (b"/Users/", b"/home/") if data.endswith(name, 0, start)), None)
                if parent and is_sure and data[end : end + 1] == b"/" and len(self._shortcuts) < MOST_SHORTCUTS:
                    self._shortcuts[parent + value + b"/"] = parent + USER + b"/"
                    return self.learn(data)
        return None

    def redact(self, data: bytes) -> bytes:
        """`data` is whole lines. Call `learn` on all of the log first."""
        data = self._redact(data)
        if b"\x1b" not in data and not ESCAPE_BYTE.search(data):
            return data
        lines = data.split(b"\n")
        return b"\n".join(
            [self._redact_coloured(line) if b"u001" in line or b"\x1b" in line else line for line in lines]
        )

    def _redact_coloured(self, line: bytes) -> bytes:
        """A colour code in the middle of a key hides it. Such a line gives up its colours."""
        plain = COLOUR.sub(b"", line)
        redacted = self._redact(plain)
        return line if redacted == plain else redacted

    def _redact(self, data: bytes) -> bytes:
        for folder, replacement in self._shortcuts.items():
            data = data.replace(folder, replacement)
        # The same length, and no longer a candidate.
        masked = data.replace(b"/Users/user/", b"/Users//user").replace(b"/home/user/", b"/home//user")
        data = _replace(
            data,
            (
                (start, end, USER if rule in homes.RULES else SECRET)
                for rule, start, end in _find(masked, self._count_one)
            ),
        )
        return _replace(data, self._find_learned(data))

    def _find_learned(self, data: bytes) -> Iterator[Span]:
        if not self._secrets and not self._names:
            return
        if self._learned is None:
            values = sorted([*self._secrets, *self._names], key=len, reverse=True)
            # A short name starts many words.
            ends = {name: rb"\b" for name in self._names if len(name) < 5 and name[-1:].isalnum()}
            self._learned = _compile(b"|".join(re2.escape(value) + ends.get(value, b"") for value in values))
        for match in self._learned.finditer(data):
            self._count_one()
            start, end = match.span()
            value = data[start:end]
            if _continues_an_escape(data, start):
                continue
            if value in self._secrets:
                yield start, end, SECRET
            elif homes.names_the_account(data, start, end, is_sure=self._names[value]):
                yield start, end, USER


def _continues_an_escape(data: bytes, at: int) -> bool:
    before = data[max(at - 32, 0) : at]
    return data[at : at + 1] in b"\\nrtbfu" and (len(before) - len(before.rstrip(b"\\"))) % 2 == 1


def _replace(data: bytes, spans: Iterable[Span]) -> bytes:
    pieces, position = [], 0
    for start, end, replacement in spans:
        pieces += [data[position:start], replacement]
        position = end
    return b"".join([*pieces, data[position:]]) if pieces else data
