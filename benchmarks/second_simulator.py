"""Trains true-size modules on the UR10, and plays their exports on two of PyBullet's own arms.

    python benchmarks/second_simulator.py RUN [--seeds 3] [--episodes 1000]

The trials are those of `stand_ins/play.py`, with 50 ms of latency and the force rule.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
import pybullet_data
from commands import ORCHESTRATE

from orchestrator.api import run_grid

ARMS = {"franka": "franka_panda/panda.urdf", "xarm": "xarm/xarm6_robot.urdf"}
TASKS = ("peg-insertion", "pick-place")
GRID = "second-simulator"
PLAY = Path(__file__).with_name("stand_ins") / "play.py"


def trial(run: str, episodes: int, task: str, arm: str, seed: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        cell = f"--grid {GRID} --task {task} --source ur10 --target {arm} --seed {seed}".split()
        export = [ORCHESTRATE, "policy", "export", run, *cell, "--output", folder]
        subprocess.run(export, check=True, capture_output=True)
        options = f"--pybullet {ARMS[arm]} --latency 0.05 --force-rule --episodes {episodes}"
        printed = subprocess.check_output([sys.executable, PLAY, folder, *options.split()])
    figures = {"task": task, "arm": arm, "seed": seed} | json.loads(printed.splitlines()[-1])
    print(figures, flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=1000)
    given = parser.parse_args()
    arms = [f"{name}={Path(pybullet_data.getDataPath(), file)}" for name, file in ARMS.items()]
    settings = {"setup": "bench", "sources": "ur10", "delays": 0, "delay_modes": "unaware"}
    run_grid(["ur10", *arms], out=given.run, name=GRID, tasks=TASKS, seeds=given.seeds, **settings)
    with ThreadPoolExecutor(2) as pool:
        cells = product(TASKS, ARMS, range(given.seeds))
        rows = pd.DataFrame(pool.map(lambda cell: trial(given.run, given.episodes, *cell), cells))
    rates = rows.pivot_table("success_rate", ["task", "arm"], "seed", margins=True)
    print((100 * rates).round(1).to_string())


if __name__ == "__main__":
    main()
