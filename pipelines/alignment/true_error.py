"""How wrong a pairing is, by the kinematic models. It is reported, and no fit or check reads it."""

from collections.abc import Sequence

import numpy as np

from envs.robots.robot import Robot

_MOST_ROWS = 3000


def true_error(robots: Sequence[Robot], states: Sequence[np.ndarray]) -> float:
    """The median distance in metres between two robots' tool tips, over states paired by row."""
    first, second = (
        robot.chain.forward(part[:: len(part) // _MOST_ROWS + 1, : robot.arm.dof].astype(float))
        for robot, part in zip(robots, states, strict=True)
    )
    return float(np.median(np.linalg.norm(first.position - second.position, axis=1)))
