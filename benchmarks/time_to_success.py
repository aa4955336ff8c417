"""Seconds from a new process to 95% success: ours, Stable-Baselines3's and SBX's.

    python benchmarks/time_to_success.py [--seeds 5] [--seed 0]

All learn the ball catch on the Panda in joint space, on the same environment, with the `standard`
preset's features, rewards, network, normalisation and PPO settings. Each stops at the first
validation check that reaches 95%. Imports count, and so does JAX's compilation.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import logging
import sys
from functools import partial
from typing import Any

import numpy as np
import torch
from commands import timed
from libraries import ppo_of

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.tasks import TASKS
from pipelines.body import Body
from pipelines.evaluate import validation_check
from pipelines.training.settings import TrainSettings
from rllib_models.bases.interface import JointBases
from rllib_models.policy.policy import as_tensors, module_features, new_task_module

GOAL = 0.95
TASK, ROBOT = TASKS["ball-catch"], place(builtin_arm("panda"))
BODY, SETTINGS = Body(ROBOT, JointBases(ROBOT)), TrainSettings(settled_at=GOAL, settling_steps=0)


def ours(seed: int) -> int | None:
    from pipelines.training.train import train

    return train(TASK, BODY, "unaware", 0, SETTINGS, seed).steps_to(GOAL)


def stable_baselines(seed: int, jax: bool) -> int | None:
    from gymnasium import Env
    from gymnasium.spaces import Box
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    ppo, rng = SETTINGS.ppo, np.random.default_rng(seed)
    count = ppo.batch_size // TASK.steps
    episodes = Delayed(Environment(TASK, ROBOT, count, servo_spread=ppo.servo_spread))
    # An untrained module lends its features and its action scaling.
    policy = BODY.policy(
        new_task_module(episodes.environment, BODY.bases, SETTINGS.module, "unaware")
    )
    shape, limit = policy.task_module.shape, SETTINGS.module.action_limit

    def features(observation: Observation) -> np.ndarray:
        return module_features(shape, BODY.bases, as_tensors(observation)).numpy()

    def command(actions: np.ndarray, observation: Observation) -> np.ndarray:
        return policy.robot_action(torch.from_numpy(actions), as_tensors(observation)).numpy()

    class Spaces(Env):
        observation_space = Box(-np.inf, np.inf, (shape.features,), np.float32)
        action_space = Box(-limit, limit, (shape.commands,), np.float32)

    class Batched(DummyVecEnv):
        def __init__(self) -> None:
            super().__init__([Spaces] * count)

        def reset(self) -> np.ndarray:
            self.elapsed, self.sensed = 0, episodes.reset(rng)
            return features(self.sensed)

        def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
            self.sensed, rewards = episodes.step(command(self.actions, self.sensed))
            self.elapsed += 1
            ended = self.elapsed == TASK.steps
            rewards = rewards - ppo.effort * np.square(self.actions).mean(axis=1)
            seen = self.reset() if ended else features(self.sensed)
            return seen, rewards, np.full(count, ended), [{}] * count

    normalised = VecNormalize(Batched(), gamma=ppo.gamma)
    algorithm, silu = ppo_of(jax)
    # Like ours, the actor then starts near zero. That is SBX's option, and the other's default.
    networks = {"net_arch": list(SETTINGS.module.hidden), "activation_fn": silu, "ortho_init": True}
    model = algorithm(
        "MlpPolicy",
        normalised,
        learning_rate=lambda remaining: ppo.learning_rate * remaining,
        n_steps=TASK.steps,
        batch_size=ppo.minibatch_size,
        n_epochs=ppo.epochs,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        ent_coef=ppo.entropy,
        max_grad_norm=1.0,
        policy_kwargs=networks | {"log_std_init": SETTINGS.module.initial_log_std},
        seed=seed,
        device="cpu",
    )

    def act(observation: Observation) -> np.ndarray:
        actions, _ = model.predict(
            normalised.normalize_obs(features(observation)), deterministic=True
        )
        return command(actions, observation)

    check = validation_check(act, TASK, ROBOT, range(1), SETTINGS.validation_episodes, seed)

    def go_on(*_: Any) -> bool:
        if model.num_timesteps % (ppo.steps // SETTINGS.validations):
            return True
        # SBX stops only at Python's own False, and would not at NumPy's.
        return check() < GOAL

    model.learn(ppo.steps, go_on)
    return model.num_timesteps if model.num_timesteps < ppo.steps else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    contenders = {
        "ours": ours,
        "sb3_batched": partial(stable_baselines, jax=False),
        "sbx": partial(stable_baselines, jax=True),
    }
    if options.one:
        logging.disable(logging.WARNING)
        print(contenders[options.one[0]](int(options.one[1])) or "not within the budget of")
        return
    totals = {name: np.zeros(2) for name in contenders}
    for seed in range(options.seed, options.seed + options.seeds):
        for name in contenders:
            wall, cpu, _, output = timed([sys.executable, __file__, "--one", name, str(seed)])
            totals[name] += wall, cpu
            steps = output.splitlines()[-1]
            print(f"seed {seed}, {name}: {wall:.1f} s, {cpu:.1f} CPU s, {steps} steps", flush=True)
    for name, total in totals.items():
        (wall, cpu), (ratio, cpu_ratio) = total / options.seeds, total / totals["ours"]
        print(f"{name}: {wall:.1f} s ({ratio:.2f} of ours), {cpu:.1f} CPU s ({cpu_ratio:.2f})")


if __name__ == "__main__":
    main()
