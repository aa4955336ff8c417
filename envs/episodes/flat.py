"""Episodes as other libraries' policies meet them: flat observations, and actions from -1 to 1."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from envs.episodes.delay import Delayed, Observation, delay_steps
from envs.episodes.environment import Environment, checked_action
from envs.robots.robot import Robot
from envs.task import Task


class Spaces(ABC):
    """What a policy sees and commands. Arrays have a row for each episode."""

    action_size: int

    @abstractmethod
    def features(self, observation: Observation) -> np.ndarray:
        """What the policy sees, apart from the time left."""

    @abstractmethod
    def robot_action(self, action: np.ndarray, observation: Observation) -> np.ndarray:
        """The joint velocities in rad/s and the switches that carry out the policy's `action`."""

    def observe(self, observation: Observation, share_left: float) -> np.ndarray:
        """The features, then the share of the episode that is left, as float32."""
        features = self.features(observation)
        return np.hstack([features, np.full((len(features), 1), share_left)], dtype=np.float32)


class JointSpaces(Spaces):
    """The policy sees the joint positions, the joint velocities and the task's own observation.
    It commands each joint's velocity as a share of its limit, then the task's switches.
    """

    def __init__(self, environment: Environment) -> None:
        switches = np.ones(len(environment.task.switches))
        self.action_scale = np.concatenate([environment.robot.chain.speed, switches])
        self.action_size = len(self.action_scale)

    def features(self, observation: Observation) -> np.ndarray:
        return np.hstack(observation[:3])

    def robot_action(self, action: np.ndarray, observation: Observation) -> np.ndarray:
        return action * self.action_scale


class FlatEpisodes:
    """A batch of episodes in `spaces`, or else in the joints'. Of several `delay`s, in seconds,
    each episode draws one.
    """

    def __init__(
        self,
        task: type[Task],
        robot: Robot,
        count: int,
        delay: float | Sequence[float],
        spaces: Spaces | None,
        servo_spread: float,
    ) -> None:
        self._delays = [delay_steps(seconds) for seconds in np.ravel(delay)]
        if not self._delays:
            raise ValueError("give at least one delay")
        self.environment = Environment(task, robot, count, servo_spread=servo_spread)
        self.spaces = spaces or JointSpaces(self.environment)
        self._delayed = Delayed(self.environment)
        size = self.reset(np.random.default_rng(0)).shape[1]
        self.steps_left = 0
        largest = np.finfo(np.float32).max
        self.observation_space = Box(-largest, largest, (size,), np.float32)
        self.action_space = Box(-1.0, 1.0, (self.spaces.action_size,), np.float32)

    def reset(self, rng: np.random.Generator) -> np.ndarray:
        self.steps_left = self.environment.task.steps
        self.observation = self._delayed.reset(
            rng, rng.choice(self._delays, self.environment.count)
        )
        return self.spaces.observe(self.observation, 1.0)

    def step(self, action: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The next observations, and the rewards."""
        if not self.steps_left:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        action = checked_action(action, (self.environment.count, self.spaces.action_size))
        command = self.spaces.robot_action(action, self.observation)
        self.observation, reward = self._delayed.step(command)
        self.steps_left -= 1
        share_left = self.steps_left / self.environment.task.steps
        return self.spaces.observe(self.observation, share_left), reward
