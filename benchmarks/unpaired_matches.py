"""How often unpaired alignment is right, refused, or wrong without saying so.

    python benchmarks/unpaired_matches.py panda ur10 braccio GEN3.urdf SO101.urdf [--seeds 3]
        [--reaches 2500 500] [--lopsided 0.6 0] [--difference 0 0.15]

Every pair of the arms is matched at every seed, for each combination of the other options. No
bases are trained. A match is right if the median distance between its paired tools is under 30 mm.
"""

import argparse
from itertools import combinations, product

import numpy as np
import pandas as pd

from envs.robots.placement import place
from envs.robots.robot import Robot
from orchestrator.inputs.roster import resolve_robot
from pipelines.alignment.pairing import AlignmentError
from pipelines.alignment.recording import Recording
from pipelines.alignment.true_error import true_error
from pipelines.alignment.unpaired.own_logs import record_own_log
from pipelines.alignment.unpaired.pair import pair_unpaired
from pipelines.alignment.unpaired.settings import MatchSettings

_RIGHT_MM = 30


def attempt(robots: list[Robot], logs: list[Recording], settings: MatchSettings) -> dict:
    try:
        pairs = pair_unpaired(logs[0], logs[1], settings)
    except AlignmentError:
        return {"outcome": "refused", "error_mm": np.nan, "runner_up_margin": np.nan}
    error = 1000 * true_error(robots, pairs.states)
    return {
        "outcome": "right" if error < _RIGHT_MM else "wrong",
        "error_mm": error,
        **pairs.figures,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reaches", type=int, nargs="+", default=[2500])
    parser.add_argument("--lopsided", type=float, nargs="+", default=[0.6])
    parser.add_argument("--difference", type=float, nargs="+", default=[0.0])
    options = parser.parse_args()
    robots = [place(resolve_robot(name).arm) for name in options.robots]
    print("reaches lopsided difference  right refused wrong  median_mm worst_mm least_margin")
    for reaches, lopsided, difference in product(
        options.reaches, options.lopsided, options.difference
    ):
        settings, rows = MatchSettings(lopsided=lopsided, difference=difference), []
        for seed in range(options.seed, options.seed + options.seeds):
            logs = [record_own_log(robot, reaches, settings, seed) for robot in robots]
            for pair in combinations(range(len(robots)), 2):
                rows.append(attempt([robots[i] for i in pair], [logs[i] for i in pair], settings))
        table = pd.DataFrame(rows)
        right, refused, wrong = (
            (table["outcome"] == o).sum() for o in ("right", "refused", "wrong")
        )
        errors, margin = table["error_mm"], table["runner_up_margin"].min()
        print(
            f"{reaches:7} {lopsided:8g} {difference:10g} {right:6} {refused:7} {wrong:5}"
            f" {errors.median():10.1f} {errors.max():8.1f} {margin:12.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
