"""One episode at a time, behind Gymnasium's interface."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from envs.episodes.delay import Delayed, Observation, delay_steps
from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.robots.robot import Robot
from envs.task import Task


class ArmEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """An observation is the joint positions, the joint velocities, the task's own observation and
    the share of the episode that is left. An action, in -1 to 1, is each joint's velocity as a
    share of its limit, then the task's switches. The last step's `info` has `is_success`.
    """

    def __init__(self, task: type[Task], robot: str | Robot = "panda", delay: float = 0.0) -> None:
        mounted = place(builtin_arm(robot)) if isinstance(robot, str) else robot
        self._delay = delay_steps(delay)
        self._environment = Environment(task, mounted, 1)
        self._delayed = Delayed(self._environment)
        self._action_scale = np.concatenate([mounted.chain.speed, np.ones(len(task.switches))])
        self._steps_left = 0
        size = 2 * mounted.arm.dof + sum(self._environment.layout.values()) + 1
        largest = np.finfo(np.float32).max
        self.observation_space = Box(-largest, largest, (size,), np.float32)
        self.action_space = Box(-1.0, 1.0, self._action_scale.shape, np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps_left = self._environment.task.steps
        return self._flatten(self._delayed.reset(self.np_random, self._delay)), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._steps_left:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        observation, reward = self._delayed.step((action * self._action_scale)[None])
        self._steps_left -= 1
        over = not self._steps_left
        info = {"is_success": bool(self._environment.success()[0])} if over else {}
        return self._flatten(observation), float(reward[0]), over, False, info

    def action_of(self, controller: Callable[[Observation], np.ndarray]) -> np.ndarray:
        """The action that `controller`, such as a loaded policy's `act`, would take now."""
        return (
            (controller(self._observation)[0] / self._action_scale).clip(-1, 1).astype(np.float32)
        )

    def _flatten(self, observation: Observation) -> np.ndarray:
        self._observation = observation
        sensed = [part[0] for part in observation[:3]]
        left = self._steps_left / self._environment.task.steps
        return np.concatenate([*sensed, [left]], dtype=np.float32)
