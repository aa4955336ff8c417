"""Cuts samples into reaches, one for each goal, and resamples them at the primitive's rate."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import savgol_filter

from envs.robots.arm import Arm
from envs.robots.robot import Robot
from envs.simulation.reaching import SAMPLE_PERIOD, reaching_goals, reaching_seconds
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import GOAL_SEED
from orchestrator.inputs.recordings.samples import Samples, is_header, read_samples
from orchestrator.inputs.recordings.sheets import read_sheets
from pipelines.alignment.recording import Recording, interpolate, state_columns

FEWEST_REACHES, MOST_REACHES = 20, 50_000
_FEWEST_SAMPLES = 4
#: In seconds; samples further apart than this mean a gap, or a clock in other units.
_LONGEST_GAP = 0.5
_LONGEST_REACH = 60.0


class _Reach(NamedTuple):
    samples: Samples
    rows: np.ndarray
    times: np.ndarray
    number: float | None = None


def import_recordings(
    paths: Sequence[Path], arm: Arm, degrees: bool, rate: float | None, count: int | None
) -> Recording:
    """`rate` is for files with no clock. `count` is the number of goals that were played."""
    files = [
        read_samples(sheet, arm, degrees)
        for path in paths
        for sheet in read_sheets(path, partial(is_header, arm))
    ]
    reaches = [reach for samples in files for reach in _split(samples, rate)]
    if len(files) == 1 and files[0].reaches is None:
        reaches = _cut_by_goal_list(reaches[0])
    elif all(reach.number is not None for reach in reaches):
        reaches = _in_order(reaches)
    where = str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if count is not None and len(reaches) != count:
        raise BadInputError(f"{where}: {len(reaches)} reaches cannot pair with {count} goals")
    if not FEWEST_REACHES <= len(reaches) <= MOST_REACHES:
        raise BadInputError(
            f"{where}: {len(reaches)} reaches; it takes {FEWEST_REACHES} to {MOST_REACHES:,}"
        )
    times, states = zip(*map(_resample, reaches), strict=True)
    return Recording(state_columns(arm), list(times), list(states))


def _split(samples: Samples, rate: float | None) -> Iterator[_Reach]:
    sheet, rows, times = samples.sheet, np.arange(len(samples.positions)), samples.times
    if times is None:
        if rate is None and not sheet.bare:
            raise BadInputError(f"{sheet.path} has no time column, such as time_s; give --rate")
        times = rows / (rate or 1 / SAMPLE_PERIOD)
    numbers = np.zeros(len(rows)) if samples.reaches is None else samples.reaches
    for part in np.split(rows, np.flatnonzero(np.diff(numbers)) + 1):
        steps = np.diff(times[part])
        if (steps < 0).any():
            raise sheet.complain(part[np.argmax(steps < 0) + 1], "time runs backwards")
        if (steps > _LONGEST_GAP).any():
            row = np.argmax(steps > _LONGEST_GAP)
            cause = f"time jumps by {steps[row]:g} s; name other units as time_ms or time_ns"
            raise sheet.complain(part[row + 1], cause)
        part = part[np.append(True, steps > 0)]
        number = None if samples.reaches is None else samples.reaches[part[0]]
        yield _Reach(samples, part, times[part] - times[part[0]], number)


def _in_order(reaches: list[_Reach]) -> list[_Reach]:
    """A missing or repeated reach would pair every later one with the wrong goal."""
    reaches = sorted(reaches, key=lambda reach: reach.number or 0)
    first = 1 if reaches[0].number == 1 else 0
    for expected, reach in enumerate(reaches, first):
        if reach.number != expected:
            cause = (
                f"reach {reach.number:g} stands where {expected} should,"
                " so the pairs would be unequal"
            )
            raise reach.samples.sheet.complain(reach.rows[0], cause)
    return reaches


def _cut_by_goal_list(stream: _Reach) -> list[_Reach]:
    """One unbroken recording is taken to play the goal list from its start, without pauses."""
    ends = np.cumsum(reaching_seconds(reaching_goals(MOST_REACHES + 1, GOAL_SEED)))
    ends = ends[ends <= stream.times[-1] + 2 * SAMPLE_PERIOD]
    starts = np.append(0, ends[:-1])
    firsts = np.searchsorted(stream.times, starts + 1e-6) - 1
    lasts = np.searchsorted(stream.times, ends - 1e-6) + 1
    return [
        _Reach(stream.samples, stream.rows[first:last], stream.times[first:last] - start)
        for start, first, last in zip(starts, firsts, lasts, strict=False)
    ]


def _resample(reach: _Reach) -> tuple[np.ndarray, np.ndarray]:
    samples, duration = reach.samples, reach.times[-1]
    if len(reach.rows) < _FEWEST_SAMPLES or not 4 * SAMPLE_PERIOD <= duration <= _LONGEST_REACH:
        cause = f"the reach that starts here has {len(reach.rows)} samples over {duration:.3g} s"
        raise samples.sheet.complain(reach.rows[0], f"{cause}; one takes about a second")
    times = SAMPLE_PERIOD * np.arange(round(duration / SAMPLE_PERIOD) + 1)
    positions = interpolate(times, reach.times, samples.positions[reach.rows])
    velocities = interpolate(times, reach.times, samples.velocities[reach.rows])
    derived = savgol_filter(positions, 5, 3, deriv=1, delta=SAMPLE_PERIOD, axis=0)
    # Drivers that do not measure velocity often report zeros.
    missing = np.isnan(velocities).any(axis=0) | ~velocities.any(axis=0)
    return times, np.hstack([positions, np.where(missing, derived, velocities)])


def distance_from_goals(recording: Recording, robot: Robot) -> float:
    """The median distance, in radians, from a reach's last posture to the goal list's."""
    postures = robot.reach(reaching_goals(len(recording.states), GOAL_SEED)[1:])
    ends = np.array([states[-1, : recording.dof] for states in recording.states])
    return float(np.median(np.abs(ends - postures / robot.joint_scale).max(axis=1)))
