"""What the judge found in one dialogue, and the counts that PR, FR and UX pool over dialogues."""

from collections.abc import Mapping
from itertools import chain
from typing import Literal

import msgspec
from msgspec import Struct, field

from benchmark.frontalk.task import Dialogue, Kind, Place
from benchmark.llm.budget import Usage
from benchmark.plugin import Scored

# Raise it when the prompts, observations, actions or metrics change: no stored verdict is then used again.
RULES_VERSION = "1"

Ending = Literal["answered", "step limit", "no site", "broken site", "reported"]
ENDINGS: dict[Ending, str] = {
    "answered": "The judge gave its verdict.",
    "step limit": "The judge ran out of steps without a verdict, which counts as a fail.",
    "no site": "This turn has no index.html, so no judge was asked.",
    "broken site": "The home page hung or crashed each time it was opened.",
    "reported": "From the submitter's own result files.",
}
# Each metric is 100 × one count ÷ another, both summed over dialogues.
RATIOS = {
    "pr": ("passed", "tests"),
    "fr": ("net_lost", "own_passes"),
    "lost": ("lost_tests", "own_passes"),
    "ux": ("ux_points", "ux_comparisons"),
}


class Verdict(Struct, frozen=True, omit_defaults=True):
    passed: bool
    ending: Ending
    reason: str = ""
    # The key of the stored episode, if there was one.
    episode: str = ""
    steps: int = 0
    # What the site said to the judge, if it tried to steer it.
    injection: str = ""
    usage: Usage = field(default_factory=Usage)


class Result(Struct, frozen=True, omit_defaults=True):
    """One test. A verdict is None where it was not sought."""

    turn: int
    number: int
    kind: Kind
    # On the site of the test's own turn. For the last turn's tests, the same as `final`.
    own: Verdict | None = None
    # On the last turn's site.
    final: Verdict | None = None

    @property
    def is_lost(self) -> bool:
        return bool(self.own and self.final and self.own.passed and not self.final.passed)


class Comparison(Struct, frozen=True, omit_defaults=True):
    # From the submission's side: 1, 0.5 or 0.
    score: float
    reason: str = ""
    episode: str = ""
    usage: Usage = field(default_factory=Usage)


class Usability(Struct, frozen=True, omit_defaults=True):
    # With the submission shown first, then second.
    comparisons: tuple[Comparison, Comparison]
    # The first-time visit. Its `reason` is the visitor's summary, and `passed` means nothing.
    visit: Verdict | None = None
    # The reference's own visit broke off within a step or two, which makes this an easy win.
    reference_is_cut_short: bool = False


class Report(Struct, frozen=True):
    dialogue: str
    last_turn: int
    # Every test of the dialogue, in order.
    results: list[Result]
    mode: str = "full"
    usability: Usability | None = None
    # The evidence file that shows each turn's home page, by turn.
    screenshots: dict[int, str] = {}
    failure: str = ""

    def counts(self) -> dict[str, float]:
        """A count is left out if a verdict that it needs is unknown."""
        sought = [result for result in self.results if result.final or self.mode != "sample"]
        earlier = [result for result in sought if result.turn < self.last_turn]
        counts: dict[str, float] = {}
        if all(result.final for result in sought):
            counts |= {"passed": sum(_passes(result.final) for result in sought), "tests": len(sought)}
        if any(result.own for result in sought) and all(result.own and result.final for result in earlier):
            own_passes = sum(_passes(result.own) for result in earlier)
            counts["own_passes"] = own_passes
            counts["net_lost"] = own_passes - sum(_passes(result.final) for result in earlier)
            counts["lost_tests"] = sum(result.is_lost for result in earlier)
        if self.usability:
            counts |= {"ux_points": sum(each.score for each in self.usability.comparisons), "ux_comparisons": 2}
        return counts

    def scored(self) -> Scored:
        counts = self.counts()
        shares = {key: 100 * counts[part] / counts[whole] for key, (part, whole) in RATIOS.items() if counts.get(whole)}
        verdicts = {"pr": [result.final for result in self.results], "own": [result.own for result in self.results]}
        item_scores = {
            key: [float(_passes(each)) for each in column] for key, column in verdicts.items() if all(column)
        }
        seen = [*verdicts["own"], *verdicts["pr"], self.usability.visit if self.usability else None]
        injections = dict.fromkeys(verdict.injection for verdict in seen if verdict and verdict.injection)
        flags = tuple(f"The site spoke to its judge: “{text}”" for text in injections)
        return Scored(shares | counts, item_scores, self.encode(), self.failure, flags)

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> "Report":
        return msgspec.json.decode(data, type=cls)


class Breakage(Struct, frozen=True):
    """Which turn broke a test that passed on its own turn and fails on the last."""

    # The first turn whose site fails it. None if the test was not lost.
    broken_by: int | None
    # By the turn of the site, for each one that was judged.
    verdicts: dict[int, Verdict]

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> "Breakage":
        return msgspec.json.decode(data, type=cls)


def results_of(dialogue: Dialogue, verdicts: Mapping[tuple[int, Place], Verdict], has_turns: bool) -> list[Result]:
    """`verdicts` go by the turn of the site and the test. Without turns, only the last site was judged."""
    return [
        Result(
            *place,
            dialogue.turns[place.turn].kind,
            own=verdicts.get((place.turn, place)) if has_turns else None,
            final=verdicts.get((dialogue.last_turn, place)),
        )
        for place in dialogue.places()
    ]


def left_out(tests: int) -> dict[str, float]:
    """The counts of a dialogue that was not submitted: it fails every test and loses both comparisons."""
    return dict.fromkeys(["pr", "ux", *chain(*RATIOS.values())], 0.0) | {"tests": tests, "ux_comparisons": 2}


def _passes(verdict: Verdict | None) -> bool:
    return bool(verdict and verdict.passed)
