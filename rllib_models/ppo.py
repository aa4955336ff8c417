"""RLlib's PPO on the new API stack, with the array sampler and learner plugged in."""

from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME

from rllib_models.embedded_ray import ensure_ray
from rllib_models.learner import ArrayLearner, TaskRLModule
from rllib_models.sampler import ArrayEnvRunner, Training


class ArrayPPO(PPO):
    """Each `train()` plays one batch of episodes and updates the task module on it.

    Its result has `mean_return` and `success_rate` of those episodes under `env_runners`.
    """

    def training_step(self) -> None:
        training: Training = self.env_runner.training
        rollout = self.env_runner.sample()
        batch = MultiAgentBatch(
            {DEFAULT_MODULE_ID: SampleBatch(rollout.columns)}, training.batch_size
        )
        self.learner_group.update(batch=batch)
        training.iteration += 1
        self.metrics.log_value(
            (ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED_LIFETIME),
            training.batch_size,
            reduce="lifetime_sum",
        )
        figures = {"mean_return": rollout.mean_return, "success_rate": rollout.success_rate}
        self.metrics.log_dict(figures, key=ENV_RUNNER_RESULTS, window=1)

    @property
    def optimizer(self) -> torch.optim.Optimizer:
        (result,) = self.learner_group.foreach_learner(lambda learner: learner.get_optimizer())
        return result.get()

    def _setup_logdir(self) -> None:
        """Nothing is logged to disk, and RLlib would leave an empty folder in ~/ray_results."""


def build_ppo(training: Training) -> ArrayPPO:
    """An algorithm that runs wholly in this process, on one core."""
    ensure_ray()
    shared: dict[str, Any] = {"training": training}
    config = (
        PPOConfig()
        .environment(env_config=shared)
        .env_runners(env_runner_cls=ArrayEnvRunner, num_env_runners=0, create_local_env_runner=True)
        .learners(learner_class=ArrayLearner, num_learners=0)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=TaskRLModule, model_config=shared))
        .debugging(log_sys_usage=False)
    )
    return ArrayPPO(config)
