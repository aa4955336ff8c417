"""A plant with the parameters that vary in it, and a memory of each episode's last steps."""

from typing import Literal

import numpy as np

from envs.data import Data
from envs.plants import hopper
from envs.plants.arm_task import ArmTask, arm_parameters
from envs.plants.plant import Outcome, Parameter, Plant, Range, physical_values
from envs.robots.robot import Robot
from envs.tasks import TASKS

Simulator = Literal["mujoco", "dart"]
HOPPER = "hopper"


def parameters_of(env: str) -> dict[str, Parameter]:
    return hopper.PARAMETERS if env == HOPPER else arm_parameters(TASKS[env])


class Family(Data):
    """A family of dynamics. Its φ has a number from -1 to 1 for each range, then for each dummy."""

    env: str
    ranges: tuple[tuple[str, Range], ...]
    dummies: int = 0
    #: The arm, where `env` is an arm task.
    robot: Robot | None = None

    @property
    def names(self) -> list[str]:
        return [*dict(self.ranges), *(f"dummy_{i}" for i in range(self.dummies))]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(-1, 1, (count, len(self.names))).astype(np.float32)

    def plant(self, count: int, simulator: Simulator) -> Plant:
        if self.robot:
            return ArmTask(TASKS[self.env], self.robot, count)
        if simulator == "dart":
            from envs.plants.dart_hopper import DartHopper

            return DartHopper(count)
        return hopper.MujocoHopper(count)


class Varied:
    """`state` is the observation. `memory` has a row of past steps for each episode, latest first:
    each step's action, and how the observation changed with it.
    """

    def __init__(self, family: Family, count: int, simulator: Simulator = "mujoco") -> None:
        self.family = family
        self.plant = plant = family.plant(count, simulator)
        self.everyone = np.arange(count)
        self.phi = np.zeros((count, len(family.names)), np.float32)
        self.elapsed = np.zeros(count, dtype=int)
        self.state = plant.observe()
        self._entry = self.state.shape[1] + plant.action_size
        self.memory = np.zeros((count, plant.memory * self._entry), np.float32)

    def reset(self, rows: np.ndarray, phi: np.ndarray, rng: np.random.Generator) -> None:
        family = self.family
        values = physical_values(parameters_of(family.env), dict(family.ranges), phi)
        self.plant.reset(rows, values, rng)
        self.phi[rows], self.elapsed[rows], self.memory[rows] = phi, 0, 0
        self.state = self.plant.observe()

    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        if not np.isfinite(action).all():
            raise ValueError("the action is not finite")
        outcome = self.plant.step(action, rows)
        before, self.state = self.state, self.plant.observe()
        older = self.memory[:, : -self._entry]
        self.memory = np.hstack([action.clip(-1, 1), self.state - before, older])
        self.elapsed[rows] += 1
        return outcome
