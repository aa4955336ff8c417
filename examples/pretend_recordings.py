"""Writes a CSV file as a real arm's logger might, to try `orchestrate dataset import` on.

    python examples/pretend_recordings.py ROBOT FILE.csv [COUNT]

The simulated arm plays 600 goals, or COUNT. The file has positions only, with the joints shuffled,
encoder noise of 0.1 mrad, and a clock that ticks unevenly at about 30 Hz.
"""

import sys

import numpy as np
import pandas as pd

from envs.robots.placement import place
from orchestrator.inputs.datasets import GOAL_SEED
from orchestrator.inputs.roster import resolve_robot
from pipelines.alignment.record import record
from pipelines.alignment.recording import interpolate


def main(robot: str, file: str, count: str = "600") -> None:
    arm, rng, reaches = resolve_robot(robot).arm, np.random.default_rng(0), []
    recording = record(place(arm), int(count), GOAL_SEED)
    for number, (times, states) in enumerate(zip(recording.times, recording.states, strict=True)):
        ticks = np.cumsum(rng.uniform(0.015, 0.05, 200))
        ticks = np.array([0, *ticks[ticks < times[-1]], times[-1]])
        positions = rng.normal(interpolate(ticks, times, states[:, : arm.dof]), 1e-4)
        reach = pd.DataFrame(positions, columns=arm.joint_names)
        reaches.append(reach.assign(trajectory=number, time_s=2.0 * number + ticks))
    columns = ["trajectory", "time_s", *rng.permutation(arm.joint_names)]
    pd.concat(reaches)[columns].to_csv(file, index=False, float_format="%.5f")


if __name__ == "__main__":
    main(*sys.argv[1:])
