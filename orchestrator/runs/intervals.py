"""95% intervals: over a cell's episodes, and over seeds. Arguments are arrays of one shape.

Seeds are the independent unit, since the transfers of one seed share their bases and modules.
`variance` is always the sample variance between seeds. One seed gives NaN.
"""

import numpy as np

_Z = 1.959963984540054
#: A few seeds cannot show how skewed a figure is, so an interval allows for this much skewness.
_SKEWNESS = 1.5
#: A rate's interval reaches this many squared coefficients of variation further from its bound.
#: It is about twice Johnson's (1978) correction for beta-distributed seeds, since the seeds that
#: miss the tail also understate the spread.
_RATE_SKEW = 6.0
#: The most that it adds, as a share of Student's half-width.
_LONGEST_STRETCH = 0.6
#: How far below the others a weak seed is taken to be, when none was drawn. It is a rate.
_UNSEEN_DROP = 0.04


def wilson_interval(successes: np.ndarray, episodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (successes + _Z**2 / 2) / (episodes + _Z**2)
    spread = _Z * np.sqrt(successes * (episodes - successes) / episodes + _Z**2 / 4)
    half = spread / (episodes + _Z**2)
    return np.where(successes == 0, 0, centre - half), np.where(
        successes == episodes, 1, centre + half
    )


def student_quantile(seeds: np.ndarray) -> np.ndarray:
    """The standard errors on each side of a mean of that many seeds."""
    if not np.any(seeds > 1):  # Importing SciPy would take a quarter of an export's time.
        return np.full(np.shape(seeds), np.nan)
    from scipy.special import stdtrit

    return np.where(seeds > 1, stdtrit(np.maximum(seeds - 1, 1), 0.975), np.nan)


def mean_interval(
    mean: np.ndarray, variance: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Student's interval, widened both ways by the Cornish-Fisher term of a skewed figure."""
    count = np.maximum(seeds, 1)
    skew = _SKEWNESS * (2 * _Z**2 + 1) / (12 * np.sqrt(count))
    half = (student_quantile(seeds) + skew) * np.sqrt(variance / count)
    return mean - half, mean + half


def rate_interval(
    mean: np.ndarray, variance: np.ndarray, seeds: np.ndarray, episodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For a rate that each seed measured on `episodes` episodes. It spans two intervals.

    One is Student's, stretched away from the nearer of 0 and 1, where a rate's long tail lies. The
    other holds when the seeds tie, or all missed that tail: Clopper and Pearson's over all the
    episodes, moved by the largest share of weak seeds that so few draws could have missed.
    """
    if np.isnan(quantile := student_quantile(seeds)).all():
        return quantile, quantile
    from scipy.special import betaincinv

    count = np.maximum(seeds, 1)
    total, spread, towards_tail = count * episodes, mean * (1 - mean), 1 - 2 * mean
    squared_error = np.maximum(variance / count, spread / total)
    half = quantile * np.sqrt(squared_error)
    stretch = _RATE_SKEW * squared_error * towards_tail / np.maximum(spread, 1e-12)
    stretch = np.clip(stretch, -_LONGEST_STRETCH * half, _LONGEST_STRETCH * half)
    unseen = _UNSEEN_DROP * (1 - 0.05 ** (1 / count)) * towards_tail
    won, lost = mean * total, (1 - mean) * total
    pooled_low = np.where(won > 0, betaincinv(won, lost + 1, 0.025), 0)
    pooled_high = np.where(lost > 0, betaincinv(won + 1, lost, 0.975), 1)
    low = np.minimum(mean - half + np.minimum(stretch, 0), pooled_low + np.minimum(unseen, 0))
    high = np.maximum(mean + half + np.maximum(stretch, 0), pooled_high + np.maximum(unseen, 0))
    return np.clip(low, 0, 1), np.clip(high, 0, 1)


def difference_margin(
    first: np.ndarray, second: np.ndarray, paired: bool, episodes: float | None
) -> float:
    """Half the width of the interval of a difference of means. Each array has a value per seed.

    It is Student's; unpaired, with the smaller side's degrees of freedom. For rates, measured on
    `episodes` a seed, it is no less than the episodes' own chance, which matters when seeds tie.
    """
    seeds = min(len(first), len(second))
    if seeds < 2:
        return np.nan
    sides = [first - second] if paired else [first, second]
    error = np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))
    margin = float(student_quantile(np.array(seeds)) * error)
    if episodes is None:
        return margin
    # Agresti and Caffo's variance, which adds a success and a failure to each side.
    totals = np.array([len(first), len(second)]) * episodes + 2
    rates = (np.array([first.sum(), second.sum()]) * episodes + 1) / totals
    return max(margin, _Z * float(np.sqrt((rates * (1 - rates) / totals).sum())))
