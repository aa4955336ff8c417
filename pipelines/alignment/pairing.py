"""Which state of one robot corresponds to which state of another."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.alignment.recording import Recording, interpolate

#: Every tenth trajectory is never trained on.
HELD_OUT = 10


class AlignmentError(RuntimeError):
    """Two robots cannot be aligned well enough to transfer anything."""


class PoorFitError(AlignmentError):
    """The bases came out badly, and might not from other initial weights."""


class Pairs(NamedTuple):
    """Two robots' states, paired by row. A state is joint positions, then joint velocities."""

    states: tuple[np.ndarray, np.ndarray]
    #: Where each row came from: its `trajectory`, and whatever else is worth storing.
    origin: pd.DataFrame
    #: Numbers about the pairing, for the `alignments` table.
    figures: Mapping[str, float] = MappingProxyType({})

    def part(self, held_out: bool) -> list[np.ndarray]:
        """Each robot's states that are held out, or else those to train on."""
        rows = (self.origin["trajectory"].to_numpy() % HELD_OUT == 0) == held_out
        return [states[rows].astype(np.float32, copy=False) for states in self.states]


def pair_by_time(first: Recording, second: Recording) -> Pairs:
    """States at the same time after the start of a reach correspond (equation 4.1)."""
    times = first.times[: len(second.times)]
    return pair_at(first, second, times, np.ones(len(times)))


def pair_at(
    first: Recording, second: Recording, matched_times: list[np.ndarray], ratios: np.ndarray
) -> Pairs:
    """Pair each of `first`'s samples with `second`'s state at a given time of the same reach.

    `matched_times` has those times for each reach, and `ratios` how many times as fast `second`
    moves in it, by which its velocities are divided.
    """
    count = len(matched_times)
    lengths = [len(times) for times in matched_times]
    reaches = map(interpolate, matched_times, second.times, second.states)
    matched = np.vstack([states.astype(np.float32) for states in reaches])
    speed_ratio = np.repeat(ratios, lengths)
    matched[:, second.dof :] /= speed_ratio[:, None]
    origin = {
        "trajectory": np.repeat(np.arange(count), lengths),
        "first_time_s": np.concatenate(first.times[:count]),
        "second_time_s": np.concatenate(matched_times),
        "speed_ratio": speed_ratio,
    }
    states = np.vstack(first.states[:count]), matched
    figures = {"speed_ratio": float(np.median(speed_ratio))}
    return Pairs(states, pd.DataFrame(origin, copy=False), figures)
