"""The set-ups: where the tool works, at what size, and how it moves in the recordings.

Every robot of a set-up shares one task frame. Its origin is on the table top, under the middle of
the workspace. x points away from the robot and z points up. Lengths are metres, angles radians.

The tool's *coordinates* are its tip's x, y and z, then three angles that are zero when it points
down: its tilt, as a rotation vector's x and y, and its yaw about its own axis.
"""

from collections.abc import Iterable
from typing import Literal, Self, get_args

import numpy as np

from envs.data import Data

SetupName = Literal["thesis", "bench", "desk"]
Freedom = Literal["tilt", "yaw"]
FREEDOMS: tuple[Freedom, ...] = get_args(Freedom)

CONTROL_PERIOD = 0.1

#: The length that a task's tool is drawn with, from where it is held to its tip.
TOOL_LENGTH = 0.12

#: The tool's orientation at work: its z axis down and its x axis away from the robot.
TOOL_DOWN = np.diag([1.0, -1.0, -1.0])

TABLE_HALF_SIZE = (0.22, 0.45)
FLOOR_HEIGHT = -0.75


class Setup(Data):
    """A workspace, a tool and a recorded motion. Robots in one set-up can share a latent space."""

    name: SetupName
    #: Whether arms keep their size, follow position targets, and stop when they hit something.
    true_size: bool
    #: The corners of the box that the tool's tip must reach.
    low: tuple[float, float, float]
    high: tuple[float, float, float]
    #: Half the length and width of the area where objects lie.
    area: tuple[float, float]
    #: To the tool's tip from the flange, or at true size from the end of the arm's own gripper.
    tool_length: float = TOOL_LENGTH
    #: What the recordings vary besides the tip's position, and how far each way.
    freedoms: tuple[Freedom, ...] = ()
    tilt: float = 0.39
    yaw: float = 0.87
    #: How far the recorded tip goes beyond the workspace.
    margin: float = 0.01
    #: How fast the recorded reaches go, in m/s and in rad/s.
    pace: tuple[float, float] = (0.3, 0.5)

    def turning(self, freedoms: Iterable[str]) -> Self:
        """The set-up for a task that needs these freedoms of the tool."""
        wanted = set(freedoms)
        if not wanted <= set(FREEDOMS):
            raise ValueError(
                f"freedoms must be a tuple of {' and '.join(map(repr, FREEDOMS))}, not {freedoms!r}"
            )
        return self.model_copy(update={"freedoms": tuple(f for f in FREEDOMS if f in wanted)})

    @property
    def exacting(self) -> bool:
        """Whether arms must be gentle or turn the tool, as the thesis never asks of them."""
        return self.true_size or bool(self.freedoms)

    @property
    def centre(self) -> np.ndarray:
        return (np.array(self.low) + self.high) / 2

    @property
    def size(self) -> np.ndarray:
        return np.array(self.high) - self.low

    @property
    def free(self) -> np.ndarray:
        """Which of the tool's six coordinates vary."""
        return np.array([True] * 3 + ["tilt" in self.freedoms] * 2 + ["yaw" in self.freedoms])

    @property
    def coordinates(self) -> int:
        """How many of them do."""
        return int(self.free.sum())

    def lattice(self, nx: int, ny: int, nz: int, margin: float = 0.0) -> np.ndarray:
        """Evenly spaced points of the workspace grown by `margin`, shape (nx * ny * nz, 3)."""
        low, high = np.array(self.low) - margin, np.array(self.high) + margin
        axes = map(np.linspace, low, high, (nx, ny, nz))
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)

    def at_extreme_angles(self, tips: np.ndarray) -> np.ndarray:
        """Coordinates (N * k, 6): each of `tips` (N, 3), with the tool turned to each limit."""
        tilts = [(1, 0), (-1, 0), (0, 1), (0, -1)] if "tilt" in self.freedoms else [(0, 0)]
        yaws = [1, -1] if "yaw" in self.freedoms else [0]
        angles = [(x * self.tilt, y * self.tilt, z * self.yaw) for x, y in tilts for z in yaws]
        return np.hstack([np.repeat(tips, len(angles), axis=0), np.tile(angles, (len(tips), 1))])


THESIS = Setup(
    name="thesis",
    true_size=False,
    low=(-0.1, -0.3, 0.04),
    high=(0.1, 0.3, 0.24),
    area=(0.08, 0.25),
    pace=(0.6, 0.5),
)
BENCH = Setup(
    name="bench", true_size=True, low=(-0.1, -0.25, 0.04), high=(0.1, 0.25, 0.24), area=(0.08, 0.23)
)
DESK = Setup(
    name="desk",
    true_size=True,
    low=(-0.025, -0.08, 0.04),
    high=(0.025, 0.08, 0.13),
    area=(0.02, 0.075),
    margin=0.004,
)
SETUPS: dict[str, Setup] = {setup.name: setup for setup in (THESIS, BENCH, DESK)}

#: The workspace of the `thesis` set-up.
LOW, HIGH, CENTRE = np.array(THESIS.low), np.array(THESIS.high), THESIS.centre
lattice = THESIS.lattice
