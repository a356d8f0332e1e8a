from django import template

from replays import summary
from replays.formats.recognition import FORMAT_NAMES
from replays.formats.steps import WORK_KINDS

register = template.Library()
register.filter("replay_duration", summary.duration)
register.filter("replay_count", summary.count)
register.filter("replay_dollars", summary.dollars)


@register.filter
def replay_format(key: str) -> str:
    return FORMAT_NAMES.get(key, key)


@register.filter
def work_in_order(counts: dict[str, int]) -> list[tuple[str, int]]:
    """PostgreSQL does not keep the order of a JSON object's keys."""
    return [(kind, counts[kind]) for kind in WORK_KINDS if counts.get(kind)]
