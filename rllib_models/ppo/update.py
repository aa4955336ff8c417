"""PPO's update: some epochs of minibatch gradient steps on one batch."""

import math

import numpy as np
import torch
from torch import Tensor

from rllib_models.ppo.actor_critic import Minibatch
from rllib_models.ppo.gradient import PpoGradient
from rllib_models.ppo.training import Training

_GRADIENT_NORM = 1.0


class Adam:
    """Adam on one vector. Torch's takes a second to import, and five times as long for a step."""

    _DECAYS, _EPSILON = (0.9, 0.999), 1e-5

    def __init__(self, weights: np.ndarray) -> None:
        self._weights = weights
        #: Under torch's names. Replace the values to resume.
        self.state: dict[str, Tensor] = {
            "step": torch.zeros(()),
            "exp_avg": torch.zeros(len(weights)),
            "exp_avg_sq": torch.zeros(len(weights)),
        }

    def step(self, gradient: np.ndarray, learning_rate: float) -> None:
        count, mean, square = (self.state[n].numpy() for n in ("step", "exp_avg", "exp_avg_sq"))
        count += 1
        first, second = self._DECAYS
        mean += (1 - first) * (gradient - mean)
        square += (1 - second) * (gradient * gradient - square)
        spread = np.sqrt(square * (1 / (1 - second ** int(count)))) + self._EPSILON
        self._weights -= learning_rate / (1 - first ** int(count)) * mean / spread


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
    for _ in range(settings.epochs):
        order = torch.from_numpy(rng.permutation(training.batch_size))
        shuffled = [column.index_select(0, order).tensor_split(pieces) for column in batch]
        for parts in zip(*shuffled, strict=True):
            gradient.fill(Minibatch(*parts), clip, settings.entropy * remaining)
            norm = math.sqrt(gradient.flat @ gradient.flat)
            if not math.isfinite(norm):
                raise FloatingPointError("PPO's gradient is not finite")
            if norm > _GRADIENT_NORM:
                gradient.flat *= _GRADIENT_NORM / norm
            optimizer.step(gradient.flat, settings.learning_rate * remaining)
