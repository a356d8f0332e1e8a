"""Which verdicts each mode seeks, and what that is expected to take."""

import hashlib
import math
from collections.abc import Iterator

from benchmark.frontalk.task import Dialogue, Place
from benchmark.judging import FULL, Workload

FINAL, SAMPLE = "final", "sample"
MODES = {FULL: "in full", FINAL: "final turn only", SAMPLE: "sampled tests"}
SINGLE_TURN = "single-turn"
SAMPLED_SHARE = 0.2

# The protocol's own guess at the length of a test. Token counts are GPT-4o's.
STEPS_A_TEST, STEPS_A_VISIT = 5, 15
SYSTEM_TOKENS, SCREENSHOT_TOKENS, LIST_TOKENS, REPLY_TOKENS = 750, 765, 200, 90
COMPARISON = Workload(0, 1, 11_000, 700)
BYTES_A_TOKEN = 4.5


def sought(dialogue: Dialogue, condition: str, mode: str) -> Iterator[tuple[int, Place]]:
    """Each verdict, as the turn of the site and the test."""
    places = list(dialogue.places())
    if mode == SAMPLE:
        # The same tests for every submission, so that two samples can be compared.
        shuffled = sorted(places, key=lambda place: hashlib.sha256(f"{dialogue.id} {tuple(place)}".encode()).digest())
        places = sorted(shuffled[: math.ceil(len(places) * SAMPLED_SHARE)])
    for place in places:
        yield dialogue.last_turn, place
        if place.turn < dialogue.last_turn and mode != FINAL and condition != SINGLE_TURN:
            yield place.turn, place


def seeks_usability(mode: str) -> bool:
    return mode != SAMPLE


def workload(definition: bytes, condition: str, mode: str) -> Workload:
    dialogue = Dialogue.decode(definition)
    lengths = [len(turn.intent) for turn in dialogue.turns]
    loads = [
        _episode(STEPS_A_TEST, sum(lengths[: place.turn + 1]) + 500) for _, place in sought(dialogue, condition, mode)
    ]
    if seeks_usability(mode):
        loads += [_episode(STEPS_A_VISIT, len(dialogue.purpose)), COMPARISON, COMPARISON]
    return Workload(*map(sum, zip(*loads, strict=True)))


def _episode(steps: int, opening_bytes: int) -> Workload:
    """Every call sends the episode so far again, with its six newest images."""
    opening = SYSTEM_TOKENS + round(opening_bytes / BYTES_A_TOKEN)
    sent = (opening + n * (LIST_TOKENS + REPLY_TOKENS) + min(n, 6) * SCREENSHOT_TOKENS for n in range(1, steps + 1))
    return Workload(1, steps, sum(sent), steps * REPLY_TOKENS)
