"""How far a score can be trusted. Anchors of one app fail together, so the unit of chance is the task."""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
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


def bootstrap_interval(parts: Sequence[float], wholes: Sequence[float] | None = None) -> tuple[float, float] | None:
    """The percentile interval of Σ parts / Σ wholes, which without wholes is the mean. Order makes no difference."""
    tasks = np.array(sorted(zip(parts, wholes or [1] * len(parts), strict=True))).reshape(-1, 2)
    if np.count_nonzero(tasks[:, 1]) < FEWEST_TASKS:
        return None
    part, whole = (np.einsum("rt,t->r", _times_drawn(len(tasks)), column) for column in tasks.T.astype(float, "C"))
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(part[whole > 0] / whole[whole > 0], [tail, 1 - tail])
    return float(low), float(high)


@functools.lru_cache(maxsize=2)
def _times_drawn(count: int) -> NDArray[np.float64]:
    """How often each resample holds each task."""
    draws = np.random.default_rng(SEED).integers(count, size=(RESAMPLES, count)) + count * np.arange(RESAMPLES)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def linearised(parts: Sequence[float], wholes: Sequence[float]) -> list[float]:
    """A value for each task whose mean is Σ parts / Σ wholes, and whose spread is that ratio's (the delta method).

    So a pooled figure can be tested as a mean is. Where all wholes are equal, these are the tasks' own ratios.
    """
    ratio, usual = sum(parts) / sum(wholes), sum(wholes) / len(wholes)
    return [ratio + (part - ratio * whole) / usual for part, whole in zip(parts, wholes, strict=True)]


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


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """For a share of `count` independent trials. Unlike the usual one, it does not shrink to nothing at 0 and 1."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre, scale = share + z**2 / (2 * count), 1 + z**2 / count
    margin = z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return max((centre - margin) / scale, 0), min((centre + margin) / scale, 1)


def cohens_kappa(answers: Sequence[tuple[bool, bool]]) -> float | None:
    """Two raters' agreement beyond chance. None if chance alone would have them always agree."""
    first, second = np.mean(answers, axis=0).tolist()
    observed, chance = fmean(one == other for one, other in answers), first * second + (1 - first) * (1 - second)
    return (observed - chance) / (1 - chance) if chance < 1 else None
