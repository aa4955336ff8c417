"""Where a real arm's named base frame is in the task frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from envs.robots.robot import Robot


def base_pose(robot: Robot) -> tuple[np.ndarray, Rotation]:
    """A real point p of the base frame is at `rotation.apply(robot.scale * p) + position`."""
    mount, base = robot.mount, robot.arm.base
    return mount.rotation.apply(base.xyz) + mount.xyz, mount.rotation * base.rotation
