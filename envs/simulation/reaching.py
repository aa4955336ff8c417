"""The reaching primitive: the tool visits a list of goals that all robots share."""

import numpy as np

from envs.robots.leaning import MOST_LEAN
from envs.robots.robot import Robot
from envs.robots.tool_angles import pose_at
from envs.simulation.physics import TIMESTEP
from envs.simulation.true_size import simulation_class
from envs.workspace import THESIS, Setup

SAMPLE_PERIOD = 0.025

_TRACKING_GAIN = 5.0
#: The errors at which the tool has left a reach, in metres and radians.
_ASTRAY = np.repeat([0.003, 1.5 * MOST_LEAN], 3)


def reaching_goals(count: int, seed: int, setup: Setup = THESIS) -> np.ndarray:
    """The workspace's centre, then `count` goals. A longer list begins with the shorter one.

    A goal is the tip's position, or all six of the tool's coordinates if the set-up has freedoms.
    Straight lines between uniform goals would seldom pass near the workspace's faces, so the
    goals crowd towards them (an arcsine distribution).
    """
    uniform = np.random.default_rng([seed, 0]).random((count, 3))
    centre = setup.centre
    tips = np.vstack([centre, centre + np.cos(np.pi * uniform) * (setup.size / 2 + setup.margin)])
    if not setup.freedoms:
        return tips
    lean, bearing, yaw = np.random.default_rng([seed, 1]).random((count, 3)).T
    tilt = setup.tilt * lean**0.25 * np.exp(2j * np.pi * bearing)
    angles = np.column_stack([tilt.real, tilt.imag, setup.yaw * np.cos(np.pi * yaw)])
    return np.hstack([tips, np.vstack([np.zeros(3), np.where(setup.free[3:], angles, 0)])])


def reaching_seconds(goals: np.ndarray, setup: Setup = THESIS) -> np.ndarray:
    """How long each reach takes at speed 1: a second or two, in whole tenths."""
    way, turn = (np.linalg.norm(part, axis=1) for part in np.hsplit(np.diff(goals, axis=0), [3]))
    return np.round(0.45 + np.hypot(way / setup.pace[0], turn / setup.pace[1]), 1)


def reaching_progress(phase: np.ndarray) -> np.ndarray:
    """The minimum-jerk share of the way covered when `phase` of the time has passed."""
    phase = np.clip(phase, 0, 1)
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def sample_counts(seconds: np.ndarray) -> np.ndarray:
    """How many samples whole reaches of those durations have."""
    return np.ceil(seconds / SAMPLE_PERIOD - 1e-9).astype(int) + 1


def play_reaches(
    robot: Robot, goals: np.ndarray, speed: float | np.ndarray = 1.0
) -> list[np.ndarray]:
    """Simulate each reach from one goal to the next, at one `speed` or each at its own.

    Returns an array for each: a row per sample, of joint positions and then joint velocities.
    In an exacting set-up, a reach ends early where the arm cannot follow it or hits something.
    """
    seconds = reaching_seconds(goals, robot.setup) / speed
    lengths = sample_counts(seconds)
    simulation = simulation_class(robot)(robot, len(seconds))
    simulation.reset(goals[:-1])
    planned = simulation.joint_position.copy()
    states = []
    for sample in range(1, lengths.max() + 1):
        states.append(np.hstack([simulation.joint_position, simulation.joint_velocity]))
        share = reaching_progress(sample * SAMPLE_PERIOD / seconds)[:, None]
        waypoints = goals[:-1] + share * np.diff(goals, axis=0)
        following = robot.reach(waypoints, planned, iterations=2)
        correction = _TRACKING_GAIN * (planned - simulation.joint_position)
        command = (following - planned) / SAMPLE_PERIOD + correction
        simulation.ended[:] = lengths <= sample
        simulation.step(command, TIMESTEP, SAMPLE_PERIOD)
        planned = following
        if robot.setup.exacting:
            error = robot.chain.error(robot.chain.forward(planned), *pose_at(waypoints))
            astray = (np.abs(error) > _ASTRAY)[:, robot.chain.rows].any(axis=1)
            lengths[(astray | (simulation.stops != "")) & (lengths > sample)] = sample
    by_reach = np.stack(states, axis=1)
    return [reach[:length] for reach, length in zip(by_reach, lengths, strict=True)]
