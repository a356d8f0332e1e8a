"""Filters that print a figure, or a dash for one that is unknown."""

from collections.abc import Callable
from typing import Any

from django import template
from django.utils.safestring import mark_safe

from leaderboard import formatting

register = template.Library()
UNKNOWN = mark_safe('<span class="unknown" role="img" aria-label="unknown">–</span>')


def _or_unknown(format_known: Callable[..., str]) -> Callable[..., str]:
    def format_any(value: Any, spec: str = "") -> str:
        if value is None or value == "":
            return UNKNOWN
        return format_known(value, spec) if spec else format_known(value)

    return format_any


for _format in (formatting.figure, formatting.signed, formatting.count, formatting.usd, formatting.span):
    register.filter(_format.__name__, _or_unknown(_format))
register.filter("or_unknown", _or_unknown(str))
register.filter("entry", lambda mapping, key: mapping.get(key))
