"""A batched environment behind Stable-Baselines3's own vector interface, which SBX takes too."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from envs.episodes.gymnasium_env import ArmVectorEnv


class StableBaselinesEnv(VecEnv):
    """Unlike Gymnasium, it starts the next episodes on the step that ends the last ones."""

    def __init__(self, batch: ArmVectorEnv) -> None:
        self.batch = batch
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.batch.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, info = self.batch.step(self._actions)
        if not ended.any():
            return observations, rewards, ended, [{} for _ in ended]
        infos = [
            {"terminal_observation": last, "is_success": bool(success)}
            for last, success in zip(observations, info["is_success"], strict=True)
        ]
        return self.reset(), rewards, ended, infos

    def close(self) -> None:
        self.batch.close()

    def get_images(self) -> list[np.ndarray | None]:
        return list(self.batch.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.batch, attr_name, value)

    def env_method(self, method_name: str, *_: Any, **__: Any) -> list[Any]:
        raise TypeError(f"a batch has no separate environments to call {method_name} on")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
