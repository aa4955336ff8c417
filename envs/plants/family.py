"""A family of dynamics: a plant, and the ranges of the parameters that vary in it."""

from typing import Literal

import numpy as np

from envs.data import Data
from envs.plants import hopper
from envs.plants.arm_task import ArmTask, arm_parameters
from envs.plants.plant import Parameter, Plant, Range
from envs.robots.robot import Robot
from envs.task import Task

Simulator = Literal["mujoco", "dart"]
HOPPER = "hopper"


def parameters_of(task: type[Task] | None) -> dict[str, Parameter]:
    """What can vary in an arm task, or with none in the Hopper."""
    return arm_parameters(task) if task else hopper.PARAMETERS


class Family(Data):
    """The Hopper, or else `task` on `robot`. An episode's parameters φ are a number from -1 to 1
    for each of `ranges`, then one for each dummy, which changes nothing.
    """

    ranges: tuple[tuple[str, Range], ...]
    dummies: int = 0
    task: type[Task] | None = None
    robot: Robot | None = None

    @property
    def names(self) -> list[str]:
        return [*dict(self.ranges), *(f"dummy_{i}" for i in range(self.dummies))]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """φ for `count` episodes, shape (count, len(names))."""
        return rng.uniform(-1, 1, (count, len(self.names))).astype(np.float32)

    def physical_values(self, phi: np.ndarray) -> dict[str, np.ndarray]:
        """Every parameter of the plant in its own unit, with a value for each row of `phi`."""
        parameters = parameters_of(self.task)
        values = {name: np.full(len(phi), parameters[name].fixed) for name in parameters}
        for (name, (low, high)), column in zip(self.ranges, phi.T, strict=False):
            values[name] = low + (high - low) * (column.astype(float) + 1) / 2
        return values

    def plant(self, count: int, simulator: Simulator) -> Plant:
        if self.task:
            assert self.robot, "an arm task needs a robot"
            return ArmTask(self.task, self.robot, count)
        if simulator == "dart":
            from envs.plants.dart_hopper import DartHopper

            return DartHopper(count)
        return hopper.MujocoHopper(count)
