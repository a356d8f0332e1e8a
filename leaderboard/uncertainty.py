"""How far a score can be trusted. Anchors of one app fail together, so the unit of chance is the task."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95
RESAMPLES = 10_000
SEED = 0
# Resampling fewer says little: from two tasks, the interval holds the truth only half the time.
FEWEST_TASKS = 5
# Scores closer than this differ only by rounding.
EPSILON = 1e-9


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > EPSILON or self.high < -EPSILON


def bootstrap_interval(task_scores: Sequence[float]) -> tuple[float, float] | None:
    """The percentile interval of the mean. The same scores, in any order, give the same interval."""
    count = len(task_scores)
    if count < FEWEST_TASKS:
        return None
    draws = np.random.default_rng(SEED).integers(count, size=(RESAMPLES, count))
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(np.sort(task_scores)[draws].mean(axis=1), [tail, 1 - tail])
    return float(low), float(high)


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Difference | None:
    """The mean of first − second, task by task, with Student's interval."""
    if len(first) < 2:
        return None
    gaps, margins = _gaps_and_margins(np.array([first, second]))
    gap, margin = float(gaps[0, 1]), float(margins[0, 1])
    return Difference(gap, gap - margin, gap + margin)


def ties(task_scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Given entrants × tasks, which pairs of entrants cannot be told apart."""
    gaps, margins = _gaps_and_margins(task_scores)
    return np.abs(gaps) <= margins + EPSILON


def _gaps_and_margins(task_scores: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    count = task_scores.shape[1]
    means = task_scores.mean(axis=1)
    # Var(a − b) = Var a + Var b − 2 Cov(a, b) gives every pair from one matrix product.
    # einsum stays on this thread, where np.cov would wake a pool of them for so little.
    centred = task_scores - means[:, None]
    covariance = np.einsum("at,bt->ab", centred, centred) / (count - 1)
    variances = covariance.diagonal()
    spread = np.sqrt(np.maximum(variances[:, None] + variances - 2 * covariance, 0) / count)
    return means[:, None] - means, student_critical_value(count - 1) * spread


@functools.cache
def student_critical_value(degrees: int) -> float:
    """The t whose two-sided coverage is `CONFIDENCE`.

    With t = √degrees · tan θ, Student's density becomes cos θ to the power degrees − 1 on a finite range.
    """
    angles = np.linspace(0, math.pi / 2, 200_001)
    area = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(CONFIDENCE * area[-1], area, angles[1:]))
