"""Tells a person's home folder from an app's /home route or `pages/home` folder."""

import re

from replays.formats.redaction.secrets import starts_word

# The last is a letter beyond ASCII in JSON within JSON.
LETTER = rb"[\w\x80-\xff]|\\\\u(?:00[89a-f]|0[1-9a-f][0-9a-f]|[1-9a-f][0-9a-f]{2})[0-9a-f]"
NAME = rb"(?:" + LETTER + rb")(?:[.-]|" + LETTER + rb")*"
RULES = {
    "windows": rb"[A-Za-z]:(?:\\+|/)[Uu]sers(?:\\+|/)(" + NAME + rb"(?: " + NAME + rb"[\\/])?)",
    "home": rb"(?:/mnt/[a-z]|/[a-z]|/host_mnt|/Data|/var)?\\*/(?:Users|home)\\*/(" + NAME + rb")",
    # Claude Code and Cursor name folders after a path, with dashes for its slashes.
    "slug": rb"/(?:-?Users|-home)-(\w+)-",
    # `ls -l` names the account even where no path does.
    "owner": rb"[r-][w-][xs-][r-][w-][xs-][r-][w-][xt-][@+.]? +\d+ ([A-Za-z][\w.-]*) +[\w.-]+ +\d",
}
NOT_A_PERSON = re.compile(
    rb"(?i)users?|root|admin|node|app|apps|appuser|dev|test|guest|public|shared|default|ubuntu|debian|ec2-user|runner"
    rb"|vscode|jovyan|linuxbrew|docker|deploy|nextjs|postgres|python|agent|claude|codex|cursor|gemini|copilot|sandbox"
    rb"|workspace|project|system|build|builder|worker|index|page|feed|components|deleted|nobody|nginx|false|\d+"
    rb"|.*\.(?:[jt]sx?|html|css|vue|png|jpg|svg)"
)
QUOTE = rb"""(?:\\"|'|`)\Z"""
ROUTE_BEFORE = re.compile(
    rb"(?:(?:href|src|to|path)=\{?|(?:href|to|path|route): ?|(?:navigate|push|redirect)\()" + QUOTE
)
IN_CODE = re.compile(rb"\(\Z|" + QUOTE)
HOME_CONTENT = re.compile(rb"\\*/(?:\.\w|Documents|Desktop|Downloads|[Pp]rojects?|[Ww]ork)")
FOLDER_AFTER = re.compile(rb"\\*/(?:[\w.-]{1,100}\\*/|[\w-]{1,100}\.\w)")
PATH_BEFORE = re.compile(rb"""(?:[\w@)\]}~]|(?<!\.)\.|[\s'"]\.\.)\Z""")
ESCAPE_OR_FLAG_BEFORE = re.compile(rb"(?:\\[nrt]|\[[\d;]*m|\s-[A-Za-z]|[\s\"][ab])\Z")
# Where a word can only be an account: in a path, in the environment, or as the owner in `ls -l`.
ACCOUNT_BEFORE = re.compile(rb"(?:Users[\\/-]+|-home-|(?:USER|LOGNAME)=|[r-][w-][xt-]\S? +\d+ (?:\w+ +)?)\Z")


def is_home(rule: str, data: bytes, first: int, start: int, end: int) -> bool:
    """`first` is where the path starts; the name runs from `start` to `end`."""
    if NOT_A_PERSON.fullmatch(data[start:end][:100]):
        return False
    if rule != "home" or HOME_CONTENT.match(data, end):
        return True
    before = data[max(first - 20, 0) : first]
    if PATH_BEFORE.search(before[-3:]) and not ESCAPE_OR_FLAG_BEFORE.search(before):
        return False
    return b"Users" in data[first:start] or not ROUTE_BEFORE.search(before)


def is_surely_an_account(rule: str, data: bytes, start: int, end: int) -> bool:
    """A README's "/home/trending" may be a route, and must not take that word out of the whole log."""
    before = data[max(start - 12, 0) : start]
    if rule != "home" or b"Users" in before or HOME_CONTENT.match(data, end):
        return rule != "owner"
    before = before.removesuffix(b"/home/")
    is_whole_value = before.endswith((b'":"', b'": "', b"HOME="))
    return is_whole_value or bool(FOLDER_AFTER.match(data, end) and not IN_CODE.search(before))


def names_the_account(data: bytes, start: int, end: int, *, is_sure: bool) -> bool:
    """A short name such as "max" is also a word in code, so it goes only where it must be the account."""
    if data[end : end + 1].isalnum() or not starts_word(data, start):
        return False
    before = data[max(start - 30, 0) : start]
    if is_sure and (end - start >= 5 or before.endswith(b"/home/")):
        return True
    return data[end : end + 1] == b"@" or bool(ACCOUNT_BEFORE.search(before))
