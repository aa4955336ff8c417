"""PPO's update: some epochs of minibatch gradient steps on one batch."""

import numpy as np

from rllib_models.adam import Adam
from rllib_models.ppo.actor_critic import Minibatch
from rllib_models.ppo.gradient import PpoGradient
from rllib_models.ppo.training import Training

_GRADIENT_NORM = 1.0


@np.errstate(over="ignore", invalid="ignore")
def update(training: Training, batch: Minibatch, gradient: PpoGradient, optimizer: Adam) -> None:
    """Improve `training.module` in place. The rates follow `training.iteration`.

    Unlike RLlib's own, it shuffles the first epoch too, leaves the value loss unclamped, and stops
    at a gradient that is not finite instead of zeroing it.
    """
    settings = training.settings
    remaining = 1 - training.iteration / training.iterations
    clip = settings.clip * (max(remaining, 0.5) if settings.decay_clip else 1)
    pieces = max(1, round(training.batch_size / settings.minibatch_size))
    rng = np.random.default_rng([*training.seed, training.iteration, 1])
    columns = [column.contiguous().numpy() for column in batch]
    shuffled = [np.empty_like(column) for column in columns]
    minibatches = list(zip(*(np.array_split(column, pieces) for column in shuffled), strict=True))
    for _ in range(settings.epochs):
        order = rng.permutation(training.batch_size)
        for column, out in zip(columns, shuffled, strict=True):
            column.take(order, axis=0, out=out, mode="clip")  # Any other mode would buffer `out`.
        for minibatch in minibatches:
            gradient.fill(minibatch, clip, settings.entropy * remaining)
            optimizer.limit_gradient(_GRADIENT_NORM)
            optimizer.step(settings.learning_rate * remaining)
