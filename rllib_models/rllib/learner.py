"""RLlib's PPO learner, without its per-minibatch slicing, checking and logging."""

import math
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from rllib_models.ppo.actor_critic import Minibatch, PpoGradient
from rllib_models.ppo.training import Training

_GRADIENT_NORM = 1.0


class ActorCriticRLModule(TorchRLModule, ValueFunctionAPI):
    """Presents the module to RLlib. The bases are not in it, so no gradient reaches them."""

    def setup(self) -> None:
        self.networks = self.model_config["training"].module

    def _forward(self, batch: dict[str, Tensor], **kwargs: Any) -> dict[str, Tensor]:
        inputs = self.networks.inputs(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: self.networks.actor(inputs.actor)}

    def compute_values(self, batch: dict[str, Tensor], embeddings: Any = None) -> Tensor:
        return self.networks.values(batch[Columns.OBS])


class ArrayLearner(PPOTorchLearner):
    """Unlike the stock learner it shuffles the first epoch too, leaves the value loss unclamped,
    and stops at a gradient that is not finite instead of zeroing it.
    """

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        self._gradient = PpoGradient(self.module[module_id].networks)
        parameters = [self._gradient.weights]
        optimizer = torch.optim.Adam(parameters, eps=1e-5, fused=True)
        self.register_optimizer(module_id=module_id, optimizer=optimizer, params=parameters)

    def update(self, *, training_data: Any, **kwargs: Any) -> dict[str, Any]:
        training: Training = self.config.env_config["training"]
        settings, gradient, optimizer = training.settings, self._gradient, self.get_optimizer()
        remaining = 1 - training.iteration / training.iterations
        optimizer.param_groups[0]["lr"] = settings.learning_rate * remaining
        clip = settings.clip * (max(remaining, 0.5) if settings.decay_clip else 1)
        columns = [training_data.batch[DEFAULT_MODULE_ID][name] for name in Minibatch._fields]
        pieces = max(1, round(training.batch_size / settings.minibatch_size))
        rng = np.random.default_rng([*training.seed, training.iteration, 1])
        for _ in range(settings.epochs):
            order = torch.from_numpy(rng.permutation(training.batch_size))
            shuffled = [column.index_select(0, order).tensor_split(pieces) for column in columns]
            for parts in zip(*shuffled, strict=True):
                gradient.fill(Minibatch(*parts), clip, settings.entropy * remaining)
                norm = math.sqrt(gradient.flat @ gradient.flat)
                if not math.isfinite(norm):
                    raise FloatingPointError("PPO's gradient is not finite")
                if norm > _GRADIENT_NORM:
                    gradient.flat.mul_(_GRADIENT_NORM / norm)
                optimizer.step()
        return {}
