"""Comparing texts and addresses by their words."""

import re
from collections.abc import Set
from urllib.parse import urlsplit

SIGN_IN = re.compile(r"(?<![a-z])(sign|log)[ _-]?in(?![a-z])", re.IGNORECASE)
SIGN_UP = re.compile(r"sign[ _-]?up|regist", re.IGNORECASE)
SIGN_OUT = re.compile(r"(?<![a-z])(sign|log)[ _-]?(out|off)(?![a-z])", re.IGNORECASE)


def words(text: str, shortest: int = 3) -> set[str]:
    return {word for word in re.findall(r"[a-z]+", text.lower()) if len(word) >= shortest}


def share(wanted: Set[str], present: Set[str]) -> float:
    return len(wanted & present) / len(wanted) if wanted else 0.0


def similarity(one: str, other: str) -> float:
    """The Jaccard index of two sets that are spelled with spaces."""
    first, second = set(one.split()), set(other.split())
    return len(first & second) / len(first | second) if first or second else 1.0


def local_address(url: str) -> str:
    """A URL without its origin, which differs from one scoring to the next."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"


def route(url: str) -> tuple[str, str]:
    """The path and the query that choose a page. A hash route counts as a path; `/a/index.html` is `/a`."""
    parts = urlsplit(url)
    path, query = parts.path, parts.query
    path = re.sub(r"(/index)?\.html?$", "", path).rstrip("/")
    if parts.fragment.startswith(("/", "!/")):
        hash_path, _, query = parts.fragment.lstrip("!").partition("?")
        path += hash_path.rstrip("/")
    return path or "/", query


def is_absolute(href: str | None) -> bool:
    return (href or "").startswith(("http://", "https://", "//"))
