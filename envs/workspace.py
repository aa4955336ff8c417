"""The task frame that every robot shares.

The origin is on the table top, under the middle of the workspace. x points away from the robot
and z points up. Lengths are metres.
"""

import numpy as np

CONTROL_PERIOD = 0.1

#: The corners of the box that the tool's tip must reach.
LOW = np.array([-0.1, -0.3, 0.04])
HIGH = np.array([0.1, 0.3, 0.24])
CENTRE = (LOW + HIGH) / 2

#: From the flange to the tip of every tool.
TOOL_LENGTH = 0.12

#: The tool's orientation at work: its z axis down and its x axis away from the robot.
TOOL_DOWN = np.diag([1.0, -1.0, -1.0])

TABLE_HALF_SIZE = (0.22, 0.45)
FLOOR_HEIGHT = -0.75


def lattice(nx: int, ny: int, nz: int, margin: float = 0.0) -> np.ndarray:
    """Evenly spaced points of the workspace grown by `margin`, shape (nx * ny * nz, 3)."""
    axes = map(np.linspace, LOW - margin, HIGH + margin, (nx, ny, nz))
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
