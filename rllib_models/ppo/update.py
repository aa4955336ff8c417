"""PPO's update: some epochs of minibatch gradient steps on one batch."""

import math

import numpy as np
import torch

from rllib_models.ppo.actor_critic import Minibatch, PpoGradient
from rllib_models.ppo.training import Training

_GRADIENT_NORM = 1.0


def new_optimizer(gradient: PpoGradient) -> torch.optim.Optimizer:
    return torch.optim.Adam([gradient.weights], eps=1e-5, fused=True)


def update(
    training: Training, batch: Minibatch, gradient: PpoGradient, optimizer: torch.optim.Optimizer
) -> None:
    """Improve `training.module` in place. The rates follow `training.iteration`.

    Unlike RLlib's own, it shuffles the first epoch too, leaves the value loss unclamped, and stops
    at a gradient that is not finite instead of zeroing it.
    """
    settings = training.settings
    remaining = 1 - training.iteration / training.iterations
    optimizer.param_groups[0]["lr"] = settings.learning_rate * remaining
    clip = settings.clip * (max(remaining, 0.5) if settings.decay_clip else 1)
    pieces = max(1, round(training.batch_size / settings.minibatch_size))
    rng = np.random.default_rng([*training.seed, training.iteration, 1])
    for _ in range(settings.epochs):
        order = torch.from_numpy(rng.permutation(training.batch_size))
        shuffled = [column.index_select(0, order).tensor_split(pieces) for column in batch]
        for parts in zip(*shuffled, strict=True):
            gradient.fill(Minibatch(*parts), clip, settings.entropy * remaining)
            norm = math.sqrt(gradient.flat @ gradient.flat)
            if not math.isfinite(norm):
                raise FloatingPointError("PPO's gradient is not finite")
            if norm > _GRADIENT_NORM:
                gradient.flat.mul_(_GRADIENT_NORM / norm)
            optimizer.step()
