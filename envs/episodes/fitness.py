"""Whether a mounted arm can do each task at all, found out before anything is trained."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from envs.episodes.environment import Environment
from envs.robots.placement import reachable_share
from envs.robots.robot import Robot
from envs.task import SUCCESS, Task

LEAST_REACHABLE = 0.98
#: With freedoms, every goal that is tried has the tool at the end of its range of angles.
_LEAST_REACHABLE_TURNED = 0.9
LEAST_EXPERT_SUCCESS = 0.9


def expert_outcomes(
    task: type[Task], robot: Robot, episodes: int = 40, seed: int = 0
) -> np.ndarray:
    environment = Environment(task, robot, episodes)
    environment.reset(np.random.default_rng(seed))
    for _ in range(environment.task.steps):
        environment.step(environment.expert_action())
    return environment.outcomes()


def expert_success(task: type[Task], robot: Robot, episodes: int = 40, seed: int = 0) -> float:
    return float(np.mean(expert_outcomes(task, robot, episodes, seed) == SUCCESS))


def unreachable(robot: Robot) -> str | None:
    """Why the robot's tool does not cover its set-up's workspace, or None if it does."""
    if robot.setup.true_size and robot.mount.xyz[2] < 0:
        return "its `standing` is below the table top, and at true size it stands on the table"
    setup, dof, share = robot.setup, robot.arm.dof, reachable_share(robot)
    if share >= (_LEAST_REACHABLE_TURNED if setup.freedoms else LEAST_REACHABLE):
        return None
    motion = " and ".join(f"{freedom}s" for freedom in setup.freedoms) or "points down"
    reason = f"at its best mount, its tool {motion} in only {share:.0%} of the workspace"
    if dof < (needed := 6 if "tilt" in setup.freedoms else 5):
        return f"{reason}; it has {dof} joints, and that takes {needed}"
    return reason + "; `--setup desk` has a smaller one" * (setup.name == "bench")


def shortcomings(robot: Robot, tasks: Mapping[str, type[Task]]) -> dict[str, str]:
    """Why the robot cannot do a task, by the name of each of `tasks` that it cannot do."""
    out_of_reach = unreachable(robot)
    reasons = {
        name: _lacks_joints(robot, task) or out_of_reach or _expert_fails(robot, name, task)
        for name, task in tasks.items()
    }
    return {name: reason for name, reason in reasons.items() if reason}


def _lacks_joints(robot: Robot, task: type[Task]) -> str | None:
    if robot.arm.planar and not task.planar:
        return "its two joints move its tool in one plane only"
    return None


def _expert_fails(robot: Robot, name: str, task: type[Task]) -> str | None:
    if task.expert is Task.expert:
        return None
    try:
        outcomes = Counter(expert_outcomes(task, robot).tolist())
    except FloatingPointError as error:
        return str(error)
    if (success := outcomes[SUCCESS] / outcomes.total()) >= LEAST_EXPERT_SUCCESS:
        return None
    del outcomes[SUCCESS]
    return (
        f"a scripted expert succeeds in only {success:.0%} of {name} episodes (most failures:"
        f" {outcomes.most_common(1)[0][0]}); its joints may be too slow or too weak, or meet their"
        " limits"
    )
