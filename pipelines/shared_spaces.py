"""A robot behind its bases, for a policy that is trained elsewhere."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike

from envs.episodes.delay import Observation
from envs.episodes.environment import Environment, checked_action
from envs.episodes.flat import Spaces
from rllib_models.bases.interface import Bases
from rllib_models.policy.policy import Policy, as_tensors, module_features, new_task_module
from rllib_models.policy.task_module import DelayMode
from rllib_models.settings import ModuleSettings

#: From observations (episodes, size) to actions (episodes, size).
Act = Callable[[np.ndarray], ArrayLike]


class SharedSpaces(Spaces):
    """The policy stands where a task module does, so its spaces are the same on every arm.

    It sees what a module sees. It gives the output base's command, with 1 for the most that a
    module may ask, then the task's switches. `reference` is the bases, of one arm for all, whose
    range of commands that is measured in.
    """

    def __init__(
        self,
        environment: Environment,
        bases: Bases,
        reference: Bases,
        settings: ModuleSettings,
        delay_mode: DelayMode,
    ) -> None:
        # The module only lends its shape and scaling. Its weights must not use the caller's seed.
        with torch.random.fork_rng(devices=[]):
            module = new_task_module(environment, bases, settings, delay_mode)
        module.command_centre, module.command_scale = reference.command_range()
        self._policy = Policy(bases, module, environment.robot.arm)
        self._shape = module.shape
        self._steps = environment.task.steps
        self.action_size = module.shape.commands + module.shape.switches
        self.sizes = module.shape.features, self.action_size

    @torch.inference_mode()
    def features(self, observation: Observation) -> np.ndarray:
        return module_features(self._shape, self._policy.bases, as_tensors(observation)).numpy()

    @torch.inference_mode()
    def robot_action(self, action: np.ndarray, observation: Observation) -> np.ndarray:
        scaled = torch.from_numpy(action.astype(np.float32)) * self._shape.settings.action_limit
        return self._policy.robot_action(scaled, as_tensors(observation)).numpy()

    def controller(self, act: Act) -> Callable[[Observation], np.ndarray]:
        """`act` as a controller of the joints, for whole episodes, one batch after another."""
        shares_left = itertools.cycle(np.arange(self._steps, 0, -1) / self._steps)

        def control(observation: Observation) -> np.ndarray:
            seen = self.observe(observation, next(shares_left))
            action = checked_action(act(seen), (len(seen), self.action_size))
            return self.robot_action(action, observation)

        return control
