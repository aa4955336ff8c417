"""Postures that the user matched to goals of the goal list, to anchor free motion by."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from envs.robots.real_base import base_pose
from envs.robots.robot import Robot
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import MOST_REACHES
from orchestrator.inputs.recordings.columns import joint_columns, reach_column
from orchestrator.inputs.recordings.files import read_sheets
from orchestrator.inputs.recordings.goal_list import GoalList, home_of, tips_of
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.samples import TURN, joint_values, turns_freely

_TIP = ["x_m", "y_m", "z_m"]
#: As a share of the workspace's size: how far a posture may put the tool from its place.
_FAR = 0.15


def read_anchors(path: Path, robot: Robot, layout: Layout) -> np.ndarray:
    """A row for each posture: its tip in the task frame, then its joint positions.

    The file has columns of the goal list: the joints, and either the tip or the goal's number.
    """
    layout = replace(layout, aliases={}, topic=None)
    sheet = next(read_sheets([path], layout, one_session=False))
    if sheet.cells.empty:
        raise BadInputError(f"{path} has no rows of data")
    columns = joint_columns(sheet, layout).positions
    for column in columns:
        sheet.numbers(column)
    postures = joint_values(sheet, columns, layout)
    postures -= TURN * np.round((postures - home_of(robot)) / TURN) * turns_freely(robot.arm)
    if set(_TIP) <= set(sheet.cells):
        in_base = np.column_stack([sheet.numbers(column) for column in _TIP])
        position, rotation = base_pose(robot)
        tips = rotation.apply(robot.scale * in_base) + position
    elif numbered := reach_column(sheet):
        numbers = sheet.numbers(numbered)
        if (bad := (numbers % 1 != 0) | (numbers < -1) | (numbers >= MOST_REACHES)).any():
            raise sheet.complain(bad.argmax(), f"the goal list has no goal {numbers[bad][0]:g}")
        tips = GoalList.of(robot, int(numbers.max())).tips[numbers.astype(int) + 1, :3]
    else:
        raise BadInputError(
            f"{path} must say where each posture puts the tool: in x_m, y_m and z_m, or by its"
            " number in the goal list, in a column named goal"
        )
    misses = np.linalg.norm(tips_of(robot, postures)[:, :3] - tips, axis=1)
    if (far := misses > _FAR * np.linalg.norm(robot.setup.size)).any():
        distance = misses[far][0] / robot.scale
        raise sheet.complain(far.argmax(), f"these joints put the tool {distance:.3f} m from there")
    return np.hstack([tips, postures])
