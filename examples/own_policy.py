"""Train Stable-Baselines3's PPO on the Panda behind its bases, and put it in a grid's table.

pip install stable-baselines3
orchestrate full-grid --tasks ball-catch --delays 0 --delay-modes unaware --out runs/catch
python examples/own_policy.py runs/catch
"""

import sys

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from orchestrator.api import evaluate_policy, load_results, make_vector_env
from pipelines.stable_baselines import StableBaselinesEnv

TASK, SOURCE, STEPS = "ball-catch", "panda", 300_000


def train_and_evaluate(run: str, seed: int) -> None:
    batch = make_vector_env(TASK, SOURCE, run=run, seed=seed, count=200)
    env = VecNormalize(StableBaselinesEnv(batch), gamma=0.95)
    model = PPO(
        "MlpPolicy",
        env,
        n_steps=15,
        batch_size=300,
        n_epochs=5,
        learning_rate=lambda share_left: 3e-3 * share_left,
        gamma=0.95,
        gae_lambda=0.8,
        policy_kwargs={"log_std_init": -1.8},
        seed=seed,
        device="cpu",
    ).learn(STEPS)

    def act(observations: np.ndarray) -> np.ndarray:
        return model.predict(env.normalize_obs(observations), deterministic=True)[0]

    rows = evaluate_policy(act, run, TASK, SOURCE, "sb3", seed=seed, train_steps=STEPS)
    print(rows[["seed", "source", "target", "delay_s", "success_rate"]])


if __name__ == "__main__":
    torch.set_num_threads(1)
    (run,) = sys.argv[1:]
    for seed in load_results(run)["seed"].unique().tolist():
        train_and_evaluate(run, seed)
