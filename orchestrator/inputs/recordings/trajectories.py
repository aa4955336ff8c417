"""A stretch of a file's samples, and its states at the rate of the reaching primitive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyvander

from envs.simulation.reaching import SAMPLE_PERIOD
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.samples import OVERSHOOT, TURN, Samples, turns_freely
from pipelines.alignment.recording import interpolate

FEWEST_SAMPLES = 4
SHORTEST = 4 * SAMPLE_PERIOD

_FIVE = SAMPLE_PERIOD * np.arange(-2, 3)
#: From five evenly spaced values to the slope, at each of them, of the cubic that fits them best.
_SLOPES = (polyvander(_FIVE, 2) * [1, 2, 3]) @ np.linalg.pinv(polyvander(_FIVE, 3))[1:]


def rates_of(positions: np.ndarray) -> np.ndarray:
    """The Savitzky-Golay derivative of five or more rows. SciPy's fits anew for every call."""
    middle = sliding_window_view(positions, 5, axis=0) @ _SLOPES[2]
    return np.vstack([_SLOPES[:2] @ positions[:5], middle, _SLOPES[3:] @ positions[-5:]])


@dataclass(frozen=True)
class Trajectory:
    """One reach or episode. Its rows may begin a little before `start`, and run past its end."""

    samples: Samples
    rows: slice
    #: On the file's clock, in seconds.
    start: float
    duration: float
    #: The joints' positions in the middle of the workspace, which says which turn each is on.
    home: np.ndarray

    @staticmethod
    def of(samples: Samples, rows: slice, home: np.ndarray) -> "Trajectory":
        times = samples.times[rows]
        return Trajectory(samples, rows, times[0], times[-1] - times[0], home)

    def between(self, start: float, end: float) -> "Trajectory":
        """The part from one of its own `times` to another."""
        first = max(np.searchsorted(self.times, start + 1e-6) - 1, 0)
        last = min(np.searchsorted(self.times, end - 1e-6) + 1, len(self.times))
        rows = slice(self.rows.start + first, self.rows.start + last)
        return Trajectory(self.samples, rows, self.start + start, end - start, self.home)

    @property
    def label(self) -> float | None:
        return None if self.samples.labels is None else self.samples.labels[self.rows.start]

    @cached_property
    def times(self) -> np.ndarray:
        return self.samples.times[self.rows] - self.start

    @cached_property
    def positions(self) -> np.ndarray:
        """With joints that wrap unwrapped, on the turn that is nearest to `home`."""
        positions, arm = self.samples.positions[self.rows], self.samples.arm
        # Some drivers give every hinge from 0 to a whole turn, whatever its limits.
        upper = np.array([joint.range[1] for joint in arm.joints]) + OVERSHOOT
        highest, lowest = np.fmax.reduce(positions), np.fmin.reduce(positions)
        hinges = np.array([joint.kind == "hinge" for joint in arm.joints])
        positive = hinges & (lowest >= 0) & (highest > upper) & (highest < TURN + 0.01)
        wraps = turns_freely(arm) | positive
        if not wraps.any():
            return positions
        steps = np.nan_to_num(np.diff(positions, axis=0, prepend=positions[:1]))
        unwrapped = positions - TURN * np.cumsum(np.round(steps / TURN), axis=0)
        middle = np.median(np.nan_to_num(unwrapped), axis=0)
        return np.where(wraps, unwrapped - TURN * np.round((middle - self.home) / TURN), positions)

    @property
    def velocities(self) -> np.ndarray:
        return self.samples.velocities[self.rows]

    def complain(self, sample: int, cause: str) -> BadInputError:
        return self.samples.sheet.complain(self.rows.start + sample, cause)

    def at(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values`, a row for each sample, read off at `times`. Rows with NaN are passed over."""
        usable = np.append(True, np.diff(self.times) > 0) & ~np.isnan(values).any(axis=1)
        if not usable.any():
            return np.full((len(times), values.shape[1]), np.nan)
        return interpolate(times, self.times[usable], values[usable])

    @property
    def even_times(self) -> np.ndarray:
        return SAMPLE_PERIOD * np.arange(round(self.duration / SAMPLE_PERIOD) + 1)

    def states(self, measured: np.ndarray) -> np.ndarray:
        """Positions and velocities at `even_times`; derived for joints that are not `measured`."""
        positions = self.at(self.even_times, self.positions)
        velocities = self.at(self.even_times, np.nan_to_num(self.velocities))
        if not measured.all():
            velocities = np.where(measured, velocities, rates_of(positions))
        return np.hstack([positions, velocities])


def labelled_trajectories(samples: Samples, home: np.ndarray) -> list[Trajectory]:
    """One for each run of rows with the same label, or the whole file if it has no labels."""
    changes = np.flatnonzero(np.diff([] if samples.labels is None else samples.labels)) + 1
    edges = [0, *changes, len(samples.times)]
    return [Trajectory.of(samples, rows, home) for rows in map(slice, edges, edges[1:])]
