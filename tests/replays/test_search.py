import random

import pytest

from replays import search
from replays.search import find_steps, snippet
from replays.store import writer
from tests.replays import logs


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(writer, "BLOCK_BYTES", 300)
    monkeypatch.setattr(writer, "STEP_BLOCK_BYTES", 600)


@pytest.mark.parametrize(
    ("query", "steps"),
    [
        ("MOCKUP", [1]),
        ("inputs/home.png", [3]),
        ("buy now", [5]),
        ("<h1>store", [6]),
        ("1 failing", [7]),
        ("colour", [8]),
        (logs.ROOT.replace("marguerite", "user") + "/a.css", [9]),
        ("marguerite", []),
        ("tool_use_id", []),
    ],
)
def test_search_reads_what_steps_show(replay_of, query, steps):
    assert find_steps(replay_of(logs.claude()), query).numbers == steps


def test_search_over_many_blocks_agrees_with_reading_everything(replay_of, small_blocks):
    chance = random.Random(5)
    words = ["alpha", "Beta", "GAMMA", "straße", "é", "<b>", "\n"]
    texts = ["".join(chance.choices(words, k=chance.choice([3, 9, 90]))) + "." for _ in range(60)]
    waiting, answer = logs.claude_call("long", "Bash", {"command": "x"}, "alphaBeta" * 5)
    replay = replay_of([logs.claude_init(), waiting, *map(logs.claude_text, texts), answer])
    assert replay.index.has_grams
    for query in ("alphabeta" * 2, "STRASSEé", "É<B>", "gammagammagamma", "delta", "a<"):
        shown = enumerate(["alphaBeta" * 5, *texts], 1)
        expected = [number for number, text in shown if query.casefold() in text.casefold()]
        found = find_steps(replay, query)
        assert found.numbers == (expected[: len(found.numbers)] if found.stopped_early else expected)
    assert [replay.step(number).text for number in range(2, 62)] == texts
    assert replay.raw_events(replay.step(1))[1].count(b"alphaBeta") == 5


def test_a_search_that_stops_early_can_go_on(replay_of, small_blocks, monkeypatch):
    monkeypatch.setattr(search, "MOST_MATCHES", 7)
    replay = replay_of([logs.claude_init(), *(logs.claude_text("again " * 20) for _ in range(10))])
    assert find_steps(replay, "again") == ([1, 2, 3, 4, 5, 6, 7], True)
    assert find_steps(replay, "again", lambda number: number > 7) == ([8, 9, 10], False)


def test_a_snippet_keeps_letter_case(replay_of):
    replay = replay_of(logs.claude())
    assert snippet(replay.step(1), replay.root, "MOCKUP") == ("The ", "mockup", " first.")
