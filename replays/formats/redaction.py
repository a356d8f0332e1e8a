"""Removes keys, tokens and home-folder names from a log's bytes, before anything else is made from them.

A log is read twice. `learn` collects the values that their surroundings give away; `redact` then removes those
wherever they stand, along with everything that has the shape of a key. No replacement holds or splits a quote or an
escape, so JSON stays JSON, and one value always gets one replacement, so a rebuilt app still agrees with itself.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import re2

SECRET = b"REDACTED"
USER = b"user"
# Further values are still removed where their shape or surroundings give them away.
MOST_LEARNED = 1000

KEY_SHAPES = [
    rb"sk-[\w-]{16,}",
    rb"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|hf|npm|gsk|r8|sbp|shpat|dop_v1|lin_api)_[A-Za-z0-9]{16,}",
    rb"(?:github_pat_|glpat-|xai-|pplx-|nvapi-|tvly-|figd_|GOCSPX-|pypi-Ag|dckr_pat_|ya29\.)[\w-]{16,}",
    rb"xox[abeprs]-[\w-]{10,}",
    rb"A[KS]IA[A-Z0-9]{16,}",
    rb"AIza[\w-]{30,}",
    rb"SG\.[\w-]{16,}\.[\w-]{16,}",
    rb"eyJ[\w-]{8,}\.[\w-]*(?:\.[\w-]*)?",
    rb"hooks\.slack\.com/services/[\w/]+",
]
QUOTE = rb"""(?:\\*["']|`)"""
VALUE = rb"[\w+/.~!@#$%^*-]{8,}=*"
SECRET_NAME = (
    rb"(?i:secret|token|passw(?:or)?d|[_-]pass|_pwd|credentials?|(?:api|access|secret|private|account|[_-])key)"
)
# Each names the part to remove as its one group.
IN_CONTEXT = {
    "assigned": SECRET_NAME + QUOTE + rb"? ?[:=] ?" + QUOTE + rb"?(" + VALUE + rb")",
    "header": rb"(?:[Bb]earer|Basic|(?i:authorization): [Tt]oken|--(?:api-key|token|password)) (" + VALUE + rb")",
    "query": rb"[?&;](?i:key|sig|signature|x-(?:amz|goog)-signature)=([\w%+/.~-]{16,})",
    "url": rb"""://[\w.%-]*:([^\s"'`\\/@<>{}()]+)@[\w.-]+""",
    # The body may come with escaped line ends, a diff's signs or a listing's line numbers.
    "pem": rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[A-Za-z0-9+/=\s:|]|\\+[nrt]|\xe2\x86\x92|-[A-Za-z0-9+/])+)",
}
NAME = rb"(?:[\w\x80-\xff]|\\u[0-9a-f]{4})(?:[\w.\x80-\xff-]|\\u[0-9a-f]{4})*"
HOMES = {
    "windows": rb"[A-Za-z]:(?:\\+|/)[Uu]sers(?:\\+|/)(" + NAME + rb"(?: " + NAME + rb"[\\/])?)",
    "home": rb"(?:/mnt/[a-z]|/[a-z]|/host_mnt|/Data|/var)?\\*/(?:Users|home)\\*/(" + NAME + rb")",
    # Claude Code and Cursor name folders after a path, with dashes for its slashes.
    "slug": rb"/(?:-?Users|-home)-(\w+)-",
}
# Accounts that name no person, and what follows /home/ in the routes and folders of apps.
NOT_A_PERSON = re.compile(
    rb"(?i)users?|root|admin|node|app|apps|appuser|dev|test|guest|public|shared|default|ubuntu|debian|ec2-user|runner"
    rb"|vscode|jovyan|linuxbrew|docker|deploy|nextjs|postgres|python|agent|claude|codex|cursor|gemini|copilot|sandbox"
    rb"|workspace|project|system|build|builder|worker|index|page|feed|components|false|\d+|.*\.(?:[jt]sx?|html|css|vue|png)"
)
ROUTE_BEFORE = re.compile(rb"""(?i)(?:href|to|route|url|link|navigate|push|redirect|get|from)\W{0,3}(?:\\"|'|`)\Z""")
FOLDER_AFTER = re.compile(rb"\\*/(?:\.|[\w.-]+\\*/|[\w-]+\.\w)")
WORD_START = re.compile(rb"(?:\A|[^A-Za-z0-9]|\\[nrtbf]|\\u[0-9a-f]{4}|\[[\d;]*m|%[0-9A-F]{2})\Z")
PATH_BEFORE = re.compile(rb"(?:[\w@)\]}~-]|(?<!\.)\.|\s\.\.|['\"]\.\.)\Z")
ESCAPE_BEFORE = re.compile(rb"(?:\\[nrt]|\[[\d;]*m)\Z")
BASE64_BEFORE = re.compile(rb"[A-Za-z0-9+/]{40}\Z")
COLOUR = re.compile(rb"(?:\\+u001[bB]|\x1b)\[[\d;]*[mK]")
REFERENCE = re.compile(rb"\$\{?[A-Za-z_]+|[./~#]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\Z|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\Z")


def _compile(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 48 << 20
    return re2.compile(pattern, options)


RULES = {"shape": b"(" + b"|".join(KEY_SHAPES) + b")", **IN_CONTEXT, **HOMES}
# RE2 finds candidates in one pass; the standard module, which is quicker on a short match, then takes each apart.
CANDIDATES = _compile(re.sub(rb"(?<!\\)\((?![?)])", b"(?:", b"|".join(RULES.values())))
PARTS = re.compile(b"|".join(RULES.values()))
RULE_NAMES = ["", *RULES]


def _starts_word(data: bytes, at: int) -> bool:
    return bool(WORD_START.search(data[max(at - 12, 0) : at]))


def _looks_random(value: bytes, *, strictly: bool = False) -> bool:
    digit_runs = len(re.findall(rb"\d+", value))
    if len(value) >= 24 and not re.search(rb"[a-z]{2}[_.-]|[A-Z][a-z]{3}.*[A-Z][a-z]{3}", value):
        return True
    return len(value) >= 12 and digit_runs >= (2 if strictly else 1)


def _is_secret(rule: str, data: bytes, match: re.Match[bytes], start: int, end: int) -> bool:
    value, lead = data[start:end], data[match.start() : start]
    if rule == "shape":
        in_words = value.startswith(b"sk-") and not re.search(rb"[A-Z0-9]|[a-z]{16}", value)
        return _starts_word(data, start) and not in_words and not BASE64_BEFORE.search(data[max(start - 40, 0) : start])
    if rule == "pem":
        return len(value) > 20
    if rule == "url":
        is_remote = re.fullmatch(rb"@(?!127\.0\.0\.1|host\.docker)[\w-]+\.[\w.-]+", data[end : match.end()])
        return not value.startswith(b"$") and bool(is_remote or _looks_random(value))
    if REFERENCE.match(value) and not (value[:1] == b"/" and value.count(b"/") < 3 and len(value) >= 40):
        return False
    if rule != "assigned":
        return _looks_random(value) or (lead == b"Basic " and value.endswith(b"="))
    if data[end : end + 1] == b"(":
        return False
    is_literal = lead.endswith((b'"', b"'", b"`", b"=")) or lead.isupper()
    names_any_key = lead[1:4].lower() == b"key" and not re.search(
        rb"(?i)api|secret|access|private", data[max(match.start() - 7, 0) : start]
    )
    return _looks_random(value, strictly=names_any_key or not is_literal)


def _is_home(rule: str, data: bytes, match: re.Match[bytes], name: bytes) -> bool:
    if NOT_A_PERSON.fullmatch(name):
        return False
    if rule != "home":
        return True
    before = data[max(match.start() - 20, 0) : match.start()]
    is_inside_path = PATH_BEFORE.search(before[-3:]) and not ESCAPE_BEFORE.search(before)
    return not is_inside_path and not ROUTE_BEFORE.search(before)


def _find(data: bytes) -> Iterator[tuple[str, int, int]]:
    """Each thing to remove: its rule, start and end."""
    position = 0
    while candidate := CANDIDATES.search(data, position):
        first, last = candidate.span()
        match = PARTS.match(data, first, last)
        position = first + 1
        if not match or not match.lastindex:
            continue
        rule, (start, end) = RULE_NAMES[match.lastindex], match.span(match.lastindex)
        if rule in HOMES:
            end = start + len(data[start:end].rstrip(b"\\/."))
            found = _is_home(rule, data, match, data[start:end])
        else:
            found = _is_secret(rule, data, match, start, end)
        if found:
            yield rule, start, end
        # A rejected value can hold another match, unless it is so long that looking again would be quadratic.
        position = end if found or end - start > 1000 else max(start, position)


class Redactor:
    def __init__(self, known_secrets: Iterable[str] = ()) -> None:
        self._learned = {secret.encode(): SECRET for secret in known_secrets if secret}
        self._pattern: Any = None

    def learn(self, data: bytes) -> None:
        for rule, start, end in _find(data):
            value = data[start:end]
            if len(self._learned) >= MOST_LEARNED:
                return
            if rule == "pem":
                self._learned.update(
                    dict.fromkeys(re.findall(rb"(?<!\\)[A-Za-z0-9][A-Za-z0-9+/]{39,99}", value)[:99], SECRET)
                )
            elif rule in HOMES:
                # "/home/trending" alone may be a route, and must not take that word out of the whole log.
                is_folder = (
                    rule == "windows" or b"Users" in data[max(start - 8, 0) : start] or FOLDER_AFTER.match(data, end)
                )
                if len(value) < 100 and (is_folder or data[max(start - 9, 0) : start].endswith(b':"/home/')):
                    self._learned.setdefault(value, USER)
            elif rule != "shape" and 12 <= len(value) <= 200:
                self._learned[value] = SECRET

    def redact(self, data: bytes) -> bytes:
        """`data` is whole lines. Call `learn` on all of the log first."""
        data = self._redact(data)
        if b"u001" not in data and b"\x1b" not in data:
            return data
        return b"\n".join([self._redact_coloured(line) if COLOUR.search(line) else line for line in data.split(b"\n")])

    def _redact_coloured(self, line: bytes) -> bytes:
        """A colour code in the middle of a key hides it. Such a line gives up its colours."""
        plain = COLOUR.sub(b"", line)
        redacted = self._redact(plain)
        return line if redacted == plain else redacted

    def _redact(self, data: bytes) -> bytes:
        data = _replace(data, self._find_learned(data))
        return _replace(data, ((start, end, USER if rule in HOMES else SECRET) for rule, start, end in _find(data)))

    def _find_learned(self, data: bytes) -> Iterator[tuple[int, int, bytes]]:
        if not self._learned:
            return
        if self._pattern is None:
            self._pattern = _compile(b"|".join(map(re2.escape, sorted(self._learned, key=len, reverse=True))))
        for match in self._pattern.finditer(data):
            start, end = match.span()
            replacement = self._learned[data[start:end]]
            if data[start - 1 : start] == b"\\" and data[start : start + 1] in b"nrtbfu" and _is_escaped(data, start):
                continue
            if replacement is SECRET or _is_account(data, start, end):
                yield start, end, replacement


def _is_escaped(data: bytes, at: int) -> bool:
    before = data[max(at - 32, 0) : at]
    return (len(before) - len(before.rstrip(b"\\"))) % 2 == 1


def _is_account(data: bytes, start: int, end: int) -> bool:
    """A short name such as "max" is also a word in code, so it goes only where it must be the account."""
    if data[end : end + 1].isalnum() or not _starts_word(data, start):
        return False
    if end - start >= 5:
        return True
    before, after = data[max(start - 30, 0) : start], data[end : end + 2]
    return after[:1] == b"@" or bool(
        re.search(rb"(?:Users|home)[\\/-]+\Z|(?:USER|LOGNAME)=\Z|[r-][w-][xt-]\S? +\d+ (?:\w+ +)?\Z", before)
    )


def _replace(data: bytes, spans: Iterable[tuple[int, int, bytes]]) -> bytes:
    pieces, position = [], 0
    for start, end, replacement in spans:
        pieces += [data[position:start], replacement]
        position = end
    return b"".join([*pieces, data[position:]]) if pieces else data
