"""95% intervals: over a cell's episodes, and over seeds."""

import numpy as np

_Z = 1.959963984540054
_RESAMPLES = 2000


def wilson_interval(successes: np.ndarray, episodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (successes + _Z**2 / 2) / (episodes + _Z**2)
    spread = _Z * np.sqrt(successes * (episodes - successes) / episodes + _Z**2 / 4)
    half = spread / (episodes + _Z**2)
    return np.where(successes == 0, 0, centre - half), np.where(
        successes == episodes, 1, centre + half
    )


def bootstrap_interval(values: np.ndarray) -> tuple[float, float]:
    """The percentile interval of the mean. The same values always give the same interval."""
    resamples = np.random.default_rng(0).choice(np.sort(values), (_RESAMPLES, len(values)))
    low, high = np.quantile(resamples.mean(axis=1), [0.025, 0.975])
    return float(low), float(high)
