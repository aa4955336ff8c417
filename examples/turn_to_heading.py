"""A task of your own whose tool must turn: bring it to a point, facing a given way.

cd examples && orchestrate full-grid --tasks turn_to_heading:TurnToHeading --delays 0
"""

import numpy as np

from envs.task import Task, closeness, norm


class TurnToHeading(Task):
    """Success: the tip ends within 2 cm of the point, facing within 6 degrees of the heading."""

    steps = 30
    freedoms = ("yaw",)
    offsets = (("point", "tool"), ("heading", "yaw"))
    tool = '<geom type="box" size="0.02 0.004 0.06" pos="0 0 -0.06" mass="0.05"/>'

    def reset(self, rng: np.random.Generator) -> None:
        self.point = rng.uniform(self.setup.low, self.setup.high, (self.count, 3))
        self.heading = rng.uniform(-np.pi / 4, np.pi / 4, (self.count, 1))

    def observe(self) -> dict[str, np.ndarray]:
        tool, yaw = self.simulation.tool_position, self.simulation.tool_angles[:, 2:]
        return {"tool": tool, "yaw": yaw, "point": self.point, "heading": self.heading}

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        seen = self.observe()
        return norm(self.point - seen["tool"]), norm(self.heading - seen["yaw"])

    def reward(self) -> np.ndarray:
        distance, angle = self.errors()
        return (closeness(distance, 0.2, 0.03) + closeness(angle, 0.6, 0.1)) / 2

    def success(self) -> np.ndarray:
        distance, angle = self.errors()
        return (distance < 0.02) & (angle < np.radians(6))
