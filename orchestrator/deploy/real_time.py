"""The clock that a scaled scene needs under real gravity.

A real scene is smaller than the simulated one by the arm's `scale`, and gravity is not. Things fall
and roll in it just as they did in the simulation only if time is shorter too, by the square root
of `scale` (Froude's similarity). The real joints must then turn that much faster.
"""

import math

from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task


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
