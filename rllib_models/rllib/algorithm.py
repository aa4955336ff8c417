"""RLlib's PPO on the new API stack, with a runner and a learner that work on whole arrays."""

from typing import Any
from unittest import mock

import numpy as np
from gymnasium.spaces import Box
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env import INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME
from ray.tune import Trainable

from rllib_models.adam import Adam
from rllib_models.networks import linear_layers
from rllib_models.ppo.training import Rollout, Training
from rllib_models.rllib.learner import ActorCriticRLModule, ArrayLearner


class ArrayEnvRunner(EnvRunner):
    """Runs in the learner's process and on its module, so there are no weights to send."""

    def __init__(self, *, config: Any, **kwargs: Any) -> None:
        super().__init__(config=config, **kwargs)
        self.training: Training = config.env_config["training"]

    def sample(self, **kwargs: Any) -> Rollout:
        return self.training.sample()

    def get_spaces(self) -> dict[str, tuple[Box, Box]]:
        module = self.training.module
        sizes = (linear_layers(module.critic)[0].in_features, len(module.log_std))
        observations, actions = (Box(-np.inf, np.inf, (size,), np.float32) for size in sizes)
        return dict.fromkeys((INPUT_ENV_SPACES, DEFAULT_MODULE_ID), (observations, actions))

    def set_state(self, state: dict[str, Any]) -> None:
        """RLlib offers the learner's weights here; this runner already shares them."""

    def assert_healthy(self) -> None:
        assert self.training.batch_size > 0


class ArrayPPO(PPO):
    """Each `train()` plays one batch and updates the module on it.

    Its result has the rollout's figures under `env_runners`, as `figures` has afterwards.
    """

    figures: dict[str, float]

    def training_step(self) -> None:
        training: Training = self.env_runner.training
        columns, self.figures = self.env_runner.sample()
        batch = {DEFAULT_MODULE_ID: SampleBatch(columns._asdict())}
        self.learner_group.update(batch=MultiAgentBatch(batch, training.batch_size))
        training.iteration += 1
        self.metrics.log_value(
            (ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME),
            training.batch_size,
            reduce="lifetime_sum",
        )
        self.metrics.log_dict(self.figures, key=ENV_RUNNER_RESULTS, window=1)

    @property
    def optimizer(self) -> Adam:
        (result,) = self.learner_group.foreach_learner(lambda learner: learner.adam)
        return result.get()

    def get_auto_filled_metrics(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """RLlib would add a deep copy of its configuration to every result."""
        return Trainable.get_auto_filled_metrics(self, *args, **kwargs) | {"config": {}}

    def _setup_logdir(self) -> None:
        """Nothing is logged to disk, and RLlib would leave an empty folder in ~/ray_results."""


def build_ppo(training: Training) -> ArrayPPO:
    """An algorithm that runs wholly in this process, on one core. Ray need not be running."""
    shared: dict[str, Any] = {"training": training}
    module = RLModuleSpec(module_class=ActorCriticRLModule, model_config=shared)
    config = (
        PPOConfig()
        .environment(env_config=shared)
        .env_runners(env_runner_cls=ArrayEnvRunner, num_env_runners=0, create_local_env_runner=True)
        .learners(learner_class=ArrayLearner, num_learners=0)
        .rl_module(rl_module_spec=module)
        .debugging(log_sys_usage=False)
    )
    # RLlib puts its configuration in Ray's store for remote runners, and looks up this machine's
    # outside address. There are no such runners, and the first would start a Ray if none ran.
    with (
        mock.patch("ray.put"),
        mock.patch("ray.util.get_node_ip_address", return_value="127.0.0.1"),
    ):
        return ArrayPPO(config)
