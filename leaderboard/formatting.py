"""Figures and names as people read them."""

import functools
import re


def figure(value: float, spec: str = ".3f") -> str:
    return format(value, spec).replace("-", "−")


def signed(value: float, spec: str = ".3f") -> str:
    """With its sign, unless it rounds to nothing."""
    return figure(value, f"+{spec}") if float(format(value, spec)) else format(0, spec)


def count(value: float) -> str:
    if value >= 999_500:
        return f"{value / 1e6:.1f}M"
    if value >= 9_950:
        return f"{value / 1e3:.0f}k"
    return f"{value / 1e3:.1f}k" if value >= 999.5 else f"{value:.0f}"


def usd(value: float) -> str:
    return "<$0.01" if 0 < value < 0.005 else f"${value:,.2f}"


def span(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@functools.lru_cache(maxsize=20_000)
def natural_order(text: str) -> tuple[tuple[int, int | str], ...]:
    """Sorts 0.9 before 0.10, and 1.0-rc.1 before 1.0."""
    parts = re.findall(r"[0-9]+|[^\W0-9]+", text.casefold())
    return (*((2, int(part)) if part.isdecimal() else (0, part) for part in parts), (1, 0))
