"""Put a 30 by 15 mm bar into a slot that is 3.5 mm larger each way, and turned up to 45 degrees."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from envs.simulation.physics import TIMESTEP
from envs.task import norm
from envs.tasks.peg_insertion import DEPTH, PegInsertion, block
from envs.workspace import CONTROL_PERIOD, TOOL_LENGTH

#: Half the sides, along the tool's x and y.
BAR = np.array([0.015, 0.0075])
SLOT = BAR + 0.00175
WIDEST_YAW = np.pi / 4

_CORNERS = BAR * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])


class KeyedPeg(PegInsertion):
    """Success: the middle of the bar's end finishes within 1 cm of the bottom of the slot.

    Neither the bar nor the slot has a chamfer.
    """

    steps = 50
    plain_scene = True
    freedoms = ("yaw",)
    offsets = (("hole", "tool"), ("slot_yaw", "yaw"))
    observation_notes = PegInsertion.observation_notes | {
        "yaw": "the bar's turn about the vertical, anticlockwise from above, in radians",
        "slot_yaw": "the slot's",
    }
    tool = f"""
      <geom name="peg" class="solid" type="box" size="{BAR[0]} {BAR[1]} {TOOL_LENGTH / 2}"
            pos="0 0 {-TOOL_LENGTH / 2}" mass="0.2" priority="1" solref="0.002 1"
            rgba="0.84 0.37 0.0 1"/>"""
    scene = block(*SLOT)

    def reset(self, rng: np.random.Generator) -> None:
        super().reset(rng)
        self.hole_angles[:, 2] = rng.uniform(-WIDEST_YAW, WIDEST_YAW, self.count)
        turn = Rotation.from_rotvec(self.hole_angles)
        self.batch.mocap_quat[:, 0] = turn.as_quat(scalar_first=True)
        self.hole_rotation = turn.as_matrix()

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray:
        """Short steps whenever a corner of the bar could touch the block.

        In a long step it would sink into the rim and be pushed out sideways, as if by a chamfer.
        """
        axes = self.hole_rotation.swapaxes(1, 2) @ self.simulation.tool_rotation
        corners = self.from_hole()[:, None] + _CORNERS @ axes[:, :, :2].swapaxes(1, 2)
        play = (SLOT - np.abs(corners[:, :, :2])).min(axis=(1, 2))
        over_rim = corners[:, :, 2].min(axis=1) - DEPTH
        reach = CONTROL_PERIOD * np.maximum(
            np.abs(tip_velocity), np.abs(self.simulation.tool_velocity)
        )
        sideways = norm(reach[:, :2])
        leaning = norm(axes[:, :2, 2]) * np.clip(reach[:, 2] - over_rim, 0, DEPTH)
        touching = (over_rim < reach[:, 2] + 1e-4) & (play < sideways + leaning + 1e-4)
        at_rim = (over_rim > -0.003) | (leaning > SLOT[1] - BAR[1])
        return np.where(touching, np.where(at_rim, min(self._wedging_step, 0.004), 0.01), TIMESTEP)

    def dimensions(self) -> dict[str, ArrayLike]:
        return super().dimensions() | {"hole_sides_m": 2 * SLOT}

    def observe(self) -> dict[str, np.ndarray]:
        yaws = {"yaw": self.simulation.tool_angles[:, 2:], "slot_yaw": self.hole_angles[:, 2:]}
        return super().observe() | yaws
