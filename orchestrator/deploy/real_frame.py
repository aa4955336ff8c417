"""How the task frame, where every arm has the UR10's reach, maps to a real arm's base frame."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from envs.robots.robot import Robot
from envs.simulation.reaching import reaching_goals, reaching_seconds
from envs.workspace import TOOL_LENGTH
from orchestrator.inputs.datasets import GOAL_SEED
from pipelines.alignment.recording import state_columns


def frame_mapping(robot: Robot) -> dict[str, Any]:
    return {
        "formula": "task_point = scale * rotation @ base_point + translation",
        "scale": robot.scale,
        "rotation": robot.mount.rotation.as_matrix().tolist(),
        "translation": list(robot.mount.xyz),
        "real_tool_length_m": TOOL_LENGTH / robot.scale,
    }


def goal_list(robot: Robot, count: int) -> pd.DataFrame:
    """The starting pose, then a row for each reach: the tip in the base frame, and the joints."""
    goals = reaching_goals(count, GOAL_SEED)
    postures = robot.reach(goals)
    to_base = robot.mount.rotation.inv()
    tips = to_base.apply(goals - robot.mount.xyz) / robot.scale
    pointing = to_base * Rotation.from_matrix(robot.chain.forward(postures).rotation)
    columns = ["x_m", "y_m", "z_m", "pointing_x", "pointing_y", "pointing_z"]
    frame = pd.DataFrame(
        np.hstack([tips, pointing.apply([0, 0, 1]), postures / robot.joint_scale]).round(6) + 0,
        columns=columns + state_columns(robot.arm)[: robot.arm.dof],
    )
    frame.insert(0, "trajectory", np.arange(-1, count))
    frame.insert(1, "duration_s", np.append(0, reaching_seconds(goals)))
    return frame
