"""The affine map that carries one cloud of points onto another drawn from the same distribution.

Clouds are compared by the means of a few hundred waves cos(w·x) and sin(w·x), weighted by the
inverse of their covariance. That is Hotelling's T², whose spread under chance is known, so the
lead of one map over another can be stated in standard errors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import ortho_group

_WAVES, _RIDGE = 128, 1e-3
_STARTS, _CANDIDATES, _STEPS = 400, 6, 15
#: Two maps differ if they put points this far apart, as a share of the cloud's spread.
_DIFFERENT = 0.35
_BEYOND_CHANCE = 3.0


class Match(NamedTuple):
    #: Shape (d + 1, d): see `carry`.
    affine: np.ndarray
    #: How far apart the two clouds' held-out halves still are, in standard deviations.
    mismatch: float
    #: Its lead over the best map that differs, less its own misfit, in standard errors. None if no
    #: other map is allowed.
    margin: float | None
    #: Whether the clouds still differ by more than chance.
    differ: bool


def carry(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return points @ affine[:-1] + affine[-1]


def distance_between(affine: np.ndarray, other: np.ndarray) -> float:
    """The root mean square distance between a whitened cloud's images, over its own spread."""
    return float(np.linalg.norm(affine - other) / np.sqrt(affine.shape[1]))


class Comparison:
    """Compares clouds like `whole` (N, d), through waves that tell its parts apart."""

    def __init__(self, whole: np.ndarray, rng: np.random.Generator) -> None:
        dimensions = whole.shape[1]
        count = min(_WAVES, max(2 * dimensions + 2, len(whole) // 12))
        lengths = rng.uniform(0.5, 3.5, count) / np.sqrt(dimensions)
        self._frequencies = (lengths * rng.normal(size=(dimensions, count))).astype(np.float32)
        # Points a little outside the cloud count too, or a stray one would outweigh all the rest.
        blurred = np.vstack([whole, whole + 0.1 * rng.normal(size=whole.shape)])
        variances, axes = np.linalg.eigh(np.cov(self._waves(blurred).T))
        self._whiten = axes / np.sqrt(variances + _RIDGE)

    def _waves(self, points: np.ndarray) -> np.ndarray:
        angles = points.astype(np.float32) @ self._frequencies
        return np.hstack([np.cos(angles), np.sin(angles)])

    def features(self, points: np.ndarray) -> np.ndarray:
        return self._waves(points) @ self._whiten.astype(np.float32)

    def refine(
        self, moving: np.ndarray, fixed: np.ndarray, affine: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Gauss-Newton from `affine`: the best map met, and its squared distance."""
        goal = self._waves(fixed).mean(axis=0)
        lifted = np.c_[moving, np.ones(len(moving))].astype(np.float32) / len(moving)
        frequencies = np.tile(self._frequencies, 2)
        best, step = (affine, np.inf), np.zeros_like(affine)
        for _ in range(_STEPS):
            waves = self._waves(carry(moving, best[0] + step))
            residual = (waves.mean(axis=0) - goal) @ self._whiten
            if residual @ residual >= best[1]:
                step = step / 3
                continue
            best = best[0] + step, float(residual @ residual)
            cosines, sines = np.hsplit(lifted.T @ waves, 2)
            slopes = np.hstack([-sines, cosines])[:, None] * frequencies
            jacobian = slopes.reshape(affine.size, -1) @ self._whiten
            step = -np.linalg.lstsq(jacobian.T, residual)[0].reshape(affine.shape)
            if np.abs(step).max() < 1e-3:
                break
        return best

    def separation(self, first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
        """The squared distance between the clouds' mean features, less what chance adds to it;
        and that estimate's variance.
        """
        features = self.features(first), self.features(second)
        gap = features[0].mean(axis=0) - features[1].mean(axis=0)
        chance = sum(np.cov(part.T) / len(part) for part in features)
        squared = float(gap @ gap - np.trace(chance))
        least = 2 * np.sum(chance**2)
        return squared, float(max(4 * gap @ chance @ gap - least, least))


def match_clouds(
    moving: np.ndarray,
    fixed: np.ndarray,
    rng: np.random.Generator,
    plausible: Callable[[np.ndarray], bool] = lambda _: True,
    landmarks: tuple[np.ndarray, np.ndarray] | None = None,
) -> Match | None:
    """The best map between two whitened clouds that is `plausible`, and carries the first
    `landmarks` near the second. None if there is no such map.
    """
    comparison, dimensions = Comparison(fixed, rng), moving.shape[1]
    mine, theirs = landmarks or (np.empty((0, dimensions)),) * 2

    def allowed(affine: np.ndarray) -> bool:
        misses = np.linalg.norm(carry(mine, affine) - theirs, axis=1)
        return bool((misses < _DIFFERENT * np.sqrt(dimensions)).all()) and plausible(affine)

    turns = _turns(moving, fixed, mine.T @ theirs, rng)
    # The opposite of a map keeps every length, so it is a rival whatever else is ruled out.
    starts = _distinct([*turns[:1], *(-turn for turn in turns[:1]), *turns], allowed)
    found = [comparison.refine(moving, fixed, start) for start in starts]
    ranked = [affine for affine, _ in sorted(found, key=lambda fit: fit[1]) if allowed(affine)]
    if not ranked:
        return None
    best = ranked[0]
    halves = list(zip(_halves(moving), _halves(fixed), strict=True))
    held_out = [
        comparison.separation(carry(test[0], comparison.refine(*fit, best)[0]), test[1])[0]
        for fit, test in (halves, halves[::-1])
    ]
    mismatch = float(np.sqrt(np.maximum(0, np.mean(held_out))))
    rivals = [affine for affine in ranked if distance_between(affine, best) > _DIFFERENT]
    # Each map has as many free numbers, so all the points may serve to compare them.
    (misfit, variance), *others = (
        comparison.separation(carry(moving, affine), fixed) for affine in (best, *rivals)
    )
    leads = [(other - misfit - max(misfit, 0)) / np.sqrt(variance + more) for other, more in others]
    margin = float(min(leads)) if leads else None
    return Match(best, mismatch, margin, bool(misfit > _BEYOND_CHANCE * np.sqrt(variance)))


def _distinct(affines: list[np.ndarray], allowed: Callable[[np.ndarray], bool]) -> list[np.ndarray]:
    """The first few that are allowed and differ, of the rotations and of the mirror images."""
    kept: dict[bool, list[np.ndarray]] = {False: [], True: []}
    for affine in affines:
        alike = kept[bool(np.linalg.det(affine[:-1]) < 0)]
        if (
            len(alike) < _CANDIDATES
            and all(distance_between(affine, other) > _DIFFERENT for other in alike)
            and allowed(affine)
        ):
            alike.append(affine)
    return kept[False] + kept[True]


def _halves(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Alternate blocks of the log, so that neighbours, which may be alike, stay on one side."""
    first = np.arange(len(points)) * 10 // len(points) % 2 == 0
    return points[first], points[~first]


def _turns(
    moving: np.ndarray, fixed: np.ndarray, pull: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Rotations and mirror images that locally best match the third and fourth cumulants, the
    best first. Each is also drawn towards the matrix `pull`.
    """
    dimensions = moving.shape[1]
    turns = ortho_group.rvs(dimensions, _STARTS, rng)
    cumulants = [(_cumulant(moving, order), _cumulant(fixed, order)) for order in (3, 4)]
    shift = sum(np.linalg.norm(mine) * np.linalg.norm(theirs) for mine, theirs in cumulants)
    for _ in range(40):
        slopes = [_slope(mine, theirs, turns) for mine, theirs in cumulants]
        left, _, right = np.linalg.svd(
            3 * slopes[0] + 4 * slopes[1] + pull + shift / dimensions * turns
        )
        turns = left @ right
    scores = np.einsum("sij,sij->s", sum(_slope(*pair, turns) for pair in cumulants) + pull, turns)
    return [np.vstack([turn, np.zeros(dimensions)]) for turn in turns[np.argsort(-scores)]]


def _cumulant(points: np.ndarray, order: int) -> np.ndarray:
    """Of a whitened cloud, scaled so that chance moves both orders alike; shape (d,) * order."""
    dimensions = points.shape[1]
    points = np.clip(points, -4, 4)
    squares = (points[:, :, None] * points[:, None]).reshape(len(points), -1)
    moment = (squares.T @ (points if order == 3 else squares)).reshape((dimensions,) * order)
    if order == 3:
        return moment / len(points) / np.sqrt(6)
    pairs = np.multiply.outer(np.eye(dimensions), np.eye(dimensions))
    gaussian = pairs + pairs.swapaxes(1, 2) + pairs.swapaxes(1, 3)
    return (moment / len(points) - gaussian) / np.sqrt(24)


def _slope(mine: np.ndarray, theirs: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The inner product of `mine`, turned, with `theirs`, less one factor of the turn."""
    count, dimensions, _ = turns.shape
    turned = theirs.reshape(1, dimensions, -1)
    for _ in range(theirs.ndim - 1):
        turned = (turns @ turned).swapaxes(1, 2).reshape(count, dimensions, -1)
    return mine.reshape(dimensions, -1) @ turned.swapaxes(1, 2)
