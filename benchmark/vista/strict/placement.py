"""Strict L: gives each anchor an element of its own, and measures how well that is placed."""

from dataclasses import dataclass

import lap
import numpy as np

from benchmark.vista.boxes import Flags, Floats, areas, as_array, as_box, coverage, distances, ious, overlaps
from benchmark.vista.geometry import Box
from benchmark.vista.record import PageRecord
from benchmark.vista.rules.localization import GOOD_OVERLAP, SOME_OVERLAP
from benchmark.vista.strict.destination import Atlas
from benchmark.vista.strict.drift import align
from benchmark.vista.strict.likeness import Likeness, compare
from benchmark.vista.task import Anchor, MockupPage

# (distance in px, L), for a control that is known to be the right one and for one that only has its size.
IDENTIFIED_LADDER = ((80, 1.0), (200, 0.6), (350, 0.3), (600, 0.15))
LOOKALIKE_LADDER = ((36, 1.0), (72, 0.6), (150, 0.3))
# Footers and composers keep their distance from the foot of the page, whatever its height.
FOOT_OF_PAGE = 400
# Among this many more controls than the design has there, one is bound to be in any given place.
CROWD_RADIUS = 250
CROWD_RATIO = 3
CROWD_ALLOWANCE = 12
# So it is where this share of the page, and so much more of it than in the design, is within reach of a control.
PAVED_SHARE = 0.9
PAVED_EXCESS = 0.15
PAVED_REACH = 40
# A backdrop or a map can fill an honest page by itself.
LARGEST_TILE = 0.1
# A bonus anchor keeps an element that is clearly its own, and yields one that a critical anchor fits as well.
BONUS_WORTH = 0.7


@dataclass(frozen=True)
class Placement:
    expected: Box
    note: str
    element: int | None = None
    localization: float = 0.0


def place(page: MockupPage, record: PageRecord, atlas: Atlas) -> list[Placement]:
    """One placement for each of the page's anchors."""
    likeness = compare(page, record.elements, atlas)
    designed, built = as_array(a.box for a in page.anchors), as_array(element.box for element in record.elements)
    reachable = np.array([not element.obstacle for element in record.elements], dtype=bool)
    usable = likeness.fits & reachable
    identified = likeness.has_testid | (likeness.is_named & likeness.like_size)
    weights = usable * np.where(identified, 1, 0.5 * (likeness.like_size & ~likeness.leads_elsewhere))

    aligned = align(designed, built, weights, page.width)
    places = np.stack([aligned, designed, _from_foot(aligned, designed, page.height, record.screenshot_size[1])])
    by_place = np.stack([_scores(boxes, built, likeness) for boxes in places])
    # On a page of quite another height, only a test id shows that what is at its foot is the design's foot.
    by_place[-1] *= likeness.has_testid | (0.5 <= record.screenshot_size[1] / max(page.height, 1) <= 2)
    scores = by_place.max(axis=0, initial=0) * likeness.fits
    # Blank controls answer for no anchor, but they do make a crowd.
    is_control = (likeness.fits | likeness.is_made_for_it).any(axis=0) & reachable
    crowded = _crowded(built, aligned, is_control) | _is_paved(built[is_control], designed, page, record)
    distance = distances(aligned, built)
    # Of two equally well placed elements, the one that is surely this control wins, and then the closer fit.
    sureness = np.select(
        [likeness.has_testid, likeness.is_named, likeness.leads_elsewhere, likeness.is_made_for_it],
        [1, 0.9, 0.15, 0.6],
        0.3,
    )
    worth = scores * (sureness + 0.05 * ious(aligned, built) + 0.02 / (1 + distance / 50)) * (reachable & ~crowded)
    chosen = _assign(worth * np.array([[1 if anchor.tier == "critical" else BONUS_WORTH] for anchor in page.anchors]))

    placements = []
    for row, anchor in enumerate(page.anchors):
        if (column := chosen.get(row)) is not None:
            expected = as_box(places[by_place[:, row, column].argmax(), row])
            score = float(scores[row, column])
            gap = expected.distance(record.elements[column].box)
            placements.append(
                Placement(expected, "In place." if score == 1 else f"{gap:.0f} px from its place.", column, score)
            )
        else:
            note = _why_none(anchor, record, scores[row], likeness.has_testid[row], crowded, distance[row])
            placements.append(Placement(as_box(aligned[row]), note))
    return placements


def _from_foot(aligned: Floats, designed: Floats, designed_height: float, built_height: float) -> Floats:
    boxes = aligned.copy()
    low = designed[:, 1] > max(designed_height - FOOT_OF_PAGE, designed_height / 2)
    boxes[low, 1] = designed[low, 1] + built_height - designed_height
    return boxes


def _scores(expected: Floats, built: Floats, likeness: Likeness) -> Floats:
    distance, overlap = distances(expected, built), ious(expected, built)
    nested = overlaps(expected, built) >= 0.8 * np.minimum(areas(expected)[:, None], areas(built))

    def climb(ladder: tuple[tuple[int, float], ...]) -> Floats:
        return np.select([distance <= limit for limit, _ in ladder], [score for _, score in ladder])

    plausible = ~likeness.leads_elsewhere
    identified = likeness.has_testid | (likeness.is_named & (likeness.like_size | (distance <= 150) | nested))
    candidates = [
        1.0 * (overlap >= GOOD_OVERLAP),
        0.6 * ((overlap >= SOME_OVERLAP) & (plausible | nested)),
        np.maximum(climb(IDENTIFIED_LADDER), nested * np.where(overlap >= SOME_OVERLAP, 1.0, 0.6)) * identified,
        climb(LOOKALIKE_LADDER) * (likeness.like_size & (plausible | (distance <= LOOKALIKE_LADDER[0][0]))),
    ]
    best: Floats = np.maximum.reduce(candidates)
    return best


def _crowded(built: Floats, aligned: Floats, is_control: Flags) -> Flags:
    if is_control.sum() <= CROWD_RATIO * len(aligned) + CROWD_ALLOWANCE:
        return np.zeros(len(built), dtype=bool)
    controls_near = (distances(built, built[is_control]) <= CROWD_RADIUS).sum(axis=1)
    anchors_near = (distances(built, aligned) <= CROWD_RADIUS).sum(axis=1)
    crowded: Flags = controls_near > CROWD_RATIO * anchors_near + CROWD_ALLOWANCE
    return crowded


def _is_paved(controls: Floats, designed: Floats, page: MockupPage, record: PageRecord) -> bool:
    width, height = record.screenshot_size
    tiles = controls[areas(controls) <= LARGEST_TILE * width * height]
    margin = np.array([0, 0, 2 * PAVED_REACH, 2 * PAVED_REACH])
    usual = coverage(designed + margin, page.width, page.height)
    return coverage(tiles + margin, width, height) > max(PAVED_SHARE, usual + PAVED_EXCESS)


def _assign(worth: Floats) -> dict[int, int]:
    """Rows to columns, one to one, for the greatest total."""
    columns = np.flatnonzero(worth.any(axis=0))
    picks = lap.lapjv(-worth[:, columns], extend_cost=True)[1] if len(columns) else []
    return {row: int(columns[pick]) for row, pick in enumerate(picks) if pick >= 0 and worth[row, columns[pick]] > 0}


def _why_none(
    anchor: Anchor, record: PageRecord, scores: Floats, has_testid: Flags, crowded: Flags, distance: Floats
) -> str:
    if scores.any():
        best = int(scores.argmax())
        if obstacle := record.elements[best].obstacle:
            return f"Its control is {'covered by something else' if obstacle == 'covered' else 'invisible'}."
        if crowded[best]:
            return "Its place is filled with far more controls than the design has, so none stands out as this one."
        return f"The only {anchor.kind} near its place answers for another anchor."
    if has_testid.any():
        return f"The element with its test id is {distance[has_testid].min():.0f} px from its place."
    return f"Nothing near its place is plausibly this {anchor.kind}."
