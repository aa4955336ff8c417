"""Put the round peg into a hole whose axis leans up to 20 degrees from the vertical."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from envs.tasks.peg_insertion import BLOCK_HALF_WIDTH, DEPTH, PegInsertion

WIDEST_TILT = np.radians(20)


class TiltedPeg(PegInsertion):
    """Success: the peg's tip ends within 1 cm of the bottom of the hole."""

    steps = 50
    plain_scene = True
    freedoms = ("tilt",)
    offsets = (("hole", "tool"), ("on_axis", "tool"), ("axis", "pointing"))
    observation_notes = PegInsertion.observation_notes | {
        "pointing": "a unit vector along the peg, towards its tip",
        "axis": "a unit vector down the hole",
        "on_axis": "the point of the hole's axis that is nearest to the tip",
    }
    lengths = {"tool": 1.0, "hole": 1.0}

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """Over the highest corner that the block can have."""
        corner = np.sqrt(2) * BLOCK_HALF_WIDTH * np.sin(WIDEST_TILT) + DEPTH * np.cos(WIDEST_TILT)
        tips = super().start(rng)
        tips[:, 2] = np.maximum(tips[:, 2], self.hole_heights[1] + corner + 0.005)
        return tips

    def reset(self, rng: np.random.Generator) -> None:
        super().reset(rng)
        share, bearing = rng.random((2, self.count))
        tilt = WIDEST_TILT * np.sqrt(share) * np.exp(2j * np.pi * bearing)
        self.hole_angles[:, :2] = np.column_stack([tilt.real, tilt.imag])
        turn = Rotation.from_rotvec(self.hole_angles)
        self.batch.mocap_quat[:, 0] = turn.as_quat(scalar_first=True)
        self.hole_rotation = turn.as_matrix()

    def dimensions(self) -> dict[str, ArrayLike]:
        return super().dimensions() | {"widest_tilt_rad": WIDEST_TILT}

    def observe(self) -> dict[str, np.ndarray]:
        measured = super().observe() | {
            "pointing": self.simulation.tool_rotation[:, :, 2],
            "axis": -self.hole_rotation[:, :, 2],
        }
        return measured | self.derived(measured)

    def derived(self, measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """`on_axis` is the point of the hole's axis that is nearest to the tip."""
        hole, axis = measured["hole"], measured["axis"]
        along = np.einsum("ij,ij->i", measured["tool"] - hole, axis)
        return {"on_axis": hole + along[:, None] * axis}
