"""Pairs the states of two logs that share no goals, by the best evidence that they hold."""

import numpy as np
import pandas as pd

from pipelines.alignment.pairing import HELD_OUT, Pairs
from pipelines.alignment.recording import Recording
from pipelines.alignment.unpaired.by_activity import by_activity
from pipelines.alignment.unpaired.by_pose import (
    Correspondence,
    PosedLog,
    by_anchors,
    by_tool_poses,
    span_space,
)
from pipelines.alignment.unpaired.settings import MatchSettings

#: The step of the finite difference that carries a velocity over, in seconds.
_DIFFERENCE = 0.01
#: One log guides in the other's place only if its tool turns this much less, in radians.
_STEADIER = 0.05


def pair_unpaired(
    first: Recording, second: Recording, settings: MatchSettings, dimensions: int = 3
) -> Pairs:
    """Each state of one log, the guide, with the other robot's that would move the tool alike.

    `dimensions` is how many of the tool's coordinates the space is to have.
    """
    swapped = _second_guides(first, second)
    guide, other = (second, first) if swapped else (first, second)
    translate, figures = _correspondence(guide, other, settings, dimensions)
    states = np.vstack(guide.states)
    positions, velocities = np.hsplit(states.astype(float), 2)
    matched = translate(positions)
    rates = (translate(positions + _DIFFERENCE * velocities) - matched) / _DIFFERENCE
    paired = states, np.hstack([matched, rates]).astype(np.float32)
    return Pairs(paired[::-1] if swapped else paired, origin_of(guide), figures)


def origin_of(recording: Recording) -> pd.DataFrame:
    """Each sample's `trajectory`. A log of a few long ones is cut up, so that some is held out."""
    lengths = [len(times) for times in recording.times]
    if len(lengths) < 2 * HELD_OUT:
        lengths = [len(part) for part in np.array_split(np.empty(sum(lengths)), 10 * HELD_OUT)]
    return pd.DataFrame({"trajectory": np.repeat(np.arange(len(lengths)), lengths)})


def _second_guides(first: Recording, second: Recording) -> bool:
    """The guide's motion is what the bases learn, so it is the log with known, steadier poses."""
    if first.tools and second.tools:
        return PosedLog.of(second).turning < PosedLog.of(first).turning - _STEADIER
    return bool(second.tools) and first.anchors is not None


def _correspondence(
    guide: Recording, other: Recording, settings: MatchSettings, dimensions: int
) -> Correspondence:
    if guide.tools and other.tools:
        return by_tool_poses(PosedLog.of(guide), PosedLog.of(other))
    if other.anchors is None or (matching := _matching_joints(guide, other.anchors)) is None:
        return by_activity(guide, other, settings, dimensions)
    # Anchors have the tool down, so they cannot place a tool that turns.
    if guide.tools and dimensions == 3 and span_space(other.anchors):
        return by_anchors(PosedLog.of(guide), other)
    return by_activity(guide, other, settings, dimensions, matching)


def _matching_joints(guide: Recording, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Both robots' joint positions at those of the other's `anchors` that the guide can tell."""
    if guide.tools:
        return PosedLog.of(guide).joints_at(anchors[:, :3]), anchors[:, 3:]
    if guide.anchors is None:
        return None
    mine, theirs = np.nonzero(
        np.abs(guide.anchors[:, None, :3] - anchors[:, :3]).max(axis=2) < 0.01
    )
    return (guide.anchors[mine, 3:], anchors[theirs, 3:]) if len(mine) else None
