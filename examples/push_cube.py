"""A task of your own, with contacts: push a cube along the table with a paddle.

cd examples && orchestrate full-grid --tasks push_cube:PushCube --delays 0 --delay-modes unaware
"""

import numpy as np

from envs.data import Data
from envs.simulation import TIMESTEP
from envs.task import Metric, Task, closeness, norm, towards

HALF_SIDE = 0.04
#: How high the tool's tip is while it pushes, just inside the workspace.
PUSHING_HEIGHT = 0.045


class PushCube(Task):
    """Success: the cube ends on the goal, which lies 10 to 18 cm to one side of it."""

    class Settings(Data):
        tolerance: float = 0.03

    steps = 40
    setups = ("thesis",)
    offsets = (("goal", "cube"), ("behind", "tool"))
    metrics = (Metric("miss", "distance from the goal", "m"),)
    tool = '<geom class="solid" type="box" size="0.03 0.005 0.06" pos="0 0 -0.06" mass="0.2"/>'
    scene = f"""
      <worldbody>
        <body name="cube"><freejoint name="cube"/>
          <geom class="solid" type="box" size="{HALF_SIDE} {HALF_SIDE} {HALF_SIDE}" mass="0.3"
                rgba="0 0.45 0.7 1"/>
        </body>
        <body name="goal" mocap="true">
          <geom type="cylinder" size="0.03 0.001" rgba="0 0.62 0.45 1"/>
        </body>
      </worldbody>"""

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform([-0.03, -0.25, 0.06], [0.03, -0.2, 0.1], (self.count, 3))

    def reset(self, rng: np.random.Generator) -> None:
        # These are views of the simulations' own state, so they stay current.
        self.cube = self.batch.joint("cube").qpos[:, :3]
        self.goal = self.batch.mocap_pos[:, 0]
        self.cube[:] = rng.uniform([-0.03, -0.1, HALF_SIDE], [0.03, 0, HALF_SIDE], (self.count, 3))
        self.goal[:] = self.cube + rng.uniform([-0.015, 0.1, 0], [0.015, 0.18, 0], (self.count, 3))

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray:
        """In a long step, a fast tool would sink into the cube and fling it."""
        return np.where(norm(tip_velocity) > 0.2, 0.01, TIMESTEP)

    def miss(self) -> np.ndarray:
        return norm((self.goal - self.cube)[:, :2])

    def derived(self, measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """`behind` is where the tool must stand to push the cube."""
        behind = measured["cube"] - [0, HALF_SIDE + 0.005, 0]
        behind[:, 2] = PUSHING_HEIGHT
        return {"behind": behind}

    def observe(self) -> dict[str, np.ndarray]:
        measured = {"tool": self.simulation.tool_position, "cube": self.cube, "goal": self.goal}
        return measured | self.derived(measured)

    def reward(self) -> np.ndarray:
        seen = self.observe()
        in_place = closeness(norm(seen["behind"] - seen["tool"]), 0.15, 0.03)
        return 0.3 * in_place + 0.7 * closeness(self.miss(), 0.15, 0.03)

    def success(self) -> np.ndarray:
        return self.miss() < self.settings.tolerance

    def measures(self) -> dict[str, np.ndarray]:
        return {"x": self.goal[:, 0], "y": self.goal[:, 1], "miss": self.miss()}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        seen = self.observe()
        offset = seen["behind"] - seen["tool"]
        lined_up = norm(offset) < 0.02
        offset += lined_up[:, None] * 0.4 * (self.goal - self.cube)
        return towards(offset, gain=4.0, speed=0.3), np.empty((self.count, 0))
