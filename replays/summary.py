"""A trajectory's totals, in words and as JSON."""

from typing import Any

from replays.formats.steps import Totals
from replays.models import Trajectory

UNKNOWN = "unknown"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def clock(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def count(number: int | None) -> str:
    return UNKNOWN if number is None else f"{number:,}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def figures(trajectory: Trajectory) -> list[tuple[str, str, str]]:
    """Each total's name, its value, and a remark on how sure it is."""
    tokens = {
        "Input tokens": trajectory.input_tokens,
        "Cache read": trajectory.cache_read_tokens,
        "Cache write": trajectory.cache_write_tokens,
        "Output tokens": trajectory.output_tokens,
    }
    if all(number is None for number in tokens.values()):
        tokens = {"Tokens": trajectory.undivided_tokens}
    return [
        ("Time", duration(trajectory.wall_seconds), ""),
        ("Tool calls", count(trajectory.tool_calls), ""),
        *(
            (name, count(number), "or more" if trajectory.tokens_partial and number else "")
            for name, number in tokens.items()
        ),
        ("Cost", dollars(trajectory.cost_usd), trajectory.get_cost_kind_display()),
    ]


def as_json(trajectory: Trajectory, totals: Totals) -> dict[str, Any]:
    extra: dict[str, Any] = {
        "harness_version": totals.harness_version,
        "tokens_partial": totals.tokens_partial,
        "total_tokens": totals.undivided_tokens,
    }
    reported = totals.reported_cost_usd
    return {
        "format": totals.format or None,
        "model": totals.model or None,
        "tool_calls": totals.tool_calls,
        "input_tokens": totals.tokens.input,
        "cache_read_tokens": totals.tokens.cache_read,
        "cache_write_tokens": totals.tokens.cache_write,
        "output_tokens": totals.tokens.output,
        "reported_cost_usd": None if reported is None else round(reported, 6),
        "wall_seconds": totals.wall_seconds,
        "finished": trajectory.outcome == "success" if trajectory.outcome else None,
        "outcome": trajectory.outcome or None,
        "extra": {key: value for key, value in extra.items() if value} | totals.extra,
        "harness": totals.harness or None,
        "steps": trajectory.step_count,
        "work": trajectory.work_counts,
        "cost_usd": None if trajectory.cost_usd is None else round(trajectory.cost_usd, 6),
        "cost_kind": str(trajectory.cost_kind) or None,
        "notes": trajectory.notes,
    }
