"""Put a round peg into a square hole that is 3.5 mm wider."""

import numpy as np

from envs.approach import Approach
from envs.simulation.physics import TIMESTEP, Simulation
from envs.task import Task, closeness, norm, towards
from envs.workspace import CONTROL_PERIOD, TOOL_LENGTH

PEG_RADIUS = 0.0095
HOLE_HALF_WIDTH = 0.01125
DEPTH = 0.04
TOLERANCE = 0.01

#: From this sine of its tilt on, the peg can touch two opposite walls.
_WEDGING_TILT = 2 * (HOLE_HALF_WIDTH - PEG_RADIUS) / DEPTH
#: Seconds by which a driver's position target may run ahead of the tool.
_LOOK_AHEAD = 0.25
_BLOCK_HALF_WIDTH = 0.08
_LOW = np.array([-0.08, -0.25, 0.05])
_HIGH = np.array([0.08, 0.25, 0.11])


def _block() -> str:
    """Four walls and a core, down to the table, around a hole whose bottom is the origin."""
    half_wall = (_BLOCK_HALF_WIDTH - HOLE_HALF_WIDTH) / 2
    out, wide, hole = HOLE_HALF_WIDTH + half_wall, _BLOCK_HALF_WIDTH, HOLE_HALF_WIDTH
    boxes = [(side * out, 0.0, half_wall, wide, DEPTH) for side in (-1, 1)]
    boxes += [(0, side * out, wide, half_wall, DEPTH) for side in (-1, 1)]
    boxes += [(0, 0, 2 * hole, 2 * hole, 0.0)]
    half_height = (_HIGH[2] + DEPTH) / 2
    return "".join(
        f'<geom class="solid" type="box" pos="{x} {y} {top - half_height}"'
        f' size="{half_x} {half_y} {half_height}" rgba="0.55 0.57 0.6 1"/>'
        for x, y, half_x, half_y, top in boxes
    )


class PegInsertion(Task):
    """Success: the peg's tip ends within 1 cm of the bottom of the hole."""

    steps = 40
    offsets = (("hole", "tool"),)
    approaches = (Approach("tool", "hole", stop=0.008, rate=2.0),)
    tool = f"""
      <geom name="peg" class="solid" type="capsule" size="{PEG_RADIUS}" mass="0.2"
            fromto="0 0 {-TOOL_LENGTH} 0 0 {-PEG_RADIUS}" rgba="0.84 0.37 0.0 1"/>"""
    scene = f'<worldbody><body name="hole" mocap="true">{_block()}</body></worldbody>'
    _wedging_step = 0.001

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self.hole = self.batch.mocap_pos[:, 0]

    def reset(self, rng: np.random.Generator) -> None:
        self.hole[:] = rng.uniform(_LOW, _HIGH, (self.count, 3))
        self._scraped = np.zeros(self.count, dtype=bool)
        self._commanded = np.zeros((self.count, 3))

    def _aside_and_above(self) -> tuple[np.ndarray, np.ndarray]:
        """The tip's distance from the hole's axis, and its height over the hole's bottom."""
        offset = self.simulation.tool_position - self.hole
        return norm(offset[:, :2]), offset[:, 2]

    @classmethod
    def for_training(cls) -> type[Task]:
        """A learner wedges the peg so often that short steps there would triple its time."""
        return type(cls.__name__, (cls,), {"_wedging_step": TIMESTEP})

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray:
        """Short steps whenever the tip could strike the block, or the peg could wedge.

        In a long step the tip would sink into the rim and be pushed out sideways, as if by a
        funnel, and a wedged peg would creep down the hole.
        """
        self._commanded = tip_velocity
        aside, above = self._aside_and_above()
        speed = np.maximum(norm(tip_velocity), norm(self.simulation.tool_velocity))
        beside = np.abs(self.simulation.tool_position - self.hole)[:, :2] - _BLOCK_HALF_WIDTH
        clearance = np.maximum(above - DEPTH, np.maximum(*beside.T) - PEG_RADIUS)
        near = clearance < speed * CONTROL_PERIOD
        inside = (aside < HOLE_HALF_WIDTH) & (above < DEPTH - PEG_RADIUS)
        striking = np.where(speed > 0.25, 0.005, np.where(speed > 0.1, 0.01, TIMESTEP))
        entering = above - (DEPTH - PEG_RADIUS) < speed * CONTROL_PERIOD
        askew = norm(self.simulation.tool_rotation[:, :2, 2]) > _WEDGING_TILT
        wedging = entering & askew & (aside < HOLE_HALF_WIDTH)
        return np.minimum(
            np.where(near & ~inside, striking, TIMESTEP),
            np.where(wedging, self._wedging_step, TIMESTEP),
        )

    def after_step(self) -> None:
        aside, above = self._aside_and_above()
        self._scraped |= (aside > 0.003) & (above < DEPTH + 0.001)

    def observe(self) -> dict[str, np.ndarray]:
        return {"tool": self.simulation.tool_position, "hole": self.hole}

    def reward(self) -> np.ndarray:
        aside, above = self._aside_and_above()
        # The distance to go is measured along a cone, so it pays to line up before going down.
        cone = np.where(aside < 0.004, 0, np.minimum(DEPTH + aside, DEPTH + 0.03))
        to_go = np.hypot(aside, above - cone) + cone
        lined_up = closeness(aside, 0.3, 0.05, 0.01)
        # A strong arm can dive at the rim and slide in, where a weak wrist would fold. A penalty
        # for that keeps a learner from ever going down, so a clean entry earns a bonus instead.
        clean = np.where(self._scraped, 0.2, 0.8)
        sunk = 0.3 * self.success() + 0.7 * np.clip(1 - to_go / (DEPTH + 0.01), 0, 1)
        # A wall holds the peg still whatever it is told, but a driver's position target goes on.
        # So what counts as centred is where the command points, not where the peg is.
        target = self.simulation.tool_position + _LOOK_AHEAD * self._commanded - self.hole
        centred = 0.2 + 0.8 * closeness(norm(target[:, :2]), 0.008)
        return 0.1 * lined_up + 0.1 * closeness(to_go, 0.2, 0.05) + clean * sunk * centred

    def thesis_reward(self) -> np.ndarray:
        """Equation 4.12, with its two cases the right way round."""
        distance = norm(self.simulation.tool_position - self.hole)
        return np.where(distance < TOLERANCE, 0.1, -0.15 * distance)

    def success(self) -> np.ndarray:
        return norm(self.simulation.tool_position - self.hole) < TOLERANCE

    def failure(self) -> np.ndarray:
        aside, above = self._aside_and_above()
        inside = (aside < HOLE_HALF_WIDTH) & (above < DEPTH - PEG_RADIUS)
        on_rim = (aside < HOLE_HALF_WIDTH + PEG_RADIUS) & (above < DEPTH + 0.002)
        return np.select([inside, on_rim], ["part way in", "jammed on the rim"], "missed")

    def measures(self) -> dict[str, np.ndarray]:
        return {"x": self.hole[:, 0], "y": self.hole[:, 1]}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        offset = self.hole - self.simulation.tool_position
        aside, above = self._aside_and_above()
        offset[:, 2] += np.where((aside < 0.0015) | (above < DEPTH - 0.005), 0.002, DEPTH + 0.015)
        return towards(offset), np.empty((self.count, 0))
