"""Simulated logs of one kind of job, in which each robot has its own goals, count and pace."""

import zlib

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.reaching import (
    SAMPLE_PERIOD,
    play_reaches,
    reaching_goals,
    reaching_seconds,
    sample_counts,
)
from envs.workspace import Setup
from pipelines.alignment.recording import Recording, state_columns
from pipelines.alignment.unpaired.settings import LogSettings

#: The job's three work areas, and the two ways that the tool is turned in each, from -1 to 1.
_PLACES = np.array([[0.1, -0.65, -0.65], [0.65, 0.3, -0.3], [-0.6, 0.65, -0.6]])
_ANGLES = np.array(
    [
        [[0.65, -0.2, 0.6], [0.0, -0.65, -0.4]],
        [[-0.1, 0.65, -0.65], [0.6, 0.3, 0.2]],
        [[-0.6, -0.3, 0.1], [0.2, -0.6, 0.65]],
    ]
)
#: Each area's share of the work, and each way's.
_SHARES = np.outer([3, 2, 1], [3, 2]) / 30
#: An area's size, as a share of the workspace's.
_AREA_SIZE = 0.3
#: Reaches simulated at once, which bounds the memory used.
_CHUNK = 2500


def job_goals(
    count: int, setup: Setup, settings: LogSettings, rng: np.random.Generator
) -> np.ndarray:
    """Goals as `reaching_goals` has them, but with a share drawn into the job's work areas."""
    goals = reaching_goals(count, int(rng.integers(2**62)), setup)
    centre, width = goals[0], goals.shape[1]
    half = np.r_[setup.size / 2 + setup.margin, setup.tilt, setup.tilt, setup.yaw] * setup.free

    def strayed(shape: tuple[int, ...]) -> np.ndarray:
        return settings.difference * rng.uniform(-1, 1, shape)

    places = np.repeat(_PLACES + strayed(_PLACES.shape), 2, axis=0)
    areas = np.c_[places, (_ANGLES + strayed(_ANGLES.shape)).reshape(-1, 3)]
    areas = (np.clip(areas, _AREA_SIZE - 1, 1 - _AREA_SIZE) * half)[:, :width]
    shares = settings.lopsided * _SHARES * (1 + strayed((3, 1)))
    area = np.searchsorted(np.cumsum(shares), rng.random(len(goals)))
    inside = area < len(areas)
    goals[inside] = centre + areas[area[inside]] + _AREA_SIZE * (goals[inside] - centre)
    return goals


def record_own_log(
    robot: Robot, most: int, settings: LogSettings, seed: int, tools: bool = False
) -> Recording:
    """Up to `most` reaches. No random number is shared with another arm, even for one seed.

    The robot has its own pace, and each reach is about 10% faster or slower than that. A reach
    that ends early is left out.
    """
    joints = "".join(f"{joint.name}{np.round(joint.xyz, 4)}" for joint in robot.arm.joints)
    rng = np.random.default_rng([seed, zlib.crc32(joints.encode())])
    count = round(most * rng.uniform(0.9, 1))
    goals = job_goals(count, robot.setup, settings, rng)
    speeds = rng.uniform(0.8, 1.2) * np.exp(0.1 * rng.normal(size=count).clip(-2, 2))
    states = [
        reach.astype(np.float32)
        for at in range(0, count, _CHUNK)
        for reach in play_reaches(robot, goals[at : at + _CHUNK + 1], speeds[at : at + _CHUNK])
    ]
    whole = sample_counts(reaching_seconds(goals, robot.setup) / speeds)
    states = [reach for reach, length in zip(states, whole, strict=True) if len(reach) == length]
    if len(states) < count / 2:
        raise RuntimeError("the arm hit something or fell short in most reaches of its log")
    times = [SAMPLE_PERIOD * np.arange(len(reach)) for reach in states]
    poses = [tool_poses(robot, reach[:, : robot.arm.dof]) for reach in states] if tools else None
    return Recording(state_columns(robot.arm), times, states, tools=poses)


def tool_poses(robot: Robot, positions: np.ndarray) -> np.ndarray:
    """What a driver would log: the tip and the quaternion (x, y, z, w), shape (N, 7)."""
    from scipy.spatial.transform import Rotation

    pose = robot.chain.forward(positions.astype(float))
    return np.c_[pose.position, Rotation.from_matrix(pose.rotation, assume_valid=True).as_quat()]
