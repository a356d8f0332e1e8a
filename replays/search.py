"""Finds the steps that hold a text, ignoring letter case."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from replays.bodies import Replay
from replays.formats.steps import Step
from replays.formats.workspace import shorten
from replays.store.text import blocks_that_may_hold, folded, searchable

# Fetching and unpacking release the interpreter's lock, so blocks are read side by side.
THREADS = 4
BLOCKS_AT_ONCE = 16


def find_steps(replay: Replay, query: str, *, most: int, wanted: Callable[[int], bool] = bool) -> list[int]:
    """The numbers of the first `most` wanted steps that hold `query`."""
    needle, blocks = folded(shorten(replay.root, query)), replay.index.text_blocks
    candidates = list(range(len(blocks)))
    if replay.index.has_grams:
        candidates = blocks_that_may_hold(replay.folder.unpack("grams"), needle)
    first_wanted = {block: min(filter(wanted, blocks[block].steps), default=0) for block in candidates}
    candidates = sorted(filter(first_wanted.__getitem__, candidates), key=first_wanted.__getitem__)

    def scan(block: int) -> list[int]:
        text = replay.folder.unpack(f"text-{block}")
        return list(filter(wanted, _steps_with(needle, text, blocks[block].steps, blocks[block].ends)))

    found: list[int] = []
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, len(candidates), BLOCKS_AT_ONCE):
            if len(found) == most and found[-1] < first_wanted[candidates[start]]:
                break
            for numbers in pool.map(scan, candidates[start : start + BLOCKS_AT_ONCE]):
                found += numbers
            found = sorted(found)[:most]
    return found


def _steps_with(needle: bytes, text: bytes, steps: list[int], ends: list[int]) -> Iterator[int]:
    at = text.find(needle)
    while 0 <= at < len(text):
        position = bisect_left(ends, at + 1)
        yield steps[position]
        at = text.find(needle, ends[position] + 1)


def locate(text: str, query: str) -> int:
    """Where `query` first stands in `text`, or -1. A few letters fold into two, which shifts the answer slightly."""
    return min(text.casefold().find(query.casefold()), len(text)) if query else -1


def snippet(step: Step, root: str, query: str) -> tuple[str, str, str]:
    """The first match, between the words before and after it."""
    query = shorten(root, query)
    text = searchable(step, root, [change.changed_lines() for change in step.changes])
    start = locate(text, query)
    if start < 0:
        return "", "", ""
    end = start + len(query)
    return text[max(start - 24, 0) : start].rpartition("\n")[2].lstrip(), text[start:end], text[end : end + 80]
