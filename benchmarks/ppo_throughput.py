"""PPO's control steps per CPU second: ours, stock RLlib's, Stable-Baselines3's and SBX's.

    python benchmarks/ppo_throughput.py [--json] [--only ours,rllib_stock]

All learn peg insertion on the Panda in joint space, with the same network, batch, epochs and
minibatch. The learning rate is almost zero, so that all of them simulate the same kind of motion.
`rllib_stock` gets the batched environment too, as a native vector environment, and
`rllib_unbatched` one Gymnasium environment for each episode, as `sb3` does. `environment` is
the environment alone, with random actions, which no learner can outrun.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
if hasattr(os, "sched_setaffinity"):  # JAX starts a thread for each core that it may use.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import argparse
import json
import logging
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from peers import (
    ACTION_SIZE,
    ROBOT,
    TASK,
    JointSpace,
    rllib_stock,
    stable_baselines,
)

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from pipelines.body import Body
from rllib_models.bases.interface import JointBases
from rllib_models.policy.policy import new_task_module
from rllib_models.ppo.sampler import TaskTraining
from rllib_models.rllib.algorithm import build_ppo
from rllib_models.rllib.embedded_ray import embedded_ray
from rllib_models.settings import ModuleSettings, PpoSettings

PPO = PpoSettings(learning_rate=1e-8, steps=10**8)
MODULE = ModuleSettings(offset_features=False, initial_log_std=0.0)
COUNT = PPO.batch_size // TASK.steps


def ours() -> Callable[[], object]:
    body, environment = Body(ROBOT, JointBases(ROBOT)), Environment(TASK, ROBOT, COUNT)
    module = new_task_module(environment, body.bases, MODULE, "unaware")
    return build_ppo(
        TaskTraining(body.policy(module), Delayed(environment), PPO, 0, False, (0,))
    ).train


def environment_alone() -> Callable[[], object]:
    environment, rng = JointSpace(COUNT), np.random.default_rng(0)

    def iteration() -> None:
        environment.reset()
        for _ in range(TASK.steps):
            environment.step(rng.normal(size=(COUNT, ACTION_SIZE)))

    return iteration


CONTENDERS = {
    "ours": ours,
    "rllib_stock": partial(rllib_stock, PPO, MODULE, batched=True),
    "rllib_unbatched": partial(rllib_stock, PPO, MODULE, batched=False),
    "sb3": partial(stable_baselines, PPO, MODULE, batched=False),
    "sb3_batched": partial(stable_baselines, PPO, MODULE, batched=True),
    "sbx": partial(stable_baselines, PPO, MODULE, batched=True, jax=True),
    "environment": environment_alone,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", default=",".join(CONTENDERS))
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with embedded_ray(cpus=1):
        iterations = {name: CONTENDERS[name]() for name in options.only.split(",")}
        rates: dict[str, list[float]] = {name: [] for name in iterations}
        # They take turns, so a slow spell of the machine falls on all alike. Round 0 warms up.
        for _ in range(options.rounds + 1):
            for name, iteration in iterations.items():
                start = time.process_time()
                iteration()
                rates[name].append(PPO.batch_size / (time.process_time() - start))
    medians = {name: round(statistics.median(values[1:])) for name, values in rates.items()}
    lines = (f"{name:12} {rate:7,} steps/s" for name, rate in medians.items())
    print(json.dumps(medians) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
