"""A robot behind its bases, for a policy that is trained elsewhere."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike

from envs.episodes.delay import Observation
from envs.episodes.environment import Environment, checked_action
from envs.episodes.flat import Spaces
from envs.task import Task
from pipelines.body import Body
from rllib_models.policy.policy import Policy, as_tensors, module_features, new_task_module
from rllib_models.policy.task_module import DelayMode, TaskModule
from rllib_models.settings import ModuleSettings

#: From observations (episodes, size) to actions (episodes, size).
Act = Callable[[np.ndarray], ArrayLike]
#: A module's speed limits are worked out from this many start poses.
_START_POSES = 64


def placeholder_module(
    task: type[Task], body: Body, settings: ModuleSettings, delay_mode: DelayMode
) -> TaskModule:
    """An untrained module, for its shape and its scaling of actions. Torch's seed is left alone."""
    with torch.random.fork_rng(devices=[]):
        environment = Environment(task, body.robot, _START_POSES)
        return new_task_module(environment, body.bases, settings, delay_mode)


class SharedSpaces(Spaces):
    """An outside policy stands where `policy`'s task module does, whose weights go unused.

    It sees what the module sees. It gives the output base's command, with 1 for the most that the
    module may ask, then the task's switches. So one module gives the same spaces on every arm.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy, self._shape = policy, policy.task_module.shape
        self.action_size = self._shape.commands + self._shape.switches

    @torch.inference_mode()
    def features(self, observation: Observation) -> np.ndarray:
        return module_features(self._shape, self._policy.bases, as_tensors(observation)).numpy()

    @torch.inference_mode()
    def robot_action(
        self, action: np.ndarray, observation: Observation, exploring: bool = True
    ) -> np.ndarray:
        scaled = torch.from_numpy(action.astype(np.float32)) * self._shape.settings.action_limit
        return self._policy.robot_action(scaled, as_tensors(observation), exploring).numpy()

    def controller(self, act: Act, steps: int) -> Callable[[Observation], np.ndarray]:
        """`act` as a controller of the joints, for one batch after another of `steps` each."""
        shares_left = itertools.cycle(np.arange(steps, 0, -1) / steps)

        def control(observation: Observation) -> np.ndarray:
            seen = self.observe(observation, next(shares_left))
            action = checked_action(act(seen), (len(seen), self.action_size))
            return self.robot_action(action, observation, exploring=False)

        return control
