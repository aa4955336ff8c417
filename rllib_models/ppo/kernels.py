"""The loops of PPO's gradient between its matrix products, compiled by Numba.

Each does in one pass over its float32 arrays what would take NumPy six or more.
"""

import math
from collections.abc import Callable

import numba
import numpy as np

from rllib_models.numba_cache import cached

#: Lambert's continued fraction for tanh(x) / x, cut after eleven terms, as polynomials in x².
#: Unlike the C library's tanh, it compiles to vector instructions. It is within 1e-6.
_ABOVE = tuple(map(np.float32, (1, 2145, 675675, 64324260, 1964187225, 13749310575)))
_BELOW = tuple(map(np.float32, (66, 45045, 7567560, 413513100, 6547290750, 13749310575)))
_ONE, _HALF, _SATURATED = np.float32(1), np.float32(0.5), np.float32(9)


def _compiled(loop: Callable) -> Callable:
    return cached(numba.njit(fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")(loop))


@_compiled
def activate(x: np.ndarray, bias: np.ndarray, slopes: np.ndarray) -> None:
    """Replace `x` (rows, units) by SiLU(x + bias), and fill `slopes` with its derivative."""
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            value = x[i, j] + bias[j]
            half = min(max(_HALF * value, -_SATURATED), _SATURATED)
            a, b, q = _ABOVE, _BELOW, half * half
            above = ((((a[0] * q + a[1]) * q + a[2]) * q + a[3]) * q + a[4]) * q + a[5]
            below = ((((b[0] * q + b[1]) * q + b[2]) * q + b[3]) * q + b[4]) * q + b[5]
            sigmoid = _HALF + _HALF * min(max(half * above / below, -_ONE), _ONE)
            x[i, j] = value * sigmoid
            slopes[i, j] = sigmoid + value * sigmoid * (_ONE - sigmoid)


@_compiled
def through_slopes(gradient: np.ndarray, slopes: np.ndarray, sums: np.ndarray) -> None:
    """Multiply `gradient` (rows, units) by `slopes`, and add its rows to `sums`."""
    for i in range(gradient.shape[0]):
        for j in range(gradient.shape[1]):
            gradient[i, j] *= slopes[i, j]
            sums[j] += gradient[i, j]


@_compiled
def surrogate_gradient(
    means: np.ndarray,
    log_std: np.ndarray,
    actions: np.ndarray,
    old_logp: np.ndarray,
    advantages: np.ndarray,
    clip: float,
    by_log_std: np.ndarray,
) -> None:
    """Of minus equation 4.9: replace `means` by the gradient there, and add to `by_log_std`."""
    rows, size = means.shape
    precision, constant = np.empty(size, np.float32), 0.5 * math.log(2 * math.pi) * size
    for j in range(size):
        precision[j] = math.exp(-log_std[j])
        constant += log_std[j]
    for i in range(rows):
        squares = 0.0
        for j in range(size):
            means[i, j] = (actions[i, j] - means[i, j]) * precision[j]
            squares += means[i, j] * means[i, j]
        ratio = math.exp(-0.5 * squares - constant - old_logp[i])
        clipped = ratio > 1 + clip if advantages[i] > 0 else ratio < 1 - clip
        by_logp = np.float32(0.0 if clipped else -ratio * advantages[i] / rows)
        for j in range(size):
            by_log_std[j] += by_logp * (means[i, j] * means[i, j] - _ONE)
            means[i, j] *= by_logp * precision[j]
