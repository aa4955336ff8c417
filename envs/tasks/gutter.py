"""Hold a rolling ball at a goal along a hinged gutter, by raising and lowering its free end."""

import numpy as np
from numpy.typing import ArrayLike

from envs.simulation.physics import Simulation
from envs.task import Metric, Task, closeness
from envs.workspace import CENTRE, CONTROL_PERIOD, FLOOR_HEIGHT, HIGH, LOW

LENGTH = 0.6
BALL_RADIUS = 0.02
#: Success needs the ball this near to the goal, in gutter lengths, through the last second.
TOLERANCE = 0.05
HOLD_STEPS = 10

_RAIL_RADIUS = 0.006
_RAIL_SPREAD = 0.012
_BALL_HEIGHT = float(np.sqrt((BALL_RADIUS + _RAIL_RADIUS) ** 2 - _RAIL_SPREAD**2))
_HINGE = CENTRE + np.array([LENGTH, 0, 0])

_RAILS = "".join(
    f'<geom class="solid" contype="2" conaffinity="0" type="capsule" size="{_RAIL_RADIUS}"'
    f' fromto="0 {y} 0 {-LENGTH} {y} 0" mass="0.1" rgba="0.55 0.57 0.6 1"/>'
    for y in (-_RAIL_SPREAD, _RAIL_SPREAD)
)
_STOPS = "".join(
    f'<geom class="solid" contype="2" conaffinity="0" type="box" size="0.02 0.02 0.025"'
    f' pos="{x} 0 0.02" mass="0.02" rgba="0.55 0.57 0.6 1"/>'
    for x in (0.02, -LENGTH - 0.02)
)


class Gutter(Task):
    """Positions along the gutter run from 0 at the hinge to 1 at the free end.

    Two cords from a point far overhead, one to the tool and one to the free end, are kept equally
    long. So the end follows the tool's height, wherever else the tool goes.
    """

    steps = 100
    plain_scene = True
    setups = ("thesis",)
    offsets = (("goal", "ball"),)
    lengths = {"ball": LENGTH, "tool": 1.0}
    delays = (0.0, 0.3, 0.5, 0.7)
    # A module is at its worst at the end of its range, so the range runs on past 0.7 s.
    delay_range = 1.0
    precise = True
    metrics = (Metric("tracking_error", "tracking error", "gutter lengths · s"),)
    planar = True
    view = (-0.12, 2.05)
    map_axes = (("start", 0.2, 0.8), ("goal", 0.2, 0.8))
    observation_notes = {
        "ball": "the ball's place along the gutter, from 0 at the hinge to 1 at the free end",
        "ball_velocity": "how fast that changes, per second of the task's time, within -3 to 3",
        "goal": "the place where the ball belongs",
        "tool": "the tool's tip; the gutter's free end is always at the same height",
    }
    tool = """
      <geom type="capsule" size="0.008" fromto="0 0 -0.12 0 0 -0.008" mass="0.1"
            rgba="0.15 0.15 0.15 1"/>"""
    scene = f"""
      <worldbody>
        <site name="overhead" pos="0 0 1000" group="4"/>
        <geom type="cylinder" size="0.012" rgba="0.35 0.36 0.4 1"
              fromto="{_HINGE[0]} 0 {FLOOR_HEIGHT} {_HINGE[0]} 0 {_HINGE[2]}"/>
        <body name="gutter" pos="{_HINGE[0]} 0 {_HINGE[2]}" gravcomp="1">
          <joint name="gutter" axis="0 1 0" range="-0.22 0.35" solreflimit="0.004 1"/>
          {_RAILS}{_STOPS}
          <site name="free_end" pos="{-LENGTH} 0 0" group="4"/>
        </body>
        <body name="ball"><freejoint name="ball"/>
          <geom name="ball" class="solid" conaffinity="3" type="sphere" size="{BALL_RADIUS}"
                mass="0.05" friction="1" rgba="0.8 0.1 0.1 1"/>
        </body>
        <body name="goal" mocap="true">
          <geom type="box" size="{TOLERANCE * LENGTH} 0.002 0.06" rgba="0.0 0.62 0.45 0.35"/>
        </body>
      </worldbody>
      <tendon>
        <spatial name="to_tool" group="4"><site site="overhead"/><site site="tool"/></spatial>
        <spatial name="to_end" group="4"><site site="overhead"/><site site="free_end"/></spatial>
      </tendon>
      <equality>
        <tendon name="cords" tendon1="to_end" tendon2="to_tool" solref="0.004 1"
                solimp="0.99 0.99 0.001"/>
      </equality>
      <sensor><framepos name="ball_in_gutter" objtype="body" objname="ball" reftype="xbody"
                        refname="gutter"/>
              <framelinvel name="ball_speed" objtype="body" objname="ball" reftype="xbody"
                           refname="gutter"/></sensor>"""

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self._height = self.batch.joint("ball").qpos[:, 2]
        self._in_gutter = self.batch.sensor("ball_in_gutter").data
        self._speed = self.batch.sensor("ball_speed").data
        # MuJoCo measures each cord from its length in the model's zero pose.
        to_tool, to_end = simulation.model.tendon_length0
        self.batch.expand("eq_data")[:, 0, 0] = to_tool - to_end

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return np.tile(CENTRE, (self.count, 1))

    def reset(self, rng: np.random.Generator) -> None:
        self._start, self.goal = rng.uniform(0.2, 0.8, (2, self.count))
        # A ball that starts at its goal would need no control at all.
        while (near := np.abs(self.goal - self._start) < 2 * TOLERANCE).any():
            self.goal[near] = rng.uniform(0.2, 0.8, near.sum())
        along = np.array([-LENGTH, 0, 0])
        above = np.array([0, 0, _BALL_HEIGHT])
        self.batch.joint("ball").qpos[:, :3] = _HINGE + above + self._start[:, None] * along
        self.batch.mocap_pos[:, 0] = _HINGE + self.goal[:, None] * along + [0, 0.04, 0]
        self._trace = [self._start]
        self._error_integral = np.zeros(self.count)
        self._steps_near = np.zeros(self.count, dtype=int)

    @property
    def ball(self) -> np.ndarray:
        return (self._in_gutter[:, 0] / -LENGTH).clip(0.0, 1.0)

    def _fallen(self) -> np.ndarray:
        return self._in_gutter[:, 2] < 0

    def error(self) -> np.ndarray:
        """The ball's distance from the goal in gutter lengths; a whole length once it is off."""
        return np.where(self._fallen(), 1.0, np.abs(self.goal - self.ball))

    def after_step(self) -> None:
        error, fallen = self.error(), self._fallen()
        self._trace.append(np.where(fallen, np.nan, self.ball))
        self._error_integral += error * CONTROL_PERIOD
        self._steps_near = np.where(error < TOLERANCE, self._steps_near + 1, 0)
        # Nothing can bring a ball back from the table, so the rest of its score is known.
        self.simulation.ended |= fallen & (self._height < 1.5 * BALL_RADIUS)

    def dimensions(self) -> dict[str, ArrayLike]:
        return {
            "gutter_length_m": LENGTH,
            "tolerance_m": TOLERANCE * LENGTH,
            "hold_s": HOLD_STEPS * CONTROL_PERIOD,
        }

    def observe(self) -> dict[str, np.ndarray]:
        return {
            "ball": self.ball[:, None],
            "ball_velocity": (self._speed[:, :1] / -LENGTH).clip(-3.0, 3.0),
            "goal": self.goal[:, None],
            "tool": self.simulation.tool_position,
        }

    def reward(self) -> np.ndarray:
        # Nothing in the scene holds the tool near the gutter, so the reward does.
        x, y, z = self.simulation.tool_position.T
        astray = np.abs(x - CENTRE[0]) + np.abs(y - CENTRE[1]) + np.maximum(z - HIGH[2], 0)
        return closeness(self.error(), 0.4, 0.08) - np.minimum(2 * astray, 0.5)

    def thesis_reward(self) -> np.ndarray:
        """Equation 5.1. The thesis gives no constants."""
        error = self.error()
        return np.where(error < TOLERANCE, 0.1, -0.15 * error)

    def success(self) -> np.ndarray:
        return self._steps_near > HOLD_STEPS

    def failure(self) -> np.ndarray:
        return np.where(self._fallen(), "dropped", "unsettled")

    def measures(self) -> dict[str, np.ndarray]:
        return {
            "x": self._start,
            "y": self.goal,
            "tracking_error": self._error_integral,
            "ball_trace": np.column_stack(self._trace),
        }

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        ball_velocity = -self._speed[:, 0] / LENGTH
        height = CENTRE[2] - 0.2 * (self.goal - self.ball) + 0.15 * ball_velocity
        offset = CENTRE - self.simulation.tool_position
        offset[:, 2] += np.clip(height, LOW[2], HIGH[2]) - CENTRE[2]
        return 7.0 * offset, np.empty((self.count, 0))
