"""Checks each sample of a trajectory for what no working arm and driver would record."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import maximum_filter1d, median_filter

from orchestrator.inputs.recordings.samples import LONGEST_GAP, OVERSHOOT, turns_freely
from orchestrator.inputs.recordings.trajectories import FEWEST_SAMPLES, Trajectory

#: In radians or metres: more than the coarsest encoder's step.
_SLACK = 0.05
#: In rad/s²: more than an arm brakes or speeds up by.
_ACCELERATION = 20.0
#: In seconds: how long a driver may repeat a reading of a joint that moves.
_STALE = 0.21
#: Velocities are compared with the positions' change over this many seconds.
_WINDOW = 0.2
_FACTORS = {
    180 / np.pi: "look like degrees a second, but the positions like radians",
    np.pi / 180: "look like radians a second, but the positions like degrees",
    30 / np.pi: "look like turns a minute",
    -1.0: "have the opposite sign to the positions' change",
}


def checked_states(trajectory: Trajectory) -> np.ndarray:
    """The trajectory's evenly spaced states, if nothing is wrong with its samples."""
    check_clock(trajectory)
    check_positions(trajectory)
    return trajectory.states(_measured_velocities(trajectory))


def check_clock(trajectory: Trajectory, pauses: bool = False) -> None:
    """With `pauses`, the recording may stop and go on now and then."""
    steps = np.diff(trajectory.times)
    if (steps < 0).any():
        raise trajectory.complain(int(np.argmax(steps < 0)) + 1, "time runs backwards")
    if len(steps) >= FEWEST_SAMPLES and not steps.any():
        raise trajectory.complain(1, "time stands still; the clock may have lost its last digits")
    gaps = steps > LONGEST_GAP
    always = gaps.sum() > (steps > 0).sum() / 2
    if always or (gaps.any() and not pauses):
        hint = "name other units as time_ms or time_ns" if always else "samples are missing"
        raise trajectory.complain(
            int(gaps.argmax()) + 1, f"time jumps by {steps[gaps][0]:g} s; {hint}"
        )


def check_positions(trajectory: Trajectory) -> None:
    samples, q = trajectory.samples, trajectory.positions
    _check_numbers(trajectory, np.isnan(q), samples.columns.positions)
    if len(q) > 1:
        _check_jumps(trajectory)
    lower, upper = np.array([joint.range for joint in samples.arm.joints]).T
    outside = ((q < lower - OVERSHOOT) | (q > upper + OVERSHOOT)) & ~turns_freely(samples.arm)
    if found := _first(outside):
        row, joint = found
        raise trajectory.complain(
            row,
            f"{samples.arm.joint_names[joint]} is at {q[found]:.4g} rad, outside its range of"
            f" {lower[joint]:.3g} to {upper[joint]:.3g}; check the units, and the joint's zero and"
            " direction against the description",
        )


def _first(faulty: np.ndarray) -> tuple[int, int] | None:
    """The row and the joint of the first fault."""
    return divmod(int(faulty.argmax()), faulty.shape[1]) if faulty.any() else None


def _check_numbers(trajectory: Trajectory, bad: np.ndarray, columns: list) -> None:
    if found := _first(bad):
        sheet, row = trajectory.samples.sheet, trajectory.rows.start + found[0]
        raise sheet.complain(row, sheet.not_a_number(row, columns[found[1]]))


def _check_jumps(trajectory: Trajectory) -> None:
    """Refuse steps that are too fast, single readings that are off, and readings that stick."""
    arm, q, times = trajectory.samples.arm, trajectory.positions, trajectory.times
    steps, periods = np.diff(q, axis=0), np.diff(times)
    # Stamps may come in bursts, and a logger may repeat a reading, so an interval is no shorter
    # than the usual one, and counts from the last change.
    period = np.maximum(periods, periods.mean())[:, None]
    changed = np.maximum.accumulate(np.where(steps != 0, times[1:, None], times[0]))
    held = times[:-1, None] - np.vstack([np.full(arm.dof, times[0]), changed[:-1]])
    slack = _SLACK + 8 * trajectory.samples.noise[0]
    speeds = np.array([joint.speed for joint in arm.joints])
    stale = np.minimum(held.min(axis=1, keepdims=True), _STALE)

    too_fast = np.abs(steps) > 2 * slack + 2 * speeds * (period + stale)
    # The median of five follows any steady motion exactly, and lags only where a joint turns.
    off = np.abs(q - median_filter(q, (5, 1), mode="nearest"))[1:]
    lone = off > slack + _ACCELERATION * (2 * maximum_filter1d(period, 5, axis=0)) ** 2 / 2
    stuck = (held > _STALE) & (np.abs(steps) > _SLACK + _ACCELERATION * period**2 / 2)
    if not (found := _first(too_fast | lone | stuck)):
        return
    row, joint = found
    name, before, after = arm.joint_names[joint], q[row, joint], q[row + 1, joint]
    cause = f"{name} jumps from {before:.4g} to {after:.4g} in {periods[row]:.3g} s"
    if not q[row].any() or not q[row + 1].any():
        row -= not q[row].any()
        cause += "; every joint reads 0, as when a second node publishes the same names"
    elif stuck[found] and not lone[row:, joint][:2].any():
        cause += f", after it read the same for {held[found]:.2g} s; its encoder or driver stalled"
    else:
        cause += ", which the arm cannot do; look for a glitch, or a second publisher"
    raise trajectory.complain(row + 1, cause)


def _measured_velocities(trajectory: Trajectory) -> np.ndarray:
    """Which joints' velocities the file gives. Those must add up to the positions' changes."""
    samples, missing = trajectory.samples, np.isnan(trajectory.velocities)
    # Drivers that do not measure velocity report NaN or zeros.
    measured = np.nan_to_num(trajectory.velocities).any(axis=0)
    if samples.sheet.sparse:
        measured &= ~missing.any(axis=0)
    if not measured.any():
        return measured
    _check_numbers(trajectory, missing & measured, samples.columns.velocities)

    # A slow arm moves too little in a short window, and a wild value is lost in a long one.
    longer = min(trajectory.duration / 5, 10 * _WINDOW)
    for window in (_WINDOW, longer) if longer > 1.5 * _WINDOW else (_WINDOW,):
        if found := _disagreement(trajectory, measured, window):
            if samples.sheet.velocities_in_doubt:
                return np.zeros_like(measured)
            raise trajectory.complain(*found)
    return measured


def _disagreement(
    trajectory: Trajectory, measured: np.ndarray, window: float
) -> tuple[int, str] | None:
    """The first sample after which the velocities do not add up over `window` seconds, and how."""
    samples, times = trajectory.samples, trajectory.times
    sums = cumulative_trapezoid(np.nan_to_num(trajectory.velocities), times, axis=0, initial=0)
    later = np.minimum(np.searchsorted(times, times + window), len(times) - 1)
    claimed, moved = (values[later] - values for values in (sums, trajectory.positions))
    period = (times[-1] - times[0]) / len(times)
    noise = samples.noise[0] + samples.noise[1] * np.sqrt(period * window)
    slack = 0.02 + 0.01 * window + 8 * noise
    # Drivers filter their velocities, which then lag by a share of the motion nearby.
    nearby = maximum_filter1d(np.abs(moved), 2 * round(2 * window / period) + 1, axis=0)
    wrong = np.abs(claimed - moved) > slack + 0.45 * nearby
    factors = (claimed * moved).sum(axis=0) / (np.square(moved).sum(axis=0) + 1e-12)
    out_of_scale = (np.abs(moved).max(axis=0) > 3 * slack) & (np.abs(factors - 1) > 0.3)
    if not (found := _first((wrong | (out_of_scale & (np.abs(moved) > slack))) & measured)):
        return None
    row, joint = found
    known = (text for factor, text in _FACTORS.items() if abs(factors[joint] / factor - 1) < 0.25)
    cause = next(known, None) or (
        f"add up to {claimed[found]:.3g} over the next {window:.2g} s,"
        f" but the position changes by {moved[found]:.3g}"
    )
    return row, f"the velocities in {samples.columns.velocities[joint]} {cause}"
