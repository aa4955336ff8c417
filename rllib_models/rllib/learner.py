"""RLlib's PPO learner, without its per-minibatch slicing, checking and logging."""

from typing import Any

from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from rllib_models.adam import Adam
from rllib_models.ppo.actor_critic import Minibatch
from rllib_models.ppo.gradient import PpoGradient
from rllib_models.ppo.update import update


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
    """Hands RLlib's batch to `update`."""

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        networks = self.module[module_id].networks
        self.adam = Adam(networks.parameters(), epsilon=1e-5)
        self._gradient = PpoGradient(networks)

    def update(self, *, training_data: Any, **kwargs: Any) -> dict[str, Any]:
        columns = training_data.batch[DEFAULT_MODULE_ID]
        batch = Minibatch(*(columns[name] for name in Minibatch._fields))
        update(self.config.env_config["training"], batch, self._gradient, self.adam)
        return {}
