import numpy as np
import pytest
from scipy import stats

from leaderboard.charts.points import pareto_front
from leaderboard.uncertainty import (
    bootstrap_interval,
    cohens_kappa,
    linearised,
    paired_difference,
    student_critical_value,
    ties,
    wilson_interval,
)


@pytest.mark.parametrize("degrees", [1, 2, 3, 9, 30, 99, 5000])
def test_critical_values_agree_with_scipy(degrees):
    assert student_critical_value(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-6)


@pytest.mark.parametrize("count", [5, 10, 100])
def test_the_bootstrap_agrees_with_scipy(count):
    scores = np.random.default_rng(count).uniform(size=count)
    theirs = stats.bootstrap((scores,), np.mean, n_resamples=50_000, method="percentile", rng=1).confidence_interval
    assert bootstrap_interval(list(scores)) == pytest.approx(theirs, abs=0.03 * (theirs.high - theirs.low))


def test_the_bootstrap_is_repeatable_in_any_order():
    assert bootstrap_interval([0.1, 0.5, 0.2, 0.9, 0.4]) == bootstrap_interval([0.9, 0.1, 0.4, 0.2, 0.5])


def test_too_few_tasks_give_no_interval():
    assert bootstrap_interval([0.1, 0.5, 0.2, 0.9]) is None
    assert paired_difference([0.9], [0.1]) is None


@pytest.mark.parametrize("count", [2, 3, 10, 100])
def test_paired_differences_agree_with_scipy(count):
    first, second = np.random.default_rng(count).uniform(size=(2, count))
    theirs = stats.ttest_rel(first, second).confidence_interval()
    assert paired_difference(list(first), list(second)) == pytest.approx(((first - second).mean(), *theirs), abs=1e-5)


def test_ties_agree_with_scipy_on_every_pair():
    random = np.random.default_rng(0)
    scores = random.uniform(0, 0.2, (20, 10)) + random.uniform(0, 0.3, (20, 1)) + random.uniform(0, 0.5, 10)
    pairs = [(a, b) for a in range(20) for b in range(20) if a != b]
    expected = [stats.ttest_rel(scores[a], scores[b]).pvalue >= 0.05 for a, b in pairs]
    tied = ties(scores)
    assert [tied[pair] for pair in pairs] == expected
    assert 50 < sum(expected) < 330


def test_equal_rows_tie_and_a_steady_lead_does_not():
    assert not paired_difference([0.1, 0.7, 0.3], [0.1, 0.7, 0.3]).is_clear
    assert paired_difference([0.2, 0.8, 0.4], [0.1, 0.7, 0.3]).is_clear


@pytest.mark.parametrize("seed", range(5))
def test_the_pareto_front_is_what_nothing_dominates(seed):
    points = [tuple(point) for point in np.random.default_rng(seed).integers(6, size=(30, 2)).tolist()]
    undominated = {i for i, p in enumerate(points) if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert set(pareto_front(points)) == undominated


def pooled(seed):
    random = np.random.default_rng(seed)
    wholes = random.integers(5, 42, size=100)
    return random.binomial(wholes, random.beta(2, 2, size=100)), wholes


def test_a_pooled_interval_agrees_with_scipy():
    parts, wholes = pooled(0)
    options = {"paired": True, "n_resamples": 50_000, "method": "percentile", "rng": 1}
    theirs = stats.bootstrap((parts, wholes), lambda p, w, axis: p.sum(axis) / w.sum(axis), **options)
    assert bootstrap_interval(list(parts), list(wholes)) == pytest.approx(theirs.confidence_interval, abs=0.003)


def test_a_pooled_difference_agrees_with_resampling_it():
    first, second = pooled(1), pooled(2)

    def gap(a, b, c, d, axis=0):
        return a.sum(axis) / b.sum(axis) - c.sum(axis) / d.sum(axis)

    theirs = stats.bootstrap((*first, *second), gap, paired=True, method="percentile", rng=1).confidence_interval
    ours = paired_difference(linearised(*first), linearised(*second))
    assert ours.mean == pytest.approx(gap(*first, *second))
    assert ours[1:] == pytest.approx(theirs, abs=0.004)


def test_tasks_with_nothing_to_count_do_not_make_an_interval():
    assert bootstrap_interval([1, 0, 0, 0, 0, 0], [2, 1, 0, 0, 0, 0]) is None


@pytest.mark.parametrize(("right", "count"), [(0, 1), (1, 1), (41, 50), (200, 200)])
def test_wilson_intervals_agree_with_scipy(right, count):
    theirs = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert wilson_interval(right / count, count) == pytest.approx(theirs)


def test_kappa():
    answers = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    assert cohens_kappa(answers) == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert cohens_kappa([(True, True)] * 3) is None
