"""Collects PPO's training data as whole arrays: every episode of a batch at once, start to end."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.env import INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from torch import Tensor

from envs.delay import Delayed
from rllib_models.policy import Policy, as_tensors, module_features, task_features
from rllib_models.settings import PpoSettings


@dataclass
class Training:
    """What one PPO run works on. `policy.task_module` is trained in place."""

    policy: Policy
    episodes: Delayed
    settings: PpoSettings
    #: Each episode's delay is drawn evenly from 0 to this many steps.
    longest_delay: int
    sample_latent: bool
    #: With the iteration, this seeds the episodes and the noise, so a resumed run repeats itself.
    seed: tuple[int, ...]
    iteration: int = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> "Training":
        """RLlib copies its configuration freely, and all copies must mean this one run."""
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """RLlib also pickles it, for remote runners. There are none, so nothing is sent."""
        return type(None), ()

    @property
    def batch_size(self) -> int:
        environment = self.episodes.environment
        return environment.count * environment.task.steps

    @property
    def iterations(self) -> int:
        return max(1, self.settings.steps // self.batch_size)


class Rollout(NamedTuple):
    columns: dict[str, Tensor]
    mean_return: float
    success_rate: float


def log_probability(action: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    deviations = (action - mean) * torch.exp(-log_std)
    constant = log_std.sum() + 0.5 * math.log(2 * math.pi) * len(log_std)
    return -0.5 * deviations.square().sum(dim=-1) - constant


def advantages(rewards: Tensor, values: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """Generalised advantage estimation over (steps, episodes), where the last step ends them all.

    The critic sees the time left, so the end is a true terminal state and nothing is bootstrapped.
    """
    errors = rewards - values
    errors[:-1] += gamma * values[1:]
    for step in reversed(range(len(errors) - 1)):
        errors[step] += gamma * gae_lambda * errors[step + 1]
    return errors


class ArrayEnvRunner(EnvRunner):
    """Runs in the learner's process and on its module, so there are no weights to send."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self.training: Training = config.env_config["training"]

    @torch.no_grad()
    def sample(self, **kwargs: Any) -> Rollout:
        training, module = self.training, self.training.policy.task_module
        settings, shape = training.settings, module.shape
        features, privileged, actions, earned = self._play()
        rewards = earned - settings.effort * actions[..., : shape.commands].square().mean(dim=-1)
        # The first batch comes from a module whose output is still about zero whatever its input.
        first = bool(module.feature_moments.count == 0)
        if first:
            self._update_moments(features, privileged)
            discounted = advantages(rewards, torch.zeros_like(rewards), settings.gamma, 1.0)
            module.return_moments.update(discounted.reshape(-1, 1))

        inputs = module.normalise(features, privileged)
        mean = module.actor(inputs[..., : shape.features])
        moments = module.return_moments
        values = module.critic(inputs)[..., 0] * moments.deviation + moments.mean
        advantage = advantages(rewards, values, settings.gamma, settings.gae_lambda)
        targets = (advantage + values).reshape(-1, 1)
        if not first:
            self._update_moments(features, privileged)
            inputs = module.normalise(features, privileged)
            moments.update(targets)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        columns = {
            Columns.OBS: inputs.flatten(0, 1),
            Columns.ACTIONS: actions.flatten(0, 1),
            Columns.ACTION_LOGP: log_probability(actions, mean, module.log_std).flatten(),
            Columns.ADVANTAGES: advantage.flatten(),
            Columns.VALUE_TARGETS: ((targets - moments.mean) / moments.deviation).flatten(),
        }
        success = training.episodes.environment.task.success()
        return Rollout(columns, float(earned.sum(dim=0).mean()), float(success.mean()))

    def _update_moments(self, features: Tensor, privileged: Tensor) -> None:
        module = self.training.policy.task_module
        module.feature_moments.update(features.flatten(0, 1))
        module.privileged_moments.update(privileged.flatten(0, 1))

    def _play(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Features, privileged features, actions and rewards, each (steps, episodes, ...)."""
        training, policy, episodes = self.training, self.training.policy, self.training.episodes
        module, steps = policy.task_module, episodes.environment.task.steps
        rng = np.random.default_rng([*training.seed, training.iteration])
        noise = torch.Generator().manual_seed(int(rng.integers(2**62)))
        latent_noise = noise if training.sample_latent else None
        delays = rng.integers(0, training.longest_delay + 1, episodes.environment.count)
        observation = episodes.reset(rng, delays)
        std, rows = module.log_std.exp(), []
        for _ in range(steps):
            tensors, present = as_tensors(observation), torch.from_numpy(episodes.present.task)
            features = module_features(module.shape, policy.bases, tensors, latent_noise)
            mean = module(features)
            action = mean + std * torch.randn(mean.shape, generator=noise)
            observation, reward = episodes.step(policy.robot_action(action, tensors).numpy())
            rows.append((features, present, action, torch.from_numpy(reward).float()))
        features, present, actions, rewards = map(torch.stack, zip(*rows, strict=True))
        time_left = torch.linspace(1, 1 / steps, steps)[:, None, None].expand(*rewards.shape, 1)
        privileged = torch.cat([task_features(module.shape, present), time_left], dim=-1)
        return features, privileged, actions, rewards

    def get_spaces(self) -> dict[str, tuple[Box, Box]]:
        shape = self.training.policy.task_module.shape
        sizes = (shape.features + shape.privileged, shape.commands + shape.switches)
        observations, actions = (Box(-np.inf, np.inf, (size,), np.float32) for size in sizes)
        return dict.fromkeys((INPUT_ENV_SPACES, DEFAULT_MODULE_ID), (observations, actions))

    def set_state(self, state: dict[str, Any]) -> None:
        """RLlib offers the learner's weights here; this runner already shares them."""

    def assert_healthy(self) -> None:
        assert self.training.episodes.environment.count > 0
