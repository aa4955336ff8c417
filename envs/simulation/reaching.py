"""The reaching primitive: the tool, pointing down, visits a list of goals that all robots share."""

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.physics import TIMESTEP, Simulation
from envs.workspace import CENTRE, HIGH, LOW

SAMPLE_PERIOD = 0.025

_MARGIN = 0.01
_TRACKING_GAIN = 5.0


def reaching_goals(count: int, seed: int) -> np.ndarray:
    """The workspace's centre, then `count` goals. A longer list begins with the shorter one.

    Straight lines between uniform goals would seldom pass near the workspace's faces, so the
    goals crowd towards them (an arcsine distribution).
    """
    uniform = np.random.default_rng([seed, 0]).random((count, 3))
    return np.vstack([CENTRE, CENTRE + np.cos(np.pi * uniform) * ((HIGH - LOW) / 2 + _MARGIN)])


def reaching_seconds(goals: np.ndarray) -> np.ndarray:
    """How long each reach takes at speed 1: about a second, in whole tenths."""
    return np.round(0.45 + np.linalg.norm(np.diff(goals, axis=0), axis=1) / 0.6, 1)


def reaching_progress(phase: np.ndarray) -> np.ndarray:
    """The minimum-jerk share of the way covered when `phase` of the time has passed."""
    phase = np.clip(phase, 0, 1)
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def play_reaches(robot: Robot, goals: np.ndarray, speed: float = 1.0) -> list[np.ndarray]:
    """Simulate each reach from one goal to the next.

    Returns an array for each: a row per sample, of joint positions and then joint velocities.
    """
    seconds = reaching_seconds(goals) / speed
    lengths = np.ceil(seconds / SAMPLE_PERIOD - 1e-9).astype(int) + 1
    simulation = Simulation(robot, len(seconds))
    simulation.reset(goals[:-1])
    planned = simulation.joint_position.copy()
    states = []
    for sample in range(1, lengths.max() + 1):
        states.append(np.hstack([simulation.joint_position, simulation.joint_velocity]))
        share = reaching_progress(sample * SAMPLE_PERIOD / seconds)[:, None]
        following = robot.reach(goals[:-1] + share * np.diff(goals, axis=0), planned, iterations=2)
        correction = _TRACKING_GAIN * (planned - simulation.joint_position)
        command = (following - planned) / SAMPLE_PERIOD + correction
        simulation.step(command, TIMESTEP, SAMPLE_PERIOD)
        planned = following
    by_reach = np.stack(states, axis=1)
    return [reach[:length] for reach, length in zip(by_reach, lengths, strict=True)]
