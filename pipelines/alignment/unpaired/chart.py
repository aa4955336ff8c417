"""Coordinates of an arm's tool, learned from its joint log alone.

People and controllers move a tool from rest to rest along roughly straight lines. So the functions
of the joints that best change in step along every such *stroke* are the tool's own coordinates, up
to an affine map. They are the first solutions of a generalised eigenproblem.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.signal import find_peaks, peak_widths

from pipelines.alignment.recording import Recording, interpolate
from pipelines.alignment.unpaired.polynomial import Monomials, Polynomial, relative_error, thinned

FEWEST_STROKES = 16

#: A stroke begins and ends where its speed is this share of its peak.
_AT_REST = 0.1
#: Each stroke is read at these shares of its time.
_PHASES = np.linspace(0, 1, 7)
#: A coordinate must be steady under errors of this share of the joints' spread.
_JOINT_ERROR = 0.02
#: A coordinate counts if it explains this share of the joints' variance.
_WORTHWHILE = 0.002
_CANDIDATES, _PASSES = 14, 5


class Strokes(NamedTuple):
    """Moves from rest to rest, in the order of the log."""

    #: Joint positions at even shares of each stroke's time, shape (strokes, phases, dof).
    joints: np.ndarray
    seconds: np.ndarray


class Chart(NamedTuple):
    """Coordinates with zero mean and unit covariance over the strokes' ends."""

    of_joints: Polynomial
    to_joints: Polynomial
    strokes: Strokes
    #: How far strokes stray from straight lines in these coordinates, as a share of their length.
    bend: float
    #: What the coordinates leave of the joints unexplained, as a share of their spread.
    unexplained: float

    @property
    def dimensions(self) -> int:
        return self.of_joints.weights.shape[1]

    @property
    def ends(self) -> np.ndarray:
        return self.of_joints(self.strokes.joints[:, -1])

    @property
    def moves(self) -> np.ndarray:
        return self.ends - self.of_joints(self.strokes.joints[:, 0])


def fit_chart(recording: Recording, dimensions: int) -> Chart | None:
    """With up to `dimensions` coordinates. None if the log has fewer than `FEWEST_STROKES`."""
    positions, velocities = np.hsplit(np.vstack(recording.states).astype(float), 2)
    chart, motion = None, velocities
    # The joints' speed is not the tool's, so each chart times the strokes for a better one.
    for _ in range(_PASSES):
        if chart:
            motion = chart.of_joints(positions + 0.01 * velocities) - chart.of_joints(positions)
        strokes = find_strokes(recording, np.linalg.norm(motion, axis=1))
        if len(strokes.seconds) < FEWEST_STROKES:
            return None
        chart = _straighten(strokes, dimensions)
    return chart


def find_strokes(recording: Recording, speeds: np.ndarray) -> Strokes:
    """`speeds` has an entry for each sample of the recording, in any unit."""
    ends = np.cumsum([0, *map(len, recording.states)])
    # A still sample before and after each trajectory keeps every stroke inside one.
    speeds = np.insert(speeds, ends, 0)
    peaks, _ = find_peaks(speeds, height=_AT_REST * np.quantile(speeds, 0.9))
    heights, bounds = speeds[peaks], np.zeros_like(peaks)
    _, _, begins, stops = peak_widths(
        speeds, peaks, 1 - _AT_REST, (heights, bounds, bounds + len(speeds) - 1)
    )
    # A lesser peak of a move spans its highest one, and is dropped.
    kept = [
        stop - begin >= len(_PHASES) and speeds[int(begin) : int(stop) + 1].max() == height
        for begin, stop, height in zip(begins, stops, heights, strict=True)
    ]
    samples = np.delete(np.arange(len(speeds)), ends + np.arange(len(ends)))
    which = np.searchsorted(ends + np.arange(len(ends)), peaks[kept]) - 1
    first, last = samples[ends[which]], samples[ends[which + 1] - 1]
    begins, stops = np.maximum(begins[kept], first), np.minimum(stops[kept], last)
    places = begins[:, None] + _PHASES * (stops - begins)[:, None]
    log = np.c_[np.concatenate(recording.times), np.vstack(recording.states)[:, : recording.dof]]
    read = interpolate(places.ravel(), samples, log).reshape(-1, len(_PHASES), log.shape[1])
    return Strokes(read[..., 1:], read[:, -1, 0] - read[:, 0, 0])


def _straighten(strokes: Strokes, dimensions: int) -> Chart:
    count, phases, dof = strokes.joints.shape
    joints = strokes.joints.reshape(-1, dof)
    monomials = Monomials.over(joints, degree=3)
    terms = monomials(joints)[:, 1:].reshape(count, phases, -1)
    whole, so_far = terms[:, -1] - terms[:, 0], terms[:, 1:-1] - terms[:, :1]
    travel = whole.T @ whole / count
    some = thinned(joints, 2000)
    errors = np.random.default_rng(0).normal(size=some.shape) * np.sqrt(some.var(axis=0).mean())
    shaken = (monomials(some + _JOINT_ERROR * errors) - monomials(some))[:, 1:]
    unsteadiness = shaken.T @ shaken / len(some) + 1e-12 * np.eye(len(travel))
    # The share of the way that is covered by each phase starts as the joints' own.
    weights = np.eye(len(travel))[:, :dof]
    for _ in range(3):
        moved = whole @ weights
        progress = np.einsum("spd,sd->p", so_far @ weights, moved) / np.square(moved).sum()
        astray = (so_far - progress[:, None] * whole[:, None]).reshape(-1, len(travel))
        functions = eigh(travel, astray.T @ astray / len(astray) + unsteadiness)[1][:, ::-1]
        weights = functions[:, :1]
    candidates = monomials(some)[:, 1:] @ functions[:, :_CANDIDATES]
    kept, unexplained = _telling(candidates, some, min(dof, dimensions))
    ends = terms[:, -1] @ functions[:, kept]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(ends.T)))
    whiten = axes / np.sqrt(np.maximum(variances, 1e-12))
    weights = functions[:, kept] @ whiten
    of_joints = Polynomial(monomials, np.vstack([-ends.mean(axis=0) @ whiten, weights]))
    bend = float(np.sqrt(np.square(astray @ weights).mean() / np.square(whole @ weights).mean()))
    return Chart(of_joints, Polynomial.fit(of_joints(joints), joints), strokes, bend, unexplained)


def _telling(candidates: np.ndarray, joints: np.ndarray, most: int) -> tuple[list[int], float]:
    """The first columns of `candidates` that each tell more of the joints than those before, and
    what they leave unexplained. A function of earlier columns tells nothing more.
    """
    candidates = candidates / (candidates.std(axis=0) + 1e-12)

    def unexplained(columns: list[int]) -> float:
        known = candidates[:, columns]
        return relative_error(Polynomial.fit(known, joints, degree=3)(known), joints)

    kept: list[int] = []
    left = 1.0
    for column in range(candidates.shape[1]):
        if kept and (len(kept) == most or left**2 < _WORTHWHILE):
            break
        then = unexplained([*kept, column])
        if not kept or left**2 - then**2 > _WORTHWHILE:
            kept, left = [*kept, column], then
    return kept, left
