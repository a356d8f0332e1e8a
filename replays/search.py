"""Finds the steps that hold a text, ignoring letter case."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import re2

from replays.bodies import Replay
from replays.formats.steps import Step
from replays.formats.workspace import shorten
from replays.store.layout import TextBlock, block_threads
from replays.store.text import SLICE, blocks_that_may_hold, folded, searchable

BLOCKS_AT_ONCE = 16
MOST_MATCHES = 500
# Once it has a screenful, a search of a large log stops early. The reader can go on from there.
ENOUGH_MATCHES = 20
ENOUGH_BLOCKS = 16


class Found(NamedTuple):
    numbers: Sequence[int]
    # There may be more after the last.
    stopped_early: bool = False


def find_steps(replay: Replay, query: str, wanted: Callable[[int], bool] = bool) -> Found:
    """The numbers of the wanted steps that hold `query`, in order."""
    needle, blocks = folded(shorten(replay.root, query)), replay.index.text_blocks
    candidates = list(range(len(blocks)))
    if replay.index.has_grams:
        candidates = blocks_that_may_hold(replay.folder.unpack("grams"), needle)
    first_wanted = {block: min(filter(wanted, blocks[block].steps), default=0) for block in candidates}
    candidates = sorted(filter(first_wanted.__getitem__, candidates), key=first_wanted.__getitem__)

    # Unlike bytes.find, RE2 lets the other threads run, and is as quick for one letter as for many.
    pattern = re2.compile(re2.escape(needle))

    def scan(block: int) -> list[int]:
        text = replay.folder.unpack(f"text-{block}")
        return list(filter(wanted, _steps_with(pattern, text, blocks[block])))

    found: list[int] = []
    for start in range(0, len(candidates), BLOCKS_AT_ONCE):
        # A call is stored when its result comes, so a block not yet read can still hold an early step.
        certain = found[: bisect_left(found, first_wanted[candidates[start]])]
        if len(certain) >= (ENOUGH_MATCHES if start >= ENOUGH_BLOCKS else MOST_MATCHES):
            return Found(certain[:MOST_MATCHES], stopped_early=True)
        found = sorted(chain(found, *block_threads().map(scan, candidates[start : start + BLOCKS_AT_ONCE])))
    return Found(found[:MOST_MATCHES], stopped_early=len(found) > MOST_MATCHES)


def _steps_with(pattern: Any, text: bytes, block: TextBlock) -> Iterator[int]:
    following = 0
    while following < len(block.offsets) and (match := pattern.search(text, block.offsets[following])):
        following = bisect_right(block.offsets, match.start())
        yield block.steps[following - 1]


def locate(text: str, query: str) -> int:
    """Where `query` first stands in `text`, or -1. A few letters fold into two, which shifts the answer slightly."""
    needle = query.casefold()
    for start in range(0, len(text) if needle else 0, SLICE):
        if (at := text[start : start + SLICE + len(needle)].casefold().find(needle)) >= 0:
            return min(start + at, len(text))
    return -1


def snippet(step: Step, root: str, query: str) -> tuple[str, str, str]:
    """The first match, between the words before and after it."""
    query = shorten(root, query)
    for text in searchable(step, root, [change.changed_lines() for change in step.changes]):
        if (start := locate(text, query)) >= 0:
            end = start + len(query)
            return text[max(start - 24, 0) : start].rpartition("\n")[2].lstrip(), text[start:end], text[end : end + 80]
    return "", "", ""
