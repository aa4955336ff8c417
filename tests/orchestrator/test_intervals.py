"""Intervals, against SciPy and against seeded simulations of their coverage."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from orchestrator.runs.intervals import (
    difference_margin,
    mean_interval,
    rate_interval,
    wilson_interval,
)

TRIALS = 20_000
SEEDS = range(2, 11)
#: How the seeds' true success rates are spread.
RATES = {
    "tied at 99.9%": lambda rng, size: np.full(size, 0.999),
    "tied at 99%": lambda rng, size: np.full(size, 0.99),
    "skewed about 99%": lambda rng, size: rng.beta(49.5, 0.5, size),
    "skewed about 95%": lambda rng, size: rng.beta(19, 1, size),
    "skewed about 5%": lambda rng, size: rng.beta(1, 19, size),
    "normal in the logit": lambda rng, size: expit(rng.normal(4, 1, size)),
    "cut off at 100%": lambda rng, size: rng.normal(0.99, 0.02, size).clip(0, 1),
    "one seed in five is weak": lambda rng, size: np.where(rng.random(size) < 0.2, 0.95, 0.998),
    "about 80%": lambda rng, size: rng.normal(0.8, 0.04, size),
    "about 50%": lambda rng, size: rng.beta(5, 5, size),
}
FIGURES = {
    "normal": lambda rng, size: rng.normal(0, 1, size),
    "skewed errors": lambda rng, size: rng.lognormal(0, 0.5, size),
    "skewed returns": lambda rng, size: 3000 - rng.gamma(3, 200, size),
}


def moments(values):
    return values.mean(axis=-1), values.var(axis=-1, ddof=1), np.array(values.shape[-1])


@pytest.mark.parametrize(
    ("successes", "episodes"), [(0, 10), (10, 10), (1, 1), (947, 1000), (3, 8)]
)
def test_wilson_interval_matches_scipy(successes, episodes):
    expected = stats.binomtest(successes, episodes).proportion_ci(method="wilson")
    assert wilson_interval(np.array(successes), np.array(episodes)) == pytest.approx(expected)


@pytest.mark.parametrize("episodes", [100, 1000])
@pytest.mark.parametrize("spread", RATES)
def test_a_rates_interval_covers_the_truth(spread, episodes):
    rng, draw = np.random.default_rng(0), RATES[spread]
    truth = draw(rng, 10**6).mean()
    for seeds in SEEDS:
        rates = rng.binomial(episodes, draw(rng, (TRIALS // 4, seeds))) / episodes
        low, high = rate_interval(*moments(rates), np.array(episodes))
        assert ((low <= truth) & (truth <= high)).mean() >= 0.93, seeds
        assert (low >= 0).all() and (high <= 1).all()


@pytest.mark.parametrize("spread", FIGURES)
def test_an_unbounded_figures_interval_covers_the_truth_and_is_close_to_students(spread):
    rng, draw = np.random.default_rng(0), FIGURES[spread]
    truth = draw(rng, 10**6).mean()
    for seeds in SEEDS:
        values = draw(rng, (TRIALS, seeds))
        low, high = mean_interval(*moments(values))
        assert ((low <= truth) & (truth <= high)).mean() >= 0.93, seeds
        student = 2 * stats.t.ppf(0.975, seeds - 1) * stats.sem(values, axis=1)
        assert ((high - low) / student).max() < 1.2


@pytest.mark.parametrize(
    ("rates", "at_least", "at_most"),
    [
        ([1.0] * 3, 0.97, 1.0),
        ([1.0] * 10, 0.989, 1.0),
        ([0.991, 0.998, 0.995], 0.96, 1.0),
        ([0.99, 0.998], 0.91, 1.0),
        ([0.79, 0.8, 0.81], 0.765, 0.835),
        ([0.46, 0.48, 0.5, 0.52, 0.54], 0.46, 0.54),
    ],
)
def test_seeds_that_agree_give_a_narrow_interval(rates, at_least, at_most):
    low, high = rate_interval(*moments(np.array(rates)), np.array(1000))
    assert at_least <= low < np.mean(rates) <= high <= at_most


def test_a_differences_margin_matches_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 6))
    low, high = stats.ttest_rel(first, second).confidence_interval()
    assert difference_margin(first, second, True, None) == pytest.approx((high - low) / 2)
    low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert 1 < difference_margin(first, second, False, None) / ((high - low) / 2) < 1.2


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("spread", ["tied at 99%", "skewed about 99%", "about 50%"])
def test_equal_methods_are_seldom_told_apart(spread, paired):
    rng = np.random.default_rng(0)
    for seeds in (2, 3, 5, 10):
        trials = rng.binomial(200, RATES[spread](rng, (1500, 2, seeds))) / 200
        apart = [abs(a.mean() - b.mean()) > difference_margin(a, b, paired, 200) for a, b in trials]
        assert np.mean(apart) <= 0.07, seeds
