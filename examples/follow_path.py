"""A task of your own: keep the tool on a point that goes round an ellipse.

cd examples && orchestrate full-grid --tasks follow_path:FollowPath --delays 0
"""

import numpy as np

from envs.task import Task, closeness, norm, towards
from envs.workspace import CENTRE, CONTROL_PERIOD

RADII = np.array([0.07, 0.2, 0.05])
TURN_RATE = 1.2  # rad/s


class FollowPath(Task):
    """Success: the tip is within 2 cm of the point throughout the last second."""

    steps = 40
    offsets = (("point", "tool"),)
    tool = '<geom type="capsule" size="0.008" fromto="0 0 -0.12 0 0 -0.008" mass="0.1"/>'
    scene = """<worldbody><body name="point" mocap="true">
                 <geom type="sphere" size="0.02" rgba="0 0.6 0.45 0.5"/>
               </body></worldbody>"""

    def reset(self, rng: np.random.Generator) -> None:
        self.phase = rng.uniform(0, 2 * np.pi, self.count)
        self.steps_near = np.zeros(self.count, dtype=int)
        self.point = self.batch.mocap_pos[:, 0]
        self.point[:] = self.path(self.phase)

    def path(self, phase: np.ndarray) -> np.ndarray:
        return CENTRE + RADII * np.column_stack([np.cos(phase), np.sin(phase), np.sin(phase)])

    def distance(self) -> np.ndarray:
        return norm(self.point - self.simulation.tool_position)

    def after_step(self) -> None:
        self.phase += TURN_RATE * CONTROL_PERIOD
        self.point[:] = self.path(self.phase)
        self.steps_near = np.where(self.distance() < 0.02, self.steps_near + 1, 0)

    def observe(self) -> dict[str, np.ndarray]:
        return {"tool": self.simulation.tool_position, "point": self.point}

    def reward(self) -> np.ndarray:
        return closeness(self.distance(), 0.2, 0.03)

    def success(self) -> np.ndarray:
        return self.steps_near >= 10

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        ahead = self.path(self.phase + TURN_RATE * 0.2) - self.simulation.tool_position
        return towards(ahead), np.empty((self.count, 0))
