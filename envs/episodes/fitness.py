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


def shortcomings(robot: Robot, tasks: Mapping[str, type[Task]]) -> dict[str, str]:
    """Why the robot cannot do a task, by the name of each of `tasks` that it cannot do."""
    out_of_reach = _out_of_reach(robot)
    reasons = {
        name: _lacks_joints(robot, task) or out_of_reach or _expert_fails(robot, name, task)
        for name, task in tasks.items()
    }
    return {name: reason for name, reason in reasons.items() if reason}


def shortcoming(robot: Robot, tasks: Mapping[str, type[Task]]) -> str | None:
    """The first of the `shortcomings`, but for tasks that are not meant for a planar arm."""
    meant = {name: task for name, task in tasks.items() if not _lacks_joints(robot, task)}
    return next(iter(shortcomings(robot, meant).values()), None)


def _lacks_joints(robot: Robot, task: type[Task]) -> str | None:
    if robot.arm.planar and not task.planar:
        return "its two joints move its tool in one plane only"
    return None


def _out_of_reach(robot: Robot) -> str | None:
    if (share := reachable_share(robot)) >= LEAST_REACHABLE:
        return None
    few = f"; it has {robot.arm.dof} joints, and that takes 5" if robot.arm.dof < 5 else ""
    return f"at its best mount, its tool points down in only {share:.0%} of the workspace{few}"


def _expert_fails(robot: Robot, name: str, task: type[Task]) -> str | None:
    if task.expert is Task.expert:
        return None
    try:
        success = expert_success(task, robot)
    except FloatingPointError as error:
        return str(error)
    if success >= LEAST_EXPERT_SUCCESS:
        return None
    return (
        f"a scripted expert succeeds in only {success:.0%} of {name} episodes;"
        " its joints are too slow or too weak, or meet their limits"
    )
