"""Stock RLlib, Stable-Baselines3 and SBX on our environment, set up as their own manuals advise."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from libraries import ppo_of

from envs.episodes.environment import Environment, Sensed
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.tasks import TASKS
from rllib_models.bases.interface import JointBases
from rllib_models.settings import ModuleSettings, PpoSettings

TASK, ROBOT = TASKS["peg-insertion"].for_training(), place(builtin_arm("panda"))
OBSERVATION_SIZE, ACTION_SIZE = 2 * ROBOT.arm.dof + 6, ROBOT.arm.dof
OBSERVATIONS = Box(-np.inf, np.inf, (OBSERVATION_SIZE,), np.float32)
ACTIONS = Box(-4.0, 4.0, (ACTION_SIZE,), np.float32)
_ACTION_SCALE = JointBases(ROBOT).command_range()[1].numpy()


class JointSpace:
    """The batched environment with flat observations, and actions on the scale that ours have."""

    def __init__(self, count: int) -> None:
        self.count, self.elapsed = count, 0
        self._environment, self._rng = Environment(TASK, ROBOT, count), np.random.default_rng(0)

    def reset(self) -> np.ndarray:
        self.elapsed = 0
        return self._flat(self._environment.reset(self._rng))

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sensed, rewards = self._environment.step(actions * _ACTION_SCALE)
        self.elapsed += 1
        return self._flat(sensed), rewards, np.full(self.count, self.elapsed == TASK.steps)

    @staticmethod
    def _flat(sensed: Sensed) -> np.ndarray:
        return np.hstack(sensed)


class _Single(gymnasium.Env):
    observation_space, action_space = OBSERVATIONS, ACTIONS

    def __init__(self) -> None:
        self._inner = JointSpace(1)

    def reset(self, **_: Any) -> tuple[np.ndarray, dict]:
        return self._inner.reset()[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, ended = self._inner.step(action[None])
        return observations[0], float(rewards[0]), bool(ended[0]), False, {}


class _Vector(VectorEnv):
    def __init__(self, num_envs: int, **_: Any) -> None:
        self.num_envs, self._inner = num_envs, JointSpace(num_envs)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = OBSERVATIONS, ACTIONS
        self.observation_space = batch_space(OBSERVATIONS, num_envs)
        self.action_space = batch_space(ACTIONS, num_envs)

    def reset(self, **_: Any) -> tuple[np.ndarray, dict]:
        return self._inner.reset(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        never = np.zeros(self.num_envs, dtype=bool)
        if self._inner.elapsed == TASK.steps:
            return self._inner.reset(), np.zeros(self.num_envs), never, never, {}
        return *self._inner.step(np.asarray(actions)), never, {}


gymnasium.register("JointSpace-v0", _Single, vector_entry_point=_Vector)


def rllib_stock(ppo: PpoSettings, module: ModuleSettings, batched: bool) -> Callable[[], object]:
    from ray.rllib.algorithms.ppo import PPO, PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

    class Stock(PPO):
        def _setup_logdir(self) -> None:
            """Leave no folder in ~/ray_results."""

    model = DefaultModelConfig(
        fcnet_hiddens=list(module.hidden),
        fcnet_activation="silu",
        free_log_std=True,
        vf_share_layers=False,
    )
    config = (
        PPOConfig()
        .environment("JointSpace-v0", normalize_actions=False, clip_actions=True)
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=ppo.batch_size // TASK.steps,
            gym_env_vectorize_mode="vector_entry_point" if batched else "sync",
        )
        .training(
            train_batch_size_per_learner=ppo.batch_size,
            minibatch_size=ppo.minibatch_size,
            num_epochs=ppo.epochs,
            lr=ppo.learning_rate,
            use_kl_loss=False,
            grad_clip=1.0,
        )
        .rl_module(model_config=model)
        .debugging(log_sys_usage=False)
    )
    return Stock(config).train


def stable_baselines(
    ppo: PpoSettings, module: ModuleSettings, batched: bool, jax: bool = False
) -> Callable[[], object]:
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv

    count = ppo.batch_size // TASK.steps

    class Batched(DummyVecEnv):
        def __init__(self) -> None:
            super().__init__([_Single])
            self.num_envs, self._inner = count, JointSpace(count)

        def reset(self) -> np.ndarray:
            return self._inner.reset()

        def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
            observations, rewards, ended = self._inner.step(self.actions)
            return self.reset() if ended[0] else observations, rewards, ended, [{}] * count

    algorithm, silu = ppo_of(jax)
    model = algorithm(
        "MlpPolicy",
        Batched() if batched else DummyVecEnv([_Single] * count),
        learning_rate=ppo.learning_rate,
        n_steps=TASK.steps,
        batch_size=ppo.minibatch_size,
        n_epochs=ppo.epochs,
        policy_kwargs={"net_arch": list(module.hidden), "activation_fn": silu},
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    return lambda: model.learn(ppo.batch_size, reset_num_timesteps=False)
