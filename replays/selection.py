"""Which steps the viewer lists: the filters and the search in its URL."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import QueryDict

from replays.bodies import Replay
from replays.formats.steps import WORK_KINDS
from replays.search import Found, find_steps
from replays.store.layout import Row

# Steps that are no kind of work are shown as these.
GROUPS = (*WORK_KINDS, "messages", "reasoning", "other")
LONGEST_QUERY = 200
MOST_REMEMBERED = 32
RECENT: dict[tuple[str, "Selection"], Found] = {}


def group_of(row: Row) -> str:
    return row.work or {"prompt": "messages", "message": "messages", "reasoning": "reasoning"}.get(row.kind, "other")


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None


@dataclass(frozen=True)
class Selection:
    query: str = ""
    groups: tuple[str, ...] = ()
    # Only the sub-agent that this step started.
    agent: int | None = None
    # A search lists its first matches after this step.
    skip: int | None = None

    @classmethod
    def from_query(cls, parameters: QueryDict) -> "Selection":
        query = parameters.get("q", "").strip()[:LONGEST_QUERY]
        groups = tuple(group for group in GROUPS if group in parameters.getlist("show"))
        return cls(
            query,
            groups,
            whole_number(parameters.get("agent")),
            whole_number(parameters.get("skip")) if query else None,
        )

    def url(self, **more: str | int | None) -> str:
        parameters = {"q": self.query, "show": self.groups, "agent": self.agent, "skip": self.skip, **more}
        encoded = urlencode({key: value for key, value in parameters.items() if value}, doseq=True)
        return f"?{encoded}" if encoded else ""

    def __bool__(self) -> bool:
        return bool(self.query or self.groups or self.agent)


def select(replay: Replay, selection: Selection) -> Found:
    """The numbers of the chosen steps, in order."""
    if not selection:
        return Found(range(1, len(replay.rows) + 1))
    # Stepping through the matches asks for the same search again and again.
    key = replay.folder.path, selection
    if (found := RECENT.get(key)) is None:
        found = RECENT[key] = _select(replay, selection)
        for stale in list(RECENT)[:-MOST_REMEMBERED]:
            RECENT.pop(stale, None)
    return found


def _select(replay: Replay, selection: Selection) -> Found:
    rows = replay.rows
    if selection.agent:
        family = {selection.agent}
        for row in rows:
            if row.parent in family:
                family.add(row.number)
        rows = [row for row in rows if row.number in family]
    if selection.groups:
        rows = [row for row in rows if group_of(row) in selection.groups]
    numbers = [row.number for row in rows if row.number > (selection.skip or 0)]
    if selection.query:
        return find_steps(replay, selection.query, set(numbers).__contains__)
    return Found(numbers)


def before(numbers: Sequence[int], number: int, count: int = 1) -> Sequence[int]:
    end = bisect_left(numbers, number)
    return numbers[max(end - count, 0) : end]


def after(numbers: Sequence[int], number: int, count: int = 1) -> Sequence[int]:
    start = bisect_right(numbers, number)
    return numbers[start : start + count]
