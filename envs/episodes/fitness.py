"""Whether a mounted arm can do the tasks at all, found out before anything is trained."""

from collections.abc import Mapping

import numpy as np

from envs.episodes.environment import Environment
from envs.robots.placement import reachable_share
from envs.robots.robot import Robot
from envs.task import Task

LEAST_REACHABLE = 0.98
LEAST_EXPERT_SUCCESS = 0.9


def expert_success(task: type[Task], robot: Robot, episodes: int = 40, seed: int = 0) -> float:
    environment = Environment(task, robot, episodes)
    environment.reset(np.random.default_rng(seed))
    for _ in range(task.steps):
        environment.step(environment.expert_action())
    return float(environment.task.success().mean())


def shortcoming(robot: Robot, tasks: Mapping[str, type[Task]]) -> str | None:
    """Why the robot cannot do those of `tasks` that have an expert, or None if it can."""
    if (share := reachable_share(robot)) < LEAST_REACHABLE:
        few = f"; it has {robot.arm.dof} joints, and that takes 5" if robot.arm.dof < 5 else ""
        return f"at its best mount, its tool points down in only {share:.0%} of the workspace{few}"
    for name, task in tasks.items():
        if task.expert is Task.expert or (robot.arm.planar and not task.planar):
            continue
        try:
            success = expert_success(task, robot)
        except FloatingPointError as error:
            return str(error)
        if success < LEAST_EXPERT_SUCCESS:
            return (
                f"a scripted expert succeeds in only {success:.0%} of {name} episodes;"
                " its joints are too slow or too weak, or meet their limits"
            )
    return None
