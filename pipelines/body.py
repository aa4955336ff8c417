"""A robot together with its frozen bases: all that a task module needs in order to run."""

from typing import NamedTuple

from envs.robots.robot import Robot
from rllib_models.bases.interface import Bases
from rllib_models.policy.policy import Policy
from rllib_models.policy.task_module import TaskModule


class Body(NamedTuple):
    robot: Robot
    bases: Bases

    def policy(self, task_module: TaskModule) -> Policy:
        return Policy(self.bases, task_module, self.robot.arm)
