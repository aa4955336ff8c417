"""Control steps per CPU second of the peg's environment, in `thesis` and on the `bench`.

    python benchmarks/physics.py

The scripted expert plays, and its own time is not counted. The set-ups take turns.
"""

import time

import numpy as np

from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.tasks import TASKS
from envs.workspace import SETUPS

EPISODES, ROUNDS = 200, 5


def steps_per_second(environment: Environment, seed: int) -> float:
    environment.reset(np.random.default_rng(seed))
    seconds = 0.0
    for _ in range(environment.task.steps):
        action, start = environment.expert_action(), time.process_time()
        environment.step(action)
        seconds += time.process_time() - start
    return EPISODES * environment.task.steps / seconds


if __name__ == "__main__":
    for arm in ("panda", "ur10"):
        robots = (place(builtin_arm(arm), SETUPS[name]) for name in ("thesis", "bench"))
        both = [Environment(TASKS["peg-insertion"], robot, EPISODES) for robot in robots]
        rates = [[steps_per_second(one, seed) for one in both] for seed in range(ROUNDS)]
        thesis, bench = np.median(rates, axis=0)
        print(f"{arm}: thesis {thesis:,.0f}, bench {bench:,.0f} steps/s ({bench / thesis:.2f})")
