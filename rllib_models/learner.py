"""RLlib's PPO learner, without its per-minibatch slicing, checking and logging."""

from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from rllib_models.sampler import Training, log_probability

_VALUE_WEIGHT = 0.5
_GRADIENT_NORM = 1.0


class TaskRLModule(TorchRLModule, ValueFunctionAPI):
    """Presents the task module to RLlib. The bases are not in it, so no gradient reaches them."""

    def setup(self) -> None:
        self.task_module = self.model_config["training"].policy.task_module

    def _forward(self, batch: dict[str, Tensor], **kwargs: Any) -> dict[str, Tensor]:
        features = batch[Columns.OBS][:, : self.task_module.shape.features]
        return {Columns.ACTION_DIST_INPUTS: self.task_module.actor(features)}

    def compute_values(self, batch: dict[str, Tensor], embeddings: Any = None) -> Tensor:
        return self.task_module.critic(batch[Columns.OBS])[:, 0]


def clipped_surrogate(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Equation 4.9, averaged over the batch; to be maximised."""
    ratio = log_ratio.exp()
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


class ArrayLearner(PPOTorchLearner):
    """Unlike the stock learner it shuffles the first epoch too, leaves the value loss unclamped,
    and stops at a gradient that is not finite instead of zeroing it.
    """

    @property
    def _training(self) -> Training:
        return self.config.env_config["training"]

    @property
    def _remaining(self) -> float:
        return 1 - self._training.iteration / self._training.iterations

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        parameters = [p for p in self.module[module_id].parameters() if p.requires_grad]
        optimizer = torch.optim.Adam(parameters, eps=1e-5, fused=True)
        self.register_optimizer(module_id=module_id, optimizer=optimizer, params=parameters)

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: dict[str, Tensor], fwd_out: dict[str, Tensor]
    ) -> Tensor:
        module, settings = self.module[module_id], self._training.settings
        log_std = module.task_module.log_std
        logp = log_probability(batch[Columns.ACTIONS], fwd_out[Columns.ACTION_DIST_INPUTS], log_std)
        clip = settings.clip * (max(self._remaining, 0.5) if settings.decay_clip else 1)
        gain = clipped_surrogate(logp - batch[Columns.ACTION_LOGP], batch[Columns.ADVANTAGES], clip)
        if settings.entropy:
            gain = gain + settings.entropy * self._remaining * log_std.sum()
        values = module.compute_values(batch)
        value_loss = torch.nn.functional.mse_loss(values, batch[Columns.VALUE_TARGETS])
        return _VALUE_WEIGHT * value_loss - gain

    def update(self, *, training_data: Any, **kwargs: Any) -> dict[str, Any]:
        training, settings = self._training, self._training.settings
        module, optimizer = self.module[DEFAULT_MODULE_ID], self.get_optimizer()
        (group,) = optimizer.param_groups
        group["lr"] = settings.learning_rate * self._remaining
        columns = dict(training_data.batch[DEFAULT_MODULE_ID])
        size = training.batch_size
        pieces = max(1, round(size / settings.minibatch_size))
        rng = np.random.default_rng([*training.seed, training.iteration, 1])
        for _ in range(settings.epochs):
            order = torch.from_numpy(rng.permutation(size))
            shuffled = [column[order].tensor_split(pieces) for column in columns.values()]
            for parts in zip(*shuffled, strict=True):
                batch = dict(zip(columns, parts, strict=True))
                loss = self.compute_loss_for_module(
                    module_id=DEFAULT_MODULE_ID,
                    config=self.config,
                    batch=batch,
                    fwd_out=module._forward(batch),
                )
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(
                    group["params"], _GRADIENT_NORM, error_if_nonfinite=True, foreach=True
                )
                optimizer.step()
        return {}
