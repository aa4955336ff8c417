"""Put a round peg into a square hole that is 3.5 mm wider."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from envs.approach import LOOK_AHEAD, Approach
from envs.simulation.physics import TIMESTEP, Simulation
from envs.task import Offset, Task, closeness, gently, norm, smoothstep, towards
from envs.workspace import CONTROL_PERIOD, TOOL_LENGTH

PEG_RADIUS = 0.0095
HOLE_HALF_WIDTH = 0.01125
DEPTH = 0.04
TOLERANCE = 0.01

#: From this sine of its tilt on, the peg can touch two opposite walls.
_WEDGING_TILT = 2 * (HOLE_HALF_WIDTH - PEG_RADIUS) / DEPTH
#: The physics step near the block: up to each of these speeds in m/s, and beyond them.
_STRIKING_SPEEDS, _STRIKING_STEPS = np.array([0.1, 0.25]), np.array([TIMESTEP, 0.01, 0.005])
BLOCK_HALF_WIDTH = 0.08
_LEVER = 0.02
#: The lowest and highest that the hole's bottom can be, unless the set-up is named below.
_HEIGHTS = (0.05, 0.11)
_OTHER_HEIGHTS = {"desk": (0.035, 0.045)}


def block(hole_x: float, hole_y: float) -> str:
    """The scene: four walls and a core, down to the table, around a hole of these half widths.

    The body's origin is the middle of the hole's bottom.
    """
    wide = BLOCK_HALF_WIDTH
    wall_x, wall_y = (wide - hole_x) / 2, (wide - hole_y) / 2
    boxes = [(side * (hole_x + wall_x), 0.0, wall_x, wide, DEPTH) for side in (-1, 1)]
    boxes += [(0, side * (hole_y + wall_y), wide, wall_y, DEPTH) for side in (-1, 1)]
    boxes += [(0, 0, 2 * hole_x, 2 * hole_y, 0.0)]
    half_height = (_HEIGHTS[1] + DEPTH) / 2
    geoms = "".join(
        f'<geom class="solid" type="box" pos="{x} {y} {top - half_height}"'
        f' size="{half_x} {half_y} {half_height}" rgba="0.55 0.57 0.6 1"/>'
        for x, y, half_x, half_y, top in boxes
    )
    return f'<worldbody><body name="hole" mocap="true">{geoms}</body></worldbody>'


class PegInsertion(Task):
    """Success: the peg's tip ends within 1 cm of the bottom of the hole."""

    steps = 40
    plain_scene = True
    true_size_steps = 50
    offsets: ClassVar[tuple[Offset, ...]] = (("hole", "tool"),)
    approaches = (Approach("tool", "hole", stop=0.008, rate=2.0),)
    observation_notes = {"tool": "the peg's tip", "hole": "the middle of the hole's bottom"}
    tool = f"""
      <geom name="peg" class="solid" type="capsule" size="{PEG_RADIUS}" mass="0.2"
            fromto="0 0 {-TOOL_LENGTH} 0 0 {-PEG_RADIUS}" rgba="0.84 0.37 0.0 1"/>"""
    scene = block(HOLE_HALF_WIDTH, HOLE_HALF_WIDTH)
    _wedging_step = 0.001

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self.hole = self.batch.mocap_pos[:, 0]
        self.hole_heights = _OTHER_HEIGHTS.get(self.setup.name, _HEIGHTS)
        #: The tool's angles that line it up with the hole, and the turn from the upright hole.
        self.hole_angles = np.zeros((self.count, 3))
        self.hole_rotation = np.tile(np.eye(3), (self.count, 1, 1))

    def reset(self, rng: np.random.Generator) -> None:
        (x, y), (low, high) = self.setup.area, self.hole_heights
        self.hole[:] = rng.uniform([-x, -y, low], [x, y, high], (self.count, 3))
        self._scraped = np.zeros(self.count, dtype=bool)
        self._commanded = np.zeros((self.count, 3))

    def _along_hole(self, vectors: np.ndarray) -> np.ndarray:
        return np.einsum("nij,ni->nj", self.hole_rotation, vectors) if self.freedoms else vectors

    def from_hole(self) -> np.ndarray:
        """Where the tip is in the hole's frame."""
        return self._along_hole(self.simulation.tool_position - self.hole)

    def _aside_and_above(self) -> tuple[np.ndarray, np.ndarray]:
        """The tip's distance from the hole's axis, and its height over the hole's bottom."""
        offset = self.from_hole()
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
        offset = self.from_hole()
        over_hole, above = norm(offset[:, :2]) < HOLE_HALF_WIDTH, offset[:, 2]
        speed = np.maximum(norm(tip_velocity), norm(self.simulation.tool_velocity))
        beside = np.maximum(np.abs(offset[:, 0]), np.abs(offset[:, 1])) - BLOCK_HALF_WIDTH
        reach = speed * CONTROL_PERIOD
        near = np.maximum(above - DEPTH, beside - PEG_RADIUS) < reach
        inside = over_hole & (above < DEPTH - PEG_RADIUS)
        steps = _STRIKING_STEPS[_STRIKING_SPEEDS.searchsorted(speed * (near & ~inside))]
        if self._wedging_step == TIMESTEP:
            return steps
        entering = above - (DEPTH - PEG_RADIUS) < reach
        tilt = norm(self._along_hole(self.simulation.tool_rotation[:, :, 2])[:, :2])
        return np.where(entering & over_hole & (tilt > _WEDGING_TILT), self._wedging_step, steps)

    def after_step(self) -> None:
        aside, above = self._aside_and_above()
        self._scraped |= (aside > 0.003) & (above < DEPTH + 0.001)

    def dimensions(self) -> dict[str, ArrayLike]:
        return {
            "hole_sides_m": [2 * HOLE_HALF_WIDTH] * 2,
            "hole_depth_m": DEPTH,
            "tolerance_m": TOLERANCE,
        }

    def observe(self) -> dict[str, np.ndarray]:
        return {"tool": self.simulation.tool_position, "hole": self.hole}

    def _turn(self) -> np.ndarray:
        """From the tool's free angles to the hole's."""
        return (self.hole_angles - self.simulation.tool_angles) * self.setup.free[3:]

    def _askew(self) -> np.ndarray | float:
        """About how far that turn moves the peg's edges in the hole."""
        return _LEVER * norm(self._turn()) if self.freedoms else 0.0

    def reward(self) -> np.ndarray:
        aside, above = self._aside_and_above()
        # The distance to go is measured along a cone, so it pays to line up before going down.
        cone = np.where(aside < 0.004, 0, np.minimum(DEPTH + aside, DEPTH + 0.03))
        to_go = np.hypot(aside, above - cone) + cone
        lined_up = closeness(aside + self._askew(), 0.3, 0.05, 0.01)
        # A strong arm can dive at the rim and slide in, where a weak wrist would fold. A penalty
        # for that keeps a learner from ever going down, so a clean entry earns a bonus instead.
        clean = np.where(self._scraped, 0.2, 0.8)
        sunk = 0.3 * self.success() + 0.7 * np.maximum(1 - to_go / (DEPTH + 0.01), 0)
        # A wall holds the peg still whatever it is told, but a driver's position target goes on.
        # So what counts as centred is where the command points, not where the peg is.
        target = self.simulation.tool_position + LOOK_AHEAD * self._commanded - self.hole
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
        if self.setup.exacting:
            return self._gentle_velocity(), np.empty((self.count, 0))
        offset = self.hole - self.simulation.tool_position
        aside, above = self._aside_and_above()
        offset[:, 2] += np.where((aside < 0.0015) | (above < DEPTH - 0.005), 0.002, DEPTH + 0.015)
        return towards(offset), np.empty((self.count, 0))

    def _gentle_velocity(self) -> np.ndarray:
        """Hover over the hole until lined up, then go in and stop short of the bottom."""
        aside, above = self._aside_and_above()
        inside = (aside < HOLE_HALF_WIDTH) * smoothstep(DEPTH - above, 0.002, 0.008)
        waiting = smoothstep(aside + self._askew(), 0.001, 0.004) * (1 - inside)
        # It sinks slowly until it is past the rim, which leaves time to line up better still.
        lead = np.full(self.count, 0.02)
        if self.setup.name == "bench" and not self.freedoms:
            # A long move can leave another arm's tool askew, and the tip drifts as it rights.
            lead -= 0.013 * smoothstep(above, DEPTH - 0.015, DEPTH - 0.005)
        sinking = np.maximum(TOLERANCE / 2, np.minimum(above, DEPTH + 0.015) - lead)
        height = sinking + waiting * (DEPTH + 0.015 - sinking)
        goal = self.hole + height[:, None] * self.hole_rotation[:, :, 2]
        goal[:, 2] = np.minimum(goal[:, 2] + 0.6 * np.minimum(aside, 0.08), self.setup.high[2])
        offset = goal - self.simulation.tool_position
        return gently(offset, self._turn() if self.freedoms else None)
