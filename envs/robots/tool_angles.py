"""Between the tool's three angles (see `envs.workspace`) and its rotation matrix, for N at once."""

import numpy as np

from envs.workspace import TOOL_DOWN


def pose_at(coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tool's positions and rotations at coordinates (N, 6), or pointing down at tips (N, 3)."""
    turned = coordinates.shape[1] > 3
    return coordinates[:, :3], rotation_at(coordinates[:, 3:]) if turned else TOOL_DOWN


def rotation_at(angles: np.ndarray) -> np.ndarray:
    """(N, 3, 3): the tool pointing down, yawed about the vertical, and then tilted."""
    tilt = np.hypot(angles[:, 0], angles[:, 1])
    x, y = angles[:, :2].T * np.sinc(tilt / np.pi)
    forward, left, up = _tilted_axes(np.stack([y, -x, np.cos(tilt)]))
    cos, sin = np.cos(angles[:, 2]), np.sin(angles[:, 2])
    return np.stack([cos * forward + sin * left, cos * left - sin * forward, up]).T @ TOOL_DOWN


def angles_of(rotation: np.ndarray) -> np.ndarray:
    """(N, 3): the inverse of `rotation_at`, for a tool that does not point straight up."""
    forward, left, up = _tilted_axes(-rotation[:, :, 2].T)
    sine_per_radian = np.sinc(np.arccos(up[2].clip(-1, 1)) / np.pi)
    heading = rotation[:, :, 0].T
    yaw = np.arctan2((heading * left).sum(axis=0), (heading * forward).sum(axis=0))
    return np.column_stack([-up[1] / sine_per_radian, up[0] / sine_per_radian, yaw])


def _tilted_axes(up: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where x, y and z go in the shortest turn that takes z to `up`; each (3, N)."""
    x, y, z = up
    k = 1 / np.maximum(1 + z, 1e-9)
    return np.stack([1 - k * x * x, -k * x * y, -x]), np.stack([-k * x * y, 1 - k * y * y, -y]), up
