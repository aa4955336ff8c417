"""Writes a CSV file as teleoperating an arm might, for `orchestrate dataset import --free-motion`.

    python examples/pretend_teleoperation.py ROBOT FILE.csv [SEED]

There are twenty episodes of 30 s at 30 Hz. The tool wanders along curves that never rest, mostly
near the middle of the workspace, tilting by up to 10° and turning by up to 20°, while any spare
joint drifts. The file has joint positions with 0.1 mrad of noise, and the tool's tip with 0.5 mm.
"""

import sys

import numpy as np
import pandas as pd

from envs.robots.placement import place
from orchestrator.inputs.roster import resolve_robot

TIMES = np.arange(0, 30, 1 / 30)


def main(name: str, file: str, seed: str = "0") -> None:
    robot = place(resolve_robot(name).arm)
    rng, setup, episodes = np.random.default_rng(int(seed)), robot.setup, []

    def wander(count: int) -> np.ndarray:
        rates, phases = rng.uniform(0.3, 2, (count, 2)), rng.uniform(0, 2 * np.pi, (count, 2))
        return np.sin(TIMES[:, None, None] * rates + phases).mean(axis=2)

    for episode in range(20):
        half = np.r_[setup.size / 2, np.radians([10, 10, 20])]
        q = robot.reach(np.r_[setup.centre, 0, 0, 0] + half * wander(6))
        jacobian = robot.chain.forward(q).jacobian
        drift = 0.1 * wander(robot.arm.dof)[:, :, None]
        q += (drift - np.linalg.pinv(jacobian) @ jacobian @ drift)[:, :, 0]
        joints = rng.normal(q / robot.joint_scale, 1e-4)
        table = pd.DataFrame(joints, columns=robot.arm.joint_names)
        tips = robot.chain.forward(q).position / robot.scale
        table[["tool_x", "tool_y", "tool_z"]] = rng.normal(tips, 5e-4)
        episodes.append(table.assign(episode=episode, time_s=TIMES))
    pd.concat(episodes).to_csv(file, index=False, float_format="%.5f")


if __name__ == "__main__":
    main(*sys.argv[1:])
