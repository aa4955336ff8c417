"""Smooth maps between a few dimensions, fitted by least squares."""

import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

#: A map has at most this many terms, and at least this many rows for each.
_MOST_TERMS, _ROWS_PER_TERM = 220, 8
_HIGHEST_DEGREE = 5


class Monomials(NamedTuple):
    """All products of up to `degree` coordinates of `(x - centre) @ axes`, the constant first."""

    centre: np.ndarray
    axes: np.ndarray
    degree: int

    @staticmethod
    def over(x: np.ndarray, degree: int = _HIGHEST_DEGREE, floor: float = 0.1) -> "Monomials":
        """Along the principal axes of `x` (N, n), of the highest degree that N rows support.

        Axes are brought to unit spread, but one with under `floor` of the widest's stays small,
        so that a ridge keeps a fit from leaning on its noise.
        """
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T)))
        spreads = np.sqrt(np.maximum(variances, floor**2 * variances[-1] + 1e-18))
        most = min(_MOST_TERMS, len(x) / _ROWS_PER_TERM)
        while degree > 1 and math.comb(x.shape[1] + degree, degree) > most:
            degree -= 1
        return Monomials(x.mean(axis=0), axes / (2 * spreads), degree)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        coordinates = np.ascontiguousarray(((x - self.centre) @ self.axes).T)
        terms: dict[tuple[int, ...], np.ndarray] = {(): np.ones(len(x))}
        for degree in range(1, self.degree + 1):
            for factors in combinations_with_replacement(range(len(coordinates)), degree):
                terms[factors] = terms[factors[:-1]] * coordinates[factors[-1]]
        return np.array(list(terms.values())).T


class Polynomial(NamedTuple):
    """A map from rows (N, n) to rows (N, m)."""

    monomials: Monomials
    weights: np.ndarray

    @staticmethod
    def fit(
        x: np.ndarray, y: np.ndarray, degree: int = _HIGHEST_DEGREE, ridge: float = 1e-7
    ) -> "Polynomial":
        monomials = Monomials.over(x, degree)
        terms = monomials(x)
        gram = terms.T @ terms + ridge * len(x) * np.eye(terms.shape[1])
        return Polynomial(monomials, np.linalg.solve(gram, terms.T @ y))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        pieces = np.array_split(x, len(x) // 4096 + 1)
        return np.vstack([self.monomials(piece) @ self.weights for piece in pieces])


def relative_error(estimate: np.ndarray, truth: np.ndarray) -> float:
    """The root mean square error, as a share of the spread of `truth`."""
    return float(np.sqrt(np.square(estimate - truth).mean() / truth.var(axis=0).mean()))


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, spread over them all and in step with no period of theirs."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
