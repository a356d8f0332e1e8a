"""A row's figures for each type of turn and for each turn, pooled as its overall figures are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.plugin import Item
from leaderboard.result_pages import ItemScores
from leaderboard.uncertainty import bootstrap_interval


def break_down(tasks: Mapping[str, list[Item]], rounds: Sequence[Mapping[str, ItemScores]]) -> list[dict[str, Any]]:
    """Each figure is [value, low, high], or only [value] where there are too few dialogues for an interval."""
    runs = [scores for round_ in rounds for scores in round_.values()]
    if not runs or not all("pr" in scores for scores in runs):
        return []
    has_own = all("own" in scores for scores in runs)
    counts = [_counts(items, [round_.get(name, {}) for round_ in rounds]) for name, items in tasks.items()]
    every_item = [item for items in tasks.values() for item in items]

    def line(label: str, field: str, value: str) -> dict[str, Any]:
        masks = ([getattr(item, field) == value for item in items] for items in tasks.values())
        sums = [each[:, mask].sum(axis=1) for each, mask in zip(counts, masks, strict=True)]
        tests, passed, passed_at_first, own_passes, net_lost, lost = np.array(sums).T.tolist()
        ratios = {"pr": (passed, tests)}
        if has_own:
            ratios |= {"own": (passed_at_first, tests), "fr": (net_lost, own_passes), "lost": (lost, own_passes)}
        return {"label": label, **{key: _figure(*ratio) for key, ratio in ratios.items() if any(ratio[1])}}

    kinds = sorted({item.kind for item in every_item}, reverse=True)
    turns = sorted({item.group for item in every_item}, key=int)
    return [
        *(line(kind.capitalize(), "kind", kind) for kind in kinds),
        *(line(f"Turn {turn}", "group", turn) for turn in turns),
    ]


def _counts(items: list[Item], runs: list[ItemScores]) -> NDArray[np.float64]:
    """Six counts for each test, over the rounds. A dialogue that a round left out fails every test."""
    final, own = (np.array([scores.get(key) or [0] * len(items) for scores in runs]) for key in ("pr", "own"))
    # The last turn's tests cannot be forgotten.
    is_early = np.array([item.group != items[-1].group for item in items])
    early = is_early * np.array([own, own - final, own * (1 - final)])
    return np.array(np.sum([np.ones_like(final), final, own, *early], axis=1), float)


def _figure(parts: list[float], wholes: list[float]) -> list[float]:
    return [100 * share for share in (sum(parts) / sum(wholes), *(bootstrap_interval(parts, wholes) or ()))]
