"""What a key or token looks like, or stands next to."""

import re

KEY_SHAPES = [
    rb"sk-[\w-]{16,}",
    rb"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|hf|npm|gsk|r8|sbp|shpat|dop_v1|lin_api)_[A-Za-z0-9]{16,}",
    rb"(?:github_pat_|glpat-|xai-|pplx-|nvapi-|tvly-|figd_|GOCSPX-|pypi-Ag|dckr_pat_|ya29\.)[\w-]{16,}",
    rb"xox[abeprs]-[\w-]{10,}",
    rb"A[KS]IA[A-Z0-9]{16,}",
    rb"AIza[\w-]{30,}",
    rb"SG\.[\w-]{16,}\.[\w-]{16,}",
    rb"eyJ[\w-]{8,}\.[\w-]*(?:\.[\w-]*)?",
    rb"hooks\.slack\.com/services/T[\w/]+",
]
QUOTE = rb"""(?:\\*["']|`)"""
VALUE = rb"[\w+/.~!@#$%^*-]{8,}=*"
NAME = (
    rb"(?i:secret|token|passw(?:or)?d|[_-]pass|_pwd|credentials?|(?:api|access|secret|private|account|[_-])key"
    rb"|session[_-]?cookie|sessionid|connect\.sid)"
)
RULES = {
    "shape": b"(" + b"|".join(KEY_SHAPES) + b")",
    # The ":-" is a default in a compose file.
    "assigned": NAME + QUOTE + rb"?(?::-| ?[:=] ?)" + QUOTE + rb"?(" + VALUE + rb")",
    "header": rb"(?:[Bb]earer|Basic|(?i:authorization): [Tt]oken|--(?:api-key|token|password)) (" + VALUE + rb")",
    "query": rb"[?&;](?i:key|sig|signature|x-(?:amz|goog)-signature)=([\w%+/.~-]{16,})",
    "url": rb"""://[\w.%-]*:([^\s"'`\\/@<>{}()]+)@[\w.-]+""",
    # The body may come with escaped line ends, a diff's signs or a listing's line numbers.
    "pem": rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    rb"((?:[A-Za-z0-9+/=\s:|,]|\\+[nrt]|\xe2\x86\x92|-[A-Za-z0-9+/])+)",
}
WORD_START = re.compile(rb"(?:\A|[^A-Za-z0-9]|\\[nrtbf]|\\u[0-9a-f]{4}|\[[\d;]*m|%[0-9A-F]{2})\Z")
BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]{40}")
VARIABLE_OR_PATH = re.compile(rb"\$[A-Za-z_]+\Z|\.{0,2}/[a-z.]+/|[~#]")
IDENTIFIER = re.compile(rb"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+!?|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
WORDS = re.compile(rb"[a-z]{2}[_.-]|[A-Z][a-z]{3}.*[A-Z][a-z]{3}")
REMOTE_HOST = re.compile(rb"@(?!127\.0\.0\.1|host\.docker)[\w-]+\.[\w.-]+")


def starts_word(data: bytes, at: int) -> bool:
    return bool(WORD_START.search(data[max(at - 12, 0) : at]))


def _digit_runs(value: bytes) -> int:
    return len(re.findall(rb"\d+", value[:200]))


def _looks_random(value: bytes, fewest_digit_runs: int = 1) -> bool:
    """Seeded logins such as "admin123" are part of the app, and stay. So do numbers, which JSON does not quote."""
    if not value.strip(b"0123456789.+-eE"):
        return False
    is_long_jumble = len(value) >= 24 and not WORDS.search(value[:200])
    return is_long_jumble or (len(value) >= 12 and _digit_runs(value) >= fewest_digit_runs)


def is_secret(rule: str, data: bytes, match: re.Match[bytes], start: int, end: int) -> bool:
    value, lead = data[start:end], data[match.start() : start]
    if rule == "shape":
        is_css_class = value.startswith(b"sk-") and not re.search(rb"[A-Z0-9]|[a-z]{16}|sk-(?:ant|proj)-", value)
        # A few letters come up by chance in an image's base64.
        is_in_image = b"-" not in value and b"_" not in value and BASE64_RUN.fullmatch(data[max(start - 40, 0) : start])
        return starts_word(data, start) and not is_css_class and not is_in_image
    if rule == "pem":
        return len(value) > 20
    if rule == "url":
        is_remote = REMOTE_HOST.fullmatch(data, end, match.end())
        return not value.startswith(b"$") and bool(is_remote or _looks_random(value))
    if VARIABLE_OR_PATH.match(value):
        return False
    if rule == "assigned":
        return _is_assigned_secret(data[max(match.start() - 10, 0) : match.start()], lead, value, data[end : end + 1])
    return _looks_random(value) or (lead == b"Basic " and value.endswith(b"="))


def _is_assigned_secret(before: bytes, lead: bytes, value: bytes, following: bytes) -> bool:
    is_quoted = lead.endswith((b'"', b"'", b"`"))
    if not is_quoted and (following in (b"(", b"[") or (IDENTIFIER.fullmatch(value[:200]) and _digit_runs(value) < 2)):
        return False
    if lead[1:4].lower() == b"key" and not re.search(rb"(?i)api|secret|access|private", before):
        # Most names that end in "key" are for a cache or a map.
        return not before.endswith(b"cache") and _looks_random(value, 2)
    is_setting = lead.isupper() and b" =" not in lead and b"= " not in lead
    if is_setting and len(value) >= 16 and value.strip(b"0123456789.") and following not in (b";", b","):
        return True
    return _looks_random(value, 1 if is_quoted or is_setting or lead.endswith(b"=") else 2)


def worth_learning(rule: str, value: bytes) -> list[bytes]:
    """What could stand elsewhere in the log with nothing to give it away, and is too long to be there by chance."""
    if rule == "pem":
        lines = re.split(rb"\\+[nrt]|[^A-Za-z0-9+/]", value[:10_000])
        return [line.lstrip(b"+") for line in lines if 20 <= len(line.lstrip(b"+")) <= 100]
    has_shape = rule == "shape" or value.startswith(b"eyJ")
    return [value] if not has_shape and 12 <= len(value) <= 200 else []
