"""Collects a task module's training data: every episode of a batch at once, start to end."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from envs.episodes.delay import Delayed
from rllib_models.policy.policy import Policy, as_tensors, module_features, task_features
from rllib_models.policy.task_module import TaskModule
from rllib_models.ppo.actor_critic import log_probability
from rllib_models.ppo.training import Rollout, Training, advantages, minibatch_of
from rllib_models.settings import PpoSettings


class TaskTraining(Training):
    """Each episode's delay is drawn evenly from 0 to `longest_delay` steps.

    `state_bias` is the spread of a constant error in each episode's shared state. No two robots'
    bases agree exactly, and with it the module learns to take fine positions from the task instead.
    With `length`, episodes are cut short after that many steps.
    """

    module: TaskModule
    settings: PpoSettings

    def __init__(
        self,
        policy: Policy,
        episodes: Delayed,
        settings: PpoSettings,
        longest_delay: int,
        sample_latent: bool,
        seed: tuple[int, ...],
        state_bias: float = 0.0,
        length: int | None = None,
    ) -> None:
        environment = episodes.environment
        self._length = length or environment.task.steps
        batch_size = environment.count * self._length
        super().__init__(policy.task_module, settings, batch_size, seed)
        self.policy = policy
        self.episodes = episodes
        self.longest_delay = longest_delay
        self._sample_latent = sample_latent
        self._state_bias = state_bias

    def _exploring(self, exploration: Tensor, bias: Tensor, *seen: Tensor) -> tuple[Tensor, ...]:
        """One control step of the policy as it explores: features, action and robot's action."""
        policy, module = self.policy, self.module
        noise = self.noise if self._sample_latent else None
        features = module_features(module.shape, policy.bases, seen, noise) + bias
        action = module(features) + exploration
        return features, action, policy.robot_action(action, seen)

    @cached_property
    def _explore(self) -> Callable[..., tuple[Tensor, ...]]:
        seen = as_tensors(self.episodes.reset(np.random.default_rng(0)))
        sizes = len(self.module.log_std), self.module.shape.features
        examples = [*(torch.zeros(len(seen[0]), size) for size in sizes), *seen]
        return self.policy.quickened(self._exploring, examples)

    @torch.no_grad()
    def sample(self) -> Rollout:
        module, settings = self.module, self.settings
        features, privileged, actions, logp, earned = self._play()
        effort = actions[..., : module.shape.commands].square().mean(dim=-1)
        rewards = earned - settings.effort * effort
        # The first batch comes from a module whose output is still about zero whatever its input.
        first = bool(module.feature_moments.count == 0)
        if first:
            module.update_moments(features, privileged)
            module.return_moments.update(advantages(rewards, settings.gamma).reshape(-1, 1))

        obs = module.normalise(features, privileged)
        # The critic sees the time left, so the end is terminal and nothing is bootstrapped.
        values = module.values(obs)
        errors = rewards - values
        errors[:-1] += settings.gamma * values[1:]
        advantage = advantages(errors, settings.gamma * settings.gae_lambda)
        if not first:
            module.update_moments(features, privileged)
            obs = module.normalise(features, privileged)
        figures = {
            "mean_return": float(earned.sum(dim=0).mean()),
            "success_rate": float(self.episodes.environment.success().mean()),
        }
        return Rollout(minibatch_of(module, obs, actions, logp, advantage, values), figures)

    @torch.inference_mode()
    def _play(self) -> tuple[Tensor, ...]:
        """Features, privileged features, actions, their log-probabilities, and rewards, each
        (steps, episodes, ...).
        """
        # Tracing plays a step, so it comes before the random numbers are seeded.
        module, episodes, explore = self.module, self.episodes, self._explore
        steps, count = self._length, episodes.environment.count
        rng, noise = self.random_numbers()
        observation = episodes.reset(rng, rng.integers(0, self.longest_delay + 1, count))
        bias = torch.zeros(count, module.shape.features)
        if self._state_bias:
            bias[:, : module.shape.state].normal_(std=self._state_bias, generator=noise)
        shape, chosen, met = (steps, count, len(module.log_std)), [], []
        explorations = module.log_std.exp() * torch.randn(shape, generator=noise)
        for exploration in explorations:
            present = episodes.present.task
            features, action, command = explore(exploration, bias, *as_tensors(observation))
            observation, reward = episodes.step(command.numpy())
            chosen.append((features, action))
            met.append((present, reward))
        features, actions = map(torch.stack, zip(*chosen, strict=True))
        tasks, rewards = (torch.from_numpy(np.array(part)) for part in zip(*met, strict=True))
        time_left = torch.linspace(1, 1 / steps, steps)[:, None, None].expand(steps, count, 1)
        privileged = torch.cat([task_features(module.shape, tasks), time_left], dim=-1)
        logp = log_probability(explorations, torch.zeros(()), module.log_std)
        return features, privileged, actions, logp, rewards.float()
