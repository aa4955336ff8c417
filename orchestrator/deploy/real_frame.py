"""How the task frame maps to a real arm's base frame, and the goal list in that frame."""

from typing import Any

import numpy as np
import pandas as pd

from envs.robots.real_base import base_pose
from envs.robots.robot import Robot
from envs.simulation.reaching import reaching_goals, reaching_seconds
from orchestrator.inputs.datasets import GOAL_SEED
from pipelines.alignment.recording import state_columns


def frame_mapping(robot: Robot) -> dict[str, Any]:
    """The frames of `policy.json`. Names are those of the arm's description."""
    position, rotation = base_pose(robot)
    arm = robot.arm.scaled(1 / robot.scale)
    return {
        "base_frame": arm.base_name,
        "formula": "task_point = scale * rotation @ base_point + translation",
        "scale": robot.scale,
        "rotation": rotation.as_matrix().tolist(),
        "translation": position.tolist(),
        "flange": {
            "name": arm.flange_name,
            "meaning": "the tool's pose in the frame of the link that `joint` moves; its tip is"
            " real_tool_length_m along the rotation's last column",
            "joint": arm.links[-1].name,
            "position_m": list(arm.flange.xyz),
            "rotation": arm.flange.rotation.as_matrix().tolist(),
        },
        "real_tool_length_m": robot.tool_length / robot.scale,
        "coupled_joints": [
            {"name": f.name, "leader": arm.joints[f.leader].name, "polynomial": list(f.polynomial)}
            for f in arm.followers
        ],
    }


def goal_list(robot: Robot, count: int) -> pd.DataFrame:
    """The starting pose, then a row for each reach, in the real arm's base frame and units.

    The tool's tip and direction and the joints come first. The names of the later columns say
    which frames those are, so that every cell stays a number.
    """
    arm, goals = robot.arm, reaching_goals(count, GOAL_SEED, robot.setup)
    postures = robot.reach(goals, iterations=20 if robot.setup.freedoms else 8)
    position, rotation = base_pose(robot)
    tips = rotation.apply(goals[:, :3] - position, inverse=True) / robot.scale
    axes = rotation.as_matrix().T @ robot.chain.forward(postures).rotation
    length = robot.tool_length / robot.scale
    parts = [
        (["x_m", "y_m", "z_m"], tips),
        ([f"pointing_{axis}" for axis in "xyz"], axes[:, :, 2]),
        (state_columns(arm)[: arm.dof], postures / robot.joint_scale),
        ([f"tip_past_{arm.flange_name}_m"], np.full((count + 1, 1), length)),
        (
            [f"{axis}_of_{arm.flange_name}_in_{arm.base_name}_m" for axis in "xyz"],
            tips - length * axes[:, :, 2],
        ),
    ]
    if robot.setup.freedoms:
        parts.append(([f"facing_{axis}" for axis in "xyz"], axes[:, :, 0]))
    frame = pd.concat([pd.DataFrame(v.round(6) + 0, columns=names) for names, v in parts], axis=1)
    frame.insert(0, "trajectory", np.arange(-1, count))
    frame.insert(1, "duration_s", np.append(0, reaching_seconds(goals, robot.setup)))
    return frame


def goal_legend(robot: Robot) -> str:
    """Which point and frame the goal list gives, in words."""
    arm = robot.arm
    return (
        f"x_m, y_m and z_m are in the frame {arm.base_name}, and give the tip of a tool"
        f" {robot.tool_length / robot.scale:.4f} m past {arm.flange_name}. The columns after the"
        f" joints give {arm.flange_name} itself."
    )
