"""The stage that records the reaching primitive on a robot."""

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.reaching import (
    SAMPLE_PERIOD,
    play_reaches,
    reaching_goals,
    reaching_seconds,
    sample_counts,
)
from pipelines.alignment.recording import Recording, interpolate, state_columns

#: Reaches simulated at once, which bounds the memory used.
_CHUNK = 2500
#: The least share of the reaches that the arm must play to their end.
_LEAST_WHOLE = 0.7


def record(
    robot: Robot, trajectories: int, seed: int, speed: float = 1.0, jitter: float = 0.0
) -> Recording:
    """Robots recorded with one seed visit the same goals; at one speed, at the same times too.

    With `jitter`, each sample is taken up to that share of a period early or late. A reach
    that ends early is left out.
    """
    goals = reaching_goals(trajectories, seed, robot.setup)
    states = [
        reach
        for first in range(0, trajectories, _CHUNK)
        for reach in play_reaches(robot, goals[first : first + _CHUNK + 1], speed)
    ]
    times = [SAMPLE_PERIOD * np.arange(len(reach)) for reach in states]
    if jitter:
        rng = np.random.default_rng([seed, round(speed * 1000), robot.arm.dof])
        for i, regular in enumerate(times):
            times[i] = regular.copy()
            times[i][1:-1] += SAMPLE_PERIOD * rng.uniform(-jitter, jitter, len(regular) - 2)
            states[i] = interpolate(times[i], regular, states[i])
    recording = Recording(state_columns(robot.arm), times, [s.astype(np.float32) for s in states])
    whole = sample_counts(reaching_seconds(goals, robot.setup) / speed) == list(map(len, states))
    if whole.mean() < _LEAST_WHOLE:
        raise RuntimeError(
            f"the arm hit something or fell short in {1 - whole.mean():.0%} of the reaches;"
            " give the arm another `standing`"
        )
    return recording if whole.all() else recording.only(np.flatnonzero(whole).tolist())
