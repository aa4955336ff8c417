"""One PPO run, as the RLlib algorithm sees it: a module, settings, and a source of whole arrays."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rllib_models.ppo.actor_critic import ActorCritic, Minibatch
from rllib_models.settings import OptimiserSettings


class Rollout(NamedTuple):
    batch: Minibatch
    #: Such as `mean_return`, of the episodes that ended in it.
    figures: dict[str, float]


class Training(ABC):
    """`module` is trained in place. With the iteration, `seed` seeds the episodes and all noise, so
    a resumed run repeats itself.
    """

    def __init__(
        self,
        module: ActorCritic,
        settings: OptimiserSettings,
        batch_size: int,
        seed: tuple[int, ...],
    ) -> None:
        self.module = module
        self.settings = settings
        self.batch_size = batch_size
        self.seed = seed
        self.iteration = 0
        #: Where the learning rate reaches zero. It may be brought forward while the run goes on.
        self.iterations = max(1, settings.steps // batch_size)
        self.noise = torch.Generator()

    @abstractmethod
    def sample(self) -> Rollout:
        """Play `batch_size` control steps."""

    @property
    def resumable(self) -> bool:
        """Whether the next batch needs nothing of the last one's episodes."""
        return True

    def random_numbers(self) -> tuple[np.random.Generator, torch.Generator]:
        """This iteration's generator for NumPy, and `noise` seeded from it."""
        rng = np.random.default_rng([*self.seed, self.iteration])
        return rng, self.noise.manual_seed(int(rng.integers(2**62)))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Training":
        """RLlib copies its configuration freely, and all copies must mean this one run."""
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """RLlib also pickles it, for remote runners. There are none, so nothing is sent."""
        return type(None), ()


def advantages(errors: Tensor, decay: Tensor | float) -> Tensor:
    """Generalised advantage estimation from the one-step errors, over (steps, episodes).

    `decay` is the discount times λ, and zero at the last step of an episode.
    """
    summed, decays = errors.clone(), torch.as_tensor(decay).expand_as(errors)
    for step in reversed(range(len(errors) - 1)):
        summed[step].addcmul_(decays[step], summed[step + 1])
    return summed


def minibatch_of(
    module: ActorCritic,
    obs: Tensor,
    actions: Tensor,
    logp: Tensor,
    advantage: Tensor,
    values: Tensor,
) -> Minibatch:
    """One flat batch, with advantages and value targets brought to unit size."""
    moments, targets = module.return_moments, (advantage + values).flatten()
    moments.update(targets[:, None])
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    targets = (targets - moments.mean) / moments.deviation
    flat = (part.flatten(0, 1) for part in (obs, actions, logp, advantage))
    return Minibatch(*flat, targets)  # type: ignore[call-arg]
