"""The goals that users play, as one robot's postures and tips, to compare recordings with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.reaching import reaching_goals, reaching_seconds
from orchestrator.inputs.datasets import GOAL_SEED

#: Postures whose kinematics are worked out at once, which bounds the memory used.
_CHUNK = 5000
#: What a turn of one radian counts for, as a share of the workspace's diagonal.
_LEVER = 0.15

NOT_THE_GOALS = (
    "check the order of the files, the units, the joints' zeros, and that `dataset goals` still"
    " lists these postures for this description and --setup; or give --free-motion for logs that"
    " follow no goal list"
)


@dataclass(frozen=True)
class GoalList:
    """Reach k goes from entry k to entry k + 1 of `postures` and `tips`, in `seconds[k]`."""

    robot: Robot
    #: The real arm's joint positions.
    postures: np.ndarray
    #: See `tips_of`.
    tips: np.ndarray
    seconds: np.ndarray
    #: The diagonal of the box around the tips. Distances are judged as shares of it.
    size: float

    @staticmethod
    def of(robot: Robot, count: int) -> "GoalList":
        """At least the first `count` reaches."""
        goals = reaching_goals(count + 100, GOAL_SEED, robot.setup)
        iterations = 20 if robot.setup.freedoms else 8
        postures = (
            np.vstack([robot.reach(part, None, iterations) for part in _chunks(goals)])
            / robot.joint_scale
        )
        tips = tips_of(robot, postures)
        size = float(np.linalg.norm(np.ptp(tips[:100, :3], axis=0)))
        return GoalList(robot, postures, tips, reaching_seconds(goals, robot.setup), size)

    def off_line(self, reach: int, tips: np.ndarray) -> np.ndarray:
        """How far each of `tips` is from the reach's straight line."""
        start, end = self.tips[reach : reach + 2]
        nearest = start + np.clip(progress(tips, start, end), 0, 1)[:, None] * (end - start)
        return np.linalg.norm(tips - nearest, axis=1)


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[first : first + _CHUNK] for first in range(0, len(rows), _CHUNK)]


def home_of(robot: Robot) -> np.ndarray:
    """The real arm's joint positions with the tool in the middle of the workspace."""
    return np.array(robot.home) / robot.joint_scale


def tips_of(robot: Robot, postures: np.ndarray) -> np.ndarray:
    """Where the real arm's `postures` (N, dof) put the tool's tip in the task frame, (N, 3).

    If the set-up turns the tool, its x and z axes follow, so that a turn is a distance too: (N, 9).
    """
    axes = [0, 2] if robot.setup.freedoms else []
    lever = _LEVER * np.linalg.norm(robot.setup.size)
    poses = map(robot.chain.forward, _chunks(postures * robot.joint_scale))
    return np.vstack(
        [np.hstack([p.position, *(lever * p.rotation[:, :, axis] for axis in axes)]) for p in poses]
    )


def progress(tips: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The share of the way from `start` to `end` that each of `tips` has covered."""
    way = end - start
    return ((tips - start) * way).sum(axis=-1) / (np.square(way).sum(axis=-1) + 1e-12)


def offer(reaches: Iterable[int]) -> str:
    """How to import the rest, without `reaches`."""
    numbers = sorted(set(reaches))
    listed = ",".join(map(str, numbers[:100])) + (",..." if len(numbers) > 100 else "")
    return f"`--leave-out {listed}` imports the others, and keeps their pairing"
