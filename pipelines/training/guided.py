"""Training on a target while the source plays the same episodes, step for step, as its guide."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from pipelines.body import Body
from rllib_models.policy.task_module import TaskModule


class Guide(NamedTuple):
    source: Body
    module: TaskModule
    #: From the source's and the target's states (episodes, 2 * joints), a reward for each episode.
    reward: Callable[[list[Tensor]], Tensor]


class Guided(Delayed):
    """`environment`'s episodes, with the guide's reward added to the task's."""

    def __init__(self, environment: Environment, guide: Guide) -> None:
        super().__init__(environment)
        task = type(environment.task).for_training()
        self._twin = Delayed(Environment(task, guide.source.robot, environment.count))
        self._act, self._reward = guide.source.policy(guide.module).act, guide.reward

    def reset(self, rng: np.random.Generator, delay: np.ndarray | int = 0) -> Observation:
        self._seen = self._twin.reset(copy.deepcopy(rng), delay)
        return super().reset(rng, delay)

    def step(self, action: np.ndarray) -> tuple[Observation, np.ndarray]:
        self._seen, _ = self._twin.step(self._act(self._seen))
        observation, reward = super().step(action)
        states = [
            torch.from_numpy(np.hstack([now.joint_position, now.joint_velocity]))
            for now in (self._twin.present, self.present)
        ]
        return observation, reward + self._reward(states).numpy()
