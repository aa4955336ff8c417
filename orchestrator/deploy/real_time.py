"""The clock that a scaled scene needs under real gravity.

A real scene is smaller than the simulated one by the arm's `scale`, and gravity is not. Things fall
and roll in it just as they did in the simulation only if time is shorter too, by the square root
of `scale` (Froude's similarity). The real joints must then turn that much faster.
"""

import math

from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task
from orchestrator.errors import BadInputError
from pipelines.body import Body
from pipelines.evaluate import evaluate
from rllib_models.policy.task_module import TaskModule

#: The share of episodes that a policy may lose to the real arm's limits, and how many are played.
_BEARABLE_LOSS, _EPISODES = 0.1, 200


def time_scale_of(task: type[Task], robot: Robot) -> float:
    """Simulated seconds in one real second."""
    quasi_static = task.quasi_static
    if quasi_static is None:
        model = Environment(task, robot, 1).simulation.model
        quasi_static = model.nv == len(robot.arm.links)
    return 1.0 if quasi_static else math.sqrt(robot.scale)


def on_the_clock(robot: Robot, time_scale: float) -> Robot:
    """The robot as the real arm's speed limits and servos appear in simulated time."""
    if time_scale <= 1:
        return robot
    arm = robot.arm
    joints = tuple(j.model_copy(update={"speed": j.speed / time_scale}) for j in arm.joints)
    slower = arm.model_copy(update={"joints": joints, "servo_time": arm.servo_time * time_scale})
    return Robot(**{name: getattr(robot, name) for name in Robot.model_fields} | {"arm": slower})


def success_on_the_clock(
    task: type[Task], body: Body, module: TaskModule, time_scale: float, delay: int, seed: int
) -> float:
    """The policy's success rate within the real arm's limits. One that works only beyond them is
    refused.
    """

    def success(robot: Robot) -> float:
        act, delays = Body(robot, body.bases).policy(module).act, range(delay, delay + 1)
        return float(evaluate(act, task, robot, delays, _EPISODES, seed)["success"].mean())

    simulated, real = success(body.robot), success(on_the_clock(body.robot, time_scale))
    if simulated >= 0.5 and simulated - real > _BEARABLE_LOSS:
        raise BadInputError(
            f"this policy cannot work on the real arm. Its scene is {body.robot.scale:.3g} times"
            f" smaller than the simulated one, so under real gravity the arm must move"
            f" {time_scale:.3g} times as fast, and within its speed limits it then succeeds in"
            f" {real:.0%} of episodes, not {simulated:.0%}. Choose a larger or faster --target"
        )
    return real
