"""Collects a universal policy's training data. An episode that ends is replaced at once."""

from typing import ClassVar

import numpy as np
import torch

from envs.plants.episodes import PlantEpisodes
from rllib_models.identify.universal import UniversalPolicy
from rllib_models.ppo.actor_critic import log_probability
from rllib_models.ppo.training import Rollout, Training, advantages, minibatch_of
from rllib_models.settings import PlantPpoSettings


class PlantTraining(Training):
    """Each batch is `length` steps of every episode. Without `randomise`, φ is always zero."""

    module: UniversalPolicy
    settings: PlantPpoSettings
    #: After about this many full episodes all start afresh, so a checkpoint needs no physics state.
    _EPISODES_IN_A_RUN: ClassVar[int] = 3

    def __init__(
        self,
        policy: UniversalPolicy,
        episodes: PlantEpisodes,
        length: int,
        randomise: bool,
        settings: PlantPpoSettings,
        seed: tuple[int, ...],
    ) -> None:
        super().__init__(policy, settings, length * episodes.plant.count, seed)
        self._episodes = episodes
        self._length = length
        self._randomise = randomise
        self._period = self._EPISODES_IN_A_RUN * episodes.plant.steps // length
        self._returns = np.zeros(episodes.plant.count)

    @property
    def resumable(self) -> bool:
        return self.iteration % self._period == 0

    def _restart(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        phi = self._episodes.family.draw(len(rows), rng) * self._randomise
        self._episodes.reset(rows, phi, rng)
        self._returns[rows] = 0

    def _costs(self, fell: np.ndarray) -> np.ndarray:
        """Each episode's penalties for this step, which only training subtracts from the reward.

        The one for posture keeps a new policy out of a poor gait, and fades. The one for a fall
        stands for the return beyond the discount's horizon, and grows as there is more to lose.
        """
        settings, done = self.settings, self.iteration / self.iterations
        posture = (
            settings.posture_cost * max(0, 1 - 2 * done) * self._episodes.plant.posture_error()
        )
        return posture + settings.fall_cost * done * fell

    @torch.no_grad()
    def sample(self) -> Rollout:
        policy, episodes, settings = self.module, self._episodes, self.settings
        rng, noise = self.random_numbers()
        if self.resumable:
            self._restart(episodes.all_rows, rng)
        shape = (self._length + 1, episodes.plant.count)
        exploration = policy.log_std.exp() * torch.randn(
            *shape, policy.shape.actions, generator=noise
        )
        jitter = torch.randn(*shape, policy.shape.embedding_dim, generator=noise)
        spread = jitter * policy.embedding.log_std.exp() if policy.embedding else jitter

        seen, steps, finished = [], [], []
        for i in range(self._length + 1):
            state, memory, phi = map(torch.tensor, (episodes.state, episodes.memory, episodes.phi))
            seen.append((policy.sensed(state, memory), phi))
            if i == self._length:
                break
            told = policy.told(phi) + spread[i] if policy.embedding else policy.told(phi)
            mean = policy(state, memory, told)
            reward, fell = episodes.step((mean + exploration[i]).numpy(), episodes.all_rows)
            ended = fell | (episodes.elapsed == episodes.plant.steps)
            steps.append((mean, *map(torch.from_numpy, (reward - self._costs(fell), fell, ended))))
            self._returns += reward
            if ended.any():
                finished += list(self._returns[ended])
                self._restart(np.flatnonzero(ended), rng)

        sensed, phi = map(torch.stack, zip(*seen, strict=True))
        means, rewards, falls, ends = map(torch.stack, zip(*steps, strict=True))
        values = policy.values(torch.cat([policy.moments(sensed), phi, jitter], dim=-1))
        # An episode that runs out of time would have gone on about as it stands.
        following = torch.where(ends, values[:-1] * ~falls, values[1:])
        errors = rewards.float() + settings.gamma * following - values[:-1]
        advantage = advantages(errors, settings.gamma * settings.gae_lambda * ~ends)
        policy.moments.update(sensed.flatten(0, 1))
        obs = torch.cat([policy.moments(sensed), phi, jitter], dim=-1)[:-1]
        actions = means + exploration[:-1]
        logp = log_probability(actions, means, policy.log_std)
        batch = minibatch_of(policy, obs, actions, logp, advantage, values[:-1])
        return Rollout(batch, {"mean_return": float(np.mean(finished)) if finished else np.nan})
