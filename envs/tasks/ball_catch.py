"""Catch a thrown ball in a basket that the tool holds out in front of it."""

import numpy as np
from numpy.typing import ArrayLike

from envs.simulation.physics import TIMESTEP, Simulation
from envs.task import Task, closeness, norm, towards
from envs.workspace import CENTRE, CONTROL_PERIOD, HIGH, LOW, TOOL_LENGTH

BALL_RADIUS = 0.03
BASKET_HALF_WIDTH = 0.06
BASKET_DEPTH = 0.10
#: How far ahead of the tool the basket's axis is, which keeps the wrist out of the ball's way.
BASKET_AHEAD = 0.15
LAUNCHER = np.array([1.5, 0.0, 0.3])
#: The ball must be in the basket at the end of each of this many last steps.
STAY_STEPS = 3

_WALL = 0.004
_BOTTOM = 0.025
_RIM = _BOTTOM + BASKET_DEPTH  # above the tool's tip
_TO_OPENING = np.array([BASKET_AHEAD, 0, _RIM])
#: The corners of the area where the tip must be to catch, and the least and most seconds of flight.
_SPOTS = np.array([[LOW[0], LOW[1], CENTRE[2]], [HIGH[0], HIGH[1], CENTRE[2]]])
_FLIGHT = (0.95, 1.05)
_GRAVITY = np.array([0, 0, -9.81])


def _basket() -> str:
    """An open box in the tool's frame, where up is -z, with its underside level with the tip."""
    half, out = BASKET_HALF_WIDTH, BASKET_HALF_WIDTH - _WALL / 2
    boxes = [(0.0, 0.0, half, half, _BOTTOM)]
    boxes += [(side * out, 0, _WALL / 2, half, _RIM) for side in (-1, 1)]
    boxes += [(0, side * out, half, _WALL / 2, _RIM) for side in (-1, 1)]
    return "".join(
        f'<geom class="solid" type="box" pos="{BASKET_AHEAD + x} {y} {-height / 2}"'
        f' size="{half_x} {half_y} {height / 2}" mass="0.04" rgba="0.9 0.62 0.0 0.55"/>'
        for x, y, half_x, half_y, height in boxes
    )


class BallCatch(Task):
    """The ball leaves the launcher as the first step begins, so the first observation, taken
    before, says nothing of the throw. Success: it is in the basket through the last 0.3 s.
    """

    steps = 15
    plain_scene = True
    setups = ("thesis",)
    view = (0.0, 2.3)
    offsets = (("ball", "basket"), ("ball_velocity", (BASKET_AHEAD - float(LAUNCHER[0]), 0.0, 0.0)))
    observation_notes = {
        "ball": "the ball's centre",
        "ball_velocity": "its velocity; zero in the first observation, which precedes the throw",
        "basket": "the middle of the basket's opening",
        "basket_velocity": "that point's velocity",
        "caught": "1 while the ball's centre is in the basket, else 0",
    }
    tool = f"""{_basket()}
      <geom type="capsule" size="0.01" mass="0.05" rgba="0.2 0.2 0.2 1"
            fromto="0 0 {-TOOL_LENGTH} {BASKET_AHEAD - BASKET_HALF_WIDTH - 0.008} 0 -0.06"/>
      <site name="basket" pos="{BASKET_AHEAD} 0 {-_RIM}" group="4"/>"""
    scene = f"""
      <worldbody>
        <body name="ball"><freejoint name="ball"/>
          <geom name="ball" class="solid" type="sphere" size="{BALL_RADIUS}" mass="0.06"
                priority="1" solref="0.006 1.5" solimp="0.9 0.95 0.001" rgba="0.8 0.1 0.1 1"/>
        </body>
      </worldbody>
      <sensor><framelinvel name="basket_velocity" objtype="site" objname="basket"/></sensor>"""

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self.ball = self.batch.joint("ball").qpos[:, :3]
        self.ball_velocity = self.batch.joint("ball").qvel[:, :3]
        #: The middle of the basket's opening.
        self.basket = self.batch.site("basket").xpos
        self._basket_velocity = self.batch.sensor("basket_velocity").data

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """At the near edge of the landing area, where few balls fall in by themselves."""
        waiting = np.array([LOW[0] + 0.015, 0, CENTRE[2]])
        return rng.uniform(waiting - 0.015, waiting + 0.015, (self.count, 3))

    def reset(self, rng: np.random.Generator) -> None:
        spot = rng.uniform(_SPOTS[0], _SPOTS[1], (self.count, 3))
        self.landing = spot + _TO_OPENING
        self._flight = rng.uniform(*_FLIGHT, (self.count, 1))
        self.ball[:] = LAUNCHER
        self._elapsed = 0
        self._steps_inside = np.zeros(self.count, dtype=int)
        self._ever_inside = np.zeros(self.count, dtype=bool)

    def before_step(self, switches: np.ndarray) -> None:
        if self._elapsed == 0:
            flight = self._flight
            self.ball_velocity[:] = (self.landing - LAUNCHER) / flight - _GRAVITY * flight / 2
        self._before = self.ball.copy(), self.ball_velocity.copy()

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray:
        """Short steps while a fast ball could meet the basket; in a long one it would pass."""
        relative = self.ball_velocity - self._basket_velocity
        speed = norm(relative)
        midway = self.ball - self.basket + relative * CONTROL_PERIOD / 2
        midway[:, 2] += _RIM / 2
        near = norm(midway) < 0.17 + speed * CONTROL_PERIOD / 2
        return np.where(near & (speed > 0.4), np.where(speed > 1.5, 0.0025, 0.01), TIMESTEP)

    def inside(self) -> np.ndarray:
        local = np.einsum("nij,ni->nj", self.simulation.tool_rotation, self.ball - self.basket)
        within_walls = np.maximum(*np.abs(local.T[:2])) < BASKET_HALF_WIDTH
        return within_walls & (local[:, 2] > 0) & (local[:, 2] < BASKET_DEPTH)

    def after_step(self) -> None:
        # MuJoCo's integrator would drop a free ball too far, by an amount that depends on the step.
        position, velocity = self._before
        free = norm(self.ball_velocity - velocity - _GRAVITY * CONTROL_PERIOD) < 1e-6
        self.ball[free] = (position + (velocity + self.ball_velocity) * CONTROL_PERIOD / 2)[free]
        self._elapsed += 1
        inside = self.inside()
        self._steps_inside = np.where(inside, self._steps_inside + 1, 0)
        self._ever_inside |= inside

    def dimensions(self) -> dict[str, ArrayLike]:
        return {
            "opening_from_tip_m": [BASKET_AHEAD, 0, -_RIM],
            "basket_width_m": 2 * BASKET_HALF_WIDTH,
            "basket_depth_m": BASKET_DEPTH,
            "landing_corners_m": _SPOTS + _TO_OPENING,
            "flight_s": _FLIGHT,
            "stay_steps": STAY_STEPS,
        }

    def observe(self) -> dict[str, np.ndarray]:
        return {
            "ball": self.ball,
            "ball_velocity": self.ball_velocity,
            "basket": self.basket,
            "basket_velocity": self._basket_velocity,
            "caught": self.inside()[:, None],
        }

    def _tilt(self) -> np.ndarray:
        return np.arccos(np.clip(-self.simulation.tool_rotation[:, 2, 2], -1, 1))

    def reward(self) -> np.ndarray:
        placed = closeness(norm(self.landing - self.basket), 0.25, 0.05)
        return 0.5 * placed + 0.5 * self.inside() - 0.2 * np.minimum(self._tilt(), 1)

    def thesis_reward(self) -> np.ndarray:
        """Equation 4.13. The thesis gives no weight for the tilt."""
        reward = np.where(self.inside(), 0.15, -0.15 * norm(self.landing - self.basket))
        return reward - 0.05 * self._tilt()

    def success(self) -> np.ndarray:
        return self._steps_inside >= STAY_STEPS

    def failure(self) -> np.ndarray:
        return np.where(self._ever_inside, "dropped", "missed")

    def measures(self) -> dict[str, np.ndarray]:
        return {"x": self.landing[:, 0] - BASKET_AHEAD, "y": self.landing[:, 1]}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        offset = (self.landing - self.basket) * (self._elapsed > 0)
        return towards(offset, gain=6.0, speed=0.8), np.empty((self.count, 0))
