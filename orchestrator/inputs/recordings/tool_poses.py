"""The tool's logged position, brought from the logs' own frame into the task frame.

Logs give some point of the tool, in some frame: a simulator's world, or a controller's base. Both
are found by fitting the logged positions to the description's kinematics.
"""

import re

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from envs.robots.robot import Robot
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.columns import spelled
from orchestrator.inputs.recordings.sheets import Sheet
from orchestrator.inputs.recordings.trajectories import Trajectory

_X_COLUMN = re.compile(
    r"(?P<stem>(observation )?(state )?(robot0 |actual )?"
    r"(tool|tip|tcp|ee|eef|end effector|cartesian)"
    r"( pos| position| pose)* )(?P<axis>x|0)(?P<unit> m| mm)?|(?P<bare>x m)"
)
#: In metres: how far the logged tool may be from the joints' own, as a rule and at any sample.
_USUAL_MISS, _WORST_MISS = 0.02, 0.1


def tool_columns(sheet: Sheet, named: list[str] | None) -> list[str]:
    """The columns of x, y and z: those `named`, or if that is None any that look like it."""
    if named is not None:
        if lacking := [name for name in named if name not in sheet.cells]:
            present = ", ".join(sheet.cells)
            raise BadInputError(f"{sheet.path} has no column {lacking[0]}; it has {present:.400}")
        return named
    by_words = {spelled(column): column for column in sheet.cells}
    for match in filter(None, map(_X_COLUMN.fullmatch, by_words)):
        stem, unit = ("", " m") if match["bare"] else (match["stem"], match["unit"] or "")
        names = [f"{stem}{axis}{unit}" for axis in ("012" if match["axis"] == "0" else "xyz")]
        if set(names) <= set(by_words):
            return [by_words[name] for name in names]
    return []


def tool_poses(
    robot: Robot, episodes: list[Trajectory], postures: list[np.ndarray], logged: list[np.ndarray]
) -> list[np.ndarray]:
    """For each episode, the logged tip in the task frame and the description's quaternion, (N, 7).

    `postures` (N, dof) and `logged` (N, 3) are each episode's, at its even times.
    """
    stride = sum(map(len, logged)) // 2000 + 1
    points = np.vstack(logged)[::stride]
    pose = robot.chain.forward(np.vstack(postures)[::stride] * robot.joint_scale)
    centre, middle = points.mean(axis=0), pose.position.mean(axis=0)
    in_millimetres = points.std(axis=0).sum() > 30 * pose.position.std(axis=0).sum() / robot.scale
    scale = robot.scale * (1e-3 if in_millimetres else 1)

    def tips(fit: np.ndarray, points: np.ndarray, rotations: np.ndarray) -> np.ndarray:
        """`fit` is the logs' frame, a turn and a shift, then their point's way to the tip."""
        turned = Rotation.from_rotvec(fit[:3]).apply(scale * (points - centre))
        return turned + fit[3:6] + rotations @ fit[6:]

    u, _, vt = np.linalg.svd((pose.position - middle).T @ (points - centre))
    turn = Rotation.from_matrix(u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt)
    fit = least_squares(
        lambda fit: (tips(fit, points, pose.rotation) - pose.position).ravel(),
        np.concatenate([turn.as_rotvec(), middle, np.zeros(3)]),
        loss="soft_l1",
        f_scale=_USUAL_MISS,
    ).x

    poses = []
    for episode, q, own in zip(episodes, postures, logged, strict=True):
        pose = robot.chain.forward(q * robot.joint_scale)
        found = tips(fit, own, pose.rotation)
        misses = np.linalg.norm(found - pose.position, axis=1) / robot.scale
        if np.median(misses) > _USUAL_MISS or misses.max() > _WORST_MISS:
            raise episode.complain(
                int(np.searchsorted(episode.times[:-1], episode.even_times[misses.argmax()])),
                f"the logged tool is {misses.max():.3f} m from where the joints put it; check the"
                " joints' order, units and zeros, or give `--tool-columns none`",
            )
        poses.append(np.hstack([found, Rotation.from_matrix(pose.rotation).as_quat()]))
    return poses
