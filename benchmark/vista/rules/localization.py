"""VISTA's L: finds each anchor's element by its pin, or else by where the aligned mockup has it."""

from dataclasses import dataclass

import numpy as np

from benchmark.vista.boxes import Flags, Floats, as_array, as_box, distances, ious
from benchmark.vista.geometry import Box
from benchmark.vista.record import Element
from benchmark.vista.rules.alignment import Alignment, alignments
from benchmark.vista.rules.candidates import candidates, wording
from benchmark.vista.rules.pins import find_pins
from benchmark.vista.task import Anchor, MockupPage
from benchmark.vista.words import share, words

GOOD_OVERLAP, SOME_OVERLAP = 0.3, 0.1
NEAR, FAR = 150, 600
WORD_SHARE = 0.3
TIER_SCORES = {1: 1.0, 2: 0.6, 3: 0.3, 4: 0.15, 5: 0.1}


@dataclass(frozen=True)
class Match:
    expected: Box
    note: str
    element: int | None = None
    tier: int | None = None
    measure: float | None = None
    pinned: bool = False

    @property
    def localization(self) -> float:
        return TIER_SCORES[self.tier] if self.tier else 0.0


def locate(page: MockupPage, elements: list[Element], description: str) -> list[Match]:
    """One match for each of the page's anchors."""
    pins = find_pins(page, elements, description)
    designed, built = as_array(a.box for a in page.anchors), as_array(element.box for element in elements)
    pools = {kind: candidates(elements, kind) for kind in {anchor.type for anchor in page.anchors}}
    eligible = np.zeros((len(designed), len(built)), dtype=bool)
    for row, anchor in enumerate(page.anchors):
        eligible[row, pools[anchor.type]] = True

    is_pinned = np.array([anchor.id in pins for anchor in page.anchors], dtype=bool)
    pinned_to = [pins[anchor.id].element for anchor in page.anchors if anchor.id in pins]
    free, useful = ~is_pinned, eligible[~is_pinned].any(axis=0)
    choices = designed[free], built[useful], eligible[free][:, useful]
    tried = dict.fromkeys(alignments(designed[is_pinned], built[pinned_to]))
    expected = max(tried, key=lambda alignment: _fit_total(alignment, *choices)).apply(designed)

    overlap, distance = _measure(expected, built, eligible)
    matches = []
    for row, anchor in enumerate(page.anchors):
        box = as_box(expected[row])
        if pin := pins.get(anchor.id):
            matches.append(Match(box, f"Pinned by {pin.reason}.", pin.element, tier=1, measure=1.0, pinned=True))
        else:
            matches.append(_match(anchor, box, overlap[row], distance[row], elements, pools[anchor.type]))
    return matches


def _measure(expected: Floats, built: Floats, eligible: Flags) -> tuple[Floats, Floats]:
    return ious(expected, built) * eligible, np.where(eligible, distances(expected, built), np.inf)


def _fit_total(alignment: Alignment, designed: Floats, built: Floats, eligible: Flags) -> int:
    overlap, distance = _measure(alignment.apply(designed), built, eligible)
    best, nearest = overlap.max(axis=1, initial=0), distance.min(axis=1, initial=np.inf)
    return int(np.where(best >= GOOD_OVERLAP, 3, np.where(best >= SOME_OVERLAP, 2, nearest <= NEAR)).sum())


def _match(
    anchor: Anchor, box: Box, overlap: Floats, distance: Floats, elements: list[Element], pool: list[int]
) -> Match:
    if not pool:
        return Match(box, f"The page has no {anchor.kind} at all.")
    if (best := float(overlap.max())) >= SOME_OVERLAP:
        tier, place = (1, "In place") if best >= GOOD_OVERLAP else (2, "Roughly in place")
        return Match(box, f"{place}: {best:.0%} overlap with the design.", int(overlap.argmax()), tier, best)
    if (nearest := float(distance.min())) <= FAR:
        note = f"Nothing is in its place; the nearest control is {nearest:.0f} px away."
        return Match(box, note, int(distance.argmin()), 3 if nearest <= NEAR else 4, nearest)
    described = words(anchor.reasoning)
    shared, negated_index = max((share(described, words(wording(elements[index]))), -index) for index in pool)
    if shared >= WORD_SHARE:
        return Match(box, "Far from its place; found by its wording alone.", -negated_index, 5, shared)
    return Match(box, f"No {anchor.kind} within {FAR} px of its place.")
