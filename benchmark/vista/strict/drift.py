"""Follows an honest layout as it drifts down a long page, but not one that has been rearranged."""

import numpy as np

from benchmark.vista.boxes import Floats

# A likely element supports an alignment less and less until it is this far from the aligned box.
REACH = 40
SIDEWAYS_SCALES = np.linspace(0.8, 1.2, 9)
SIDEWAYS_SHIFTS = np.linspace(-120, 120, 13)
# Any departure from the design needs more support than one control can give, so a stray one moves no other.
SIDEWAYS_COST = 1.5
JUMP_COST = 1.1
STEP = 8
MAX_OFFSETS = 120
# The share of the gap between two controls by which the page may stretch there for nothing.
FREE_STRETCH = 0.15


def align(designed: Floats, built: Floats, weights: Floats, page_width: float) -> Floats:
    """The designed boxes, moved. `weights` says how likely each element is to be each anchor's control."""
    moved = designed.copy()
    anchors, elements = np.nonzero(weights)
    # Whatever is further off than this, for its depth on the page, is not drift.
    keep = np.abs(built[elements, 1] - designed[anchors, 1]) <= 150 + 0.6 * designed[anchors, 1]
    anchors, elements = anchors[keep], elements[keep]
    if len(anchors):
        support = weights[anchors, elements]
        moved[:, 0] = _sideways(designed[:, 0], anchors, built[elements, 0], support, page_width / 2)
        slack = np.maximum(designed[anchors, 2], built[elements, 2]) / 2 + REACH
        support = support * (np.abs(built[elements, 0] - moved[anchors, 0]) <= slack)
        moved[:, 1] += _downward(designed[:, 1], anchors, built[elements, 1] - designed[anchors, 1], support)
    return moved


def _support(anchors: np.ndarray, count: int, misses: Floats, weights: Floats) -> Floats:
    """Given how far each likely pair misses under each hypothesis, each anchor's best support for each."""
    present, starts = np.unique(anchors, return_index=True)
    best = np.zeros((count, misses.shape[1]))
    best[present] = np.maximum.reduceat(weights[:, None] * np.clip(1 - np.abs(misses) / REACH, 0, 1), starts)
    return best


def _sideways(designed: Floats, anchors: np.ndarray, built: Floats, weights: Floats, middle: float) -> Floats:
    """One stretch about the middle and one shift, for the whole page."""
    scales, shifts = (grid.ravel() for grid in np.meshgrid(SIDEWAYS_SCALES, SIDEWAYS_SHIFTS))
    placed: Floats = middle + (designed[:, None] - middle) * scales + shifts
    totals = _support(anchors, len(designed), placed[anchors] - built[:, None], weights).sum(axis=0)
    totals -= SIDEWAYS_COST * ~(np.isclose(scales, 1) & np.isclose(shifts, 0))
    return placed[:, totals.argmax()]


def _downward(depths: Floats, anchors: np.ndarray, drifts: Floats, weights: Floats) -> Floats:
    """An offset for each anchor: the best-supported path down the page on which controls keep their order."""
    seen, counts = np.unique(np.round(drifts[weights > 0] / STEP) * STEP, return_counts=True)
    offsets = np.unique([0.0, *seen[np.argsort(-counts, kind="stable")[:MAX_OFFSETS]]])
    support = _support(anchors, len(depths), drifts[:, None] - offsets, weights)
    jumps = offsets[:, None] - offsets

    order = np.argsort(depths, kind="stable")
    totals = np.where(offsets == 0, 0.0, -np.inf)
    came_from = []
    for row, gap in zip(order, np.diff(depths[order], prepend=0), strict=True):
        cost = np.minimum(np.maximum(np.abs(jumps) - FREE_STRETCH * gap, 0) / 100 + 0.05 * (jumps != 0), JUMP_COST)
        paths = np.where((jumps >= -60 - 0.7 * gap) & (jumps <= 250 + gap), totals - cost, -np.inf)
        came_from.append(paths.argmax(axis=1))
        totals = paths.max(axis=1) + support[row]

    chosen = np.zeros(len(depths))
    state = totals.argmax()
    for row, previous in zip(order[::-1], came_from[::-1], strict=True):
        chosen[row], state = offsets[state], previous[state]
    return chosen
