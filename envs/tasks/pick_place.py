"""Pick a cube off the table with a suction cup and bring it to a goal."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from envs.approach import LOOK_AHEAD, Approach
from envs.simulation.physics import TIMESTEP, Simulation
from envs.task import Task, closeness, gently, norm, smoothstep, towards
from envs.workspace import CONTROL_PERIOD, TOOL_LENGTH, Setup

HALF_SIDE = 0.025
CUP_RADIUS = 0.012
#: The cup touches the cube when the gap is under this, which stands for its rubber lip.
LIP = 0.002
LEAST_CARRY = 0.10
TOLERANCE = 0.03

#: How high the goal can be over the table, and on a desk that and the least distance to carry.
_RISE, _ON_A_DESK = 0.12, (0.07, 0.06)
#: The gentle expert slows as if for a cube this much higher, then keeps aiming this far below.
_SLOWING, _CREEP = 0.004, 0.0015
_TOP = np.array([0, 0, HALF_SIDE])


class PickPlace(Task):
    """The goal is up to 12 cm above the table. Success: the cube ends within 3 cm of it."""

    steps = 40
    plain_scene = True
    true_size_steps = 60
    switches = ("suction",)
    offsets = (("aim", "tool"),)
    approaches = (
        Approach("tool", "aim", stop=0.0, rate=2.0, from_above=True, unless="held"),
        Approach("cube", "goal", stop=0.015, rate=4.0),
    )
    quasi_static = True
    observation_notes = {
        "tool": "the cup's tip",
        "cube": "the cube's centre",
        "goal": "where that centre belongs",
        "held": "1 while the suction holds the cube, else 0",
        "aim": "tool + goal - cube while it is held, else the middle of the cube's top",
    }
    tool = f"""
      <geom name="cup" class="solid" type="capsule" size="{CUP_RADIUS}" mass="0.2"
            fromto="0 0 {-TOOL_LENGTH} 0 0 {-CUP_RADIUS}" rgba="0.15 0.15 0.15 1"/>"""
    scene = f"""
      <worldbody>
        <body name="cube"><freejoint name="cube"/>
          <geom name="cube" class="solid" type="box" size="{HALF_SIDE} {HALF_SIDE} {HALF_SIDE}"
                mass="0.3" friction="0.8" priority="1" solref="0.004 2" rgba="0.0 0.45 0.7 1"/>
        </body>
        <body name="goal" mocap="true">
          <geom type="sphere" size="{TOLERANCE}" rgba="0.0 0.62 0.45 0.35"/>
        </body>
      </worldbody>
      <equality>
        <weld name="suction" body1="tool" body2="cube" active="false" torquescale="0.05"
              solref="0.004 1" solimp="0.999 0.999 0.001"/>
      </equality>"""

    @classmethod
    def in_setup(cls, setup: Setup) -> type[Task]:
        """At true size the cube is of wood and the cup of plastic, which a small arm can lift.

        The last millimetres are slower too. However far a late arm goes on after it has gripped,
        it presses the cube into the table.
        """
        task = super().in_setup(setup)
        if setup.true_size and task is not cls:
            task.tool = cls.tool.replace('mass="0.2"', 'mass="0.04"')
            task.scene = cls.scene.replace('mass="0.3"', 'mass="0.06"')
            landing, *others = cls.approaches
            task.approaches = (landing._replace(stop=0.0035, rate=2.5, arrival=0.004), *others)
        return task

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        self.cube_pose = self.batch.joint("cube").qpos
        self.cube = self.cube_pose[:, :3]
        self.goal = self.batch.mocap_pos[:, 0]
        self._cube_rotation = self.batch.body("cube").xmat.reshape(-1, 3, 3)
        self._grip = self.batch.expand("eq_data")[:, 0]

    def _rise_and_least_carry(self) -> tuple[float, float]:
        return _ON_A_DESK if self.setup.name == "desk" else (_RISE, LEAST_CARRY)

    def reset(self, rng: np.random.Generator) -> None:
        rise, least_carry = self._rise_and_least_carry()
        x, y = self.setup.area
        low, high = [-x, -y, HALF_SIDE], [x, y, HALF_SIDE + rise]
        self.cube[:, :2] = rng.uniform(low[:2], high[:2], (self.count, 2))
        self.cube[:, 2] = HALF_SIDE
        self.goal[:] = self.cube
        while (near := norm(self.goal - self.cube) < least_carry).any():
            self.goal[near] = rng.uniform(low, high, (near.sum(), 3))
        self._origin = self.cube.copy()
        self.held = np.zeros(self.count, dtype=bool)
        self._ever_held = self.held.copy()
        self._commanded = np.zeros((self.count, 3))

    def gap(self) -> np.ndarray:
        """The distance between the cup's round end and the cube's surface."""
        simulation = self.simulation
        centre = simulation.tool_position - CUP_RADIUS * simulation.tool_rotation[:, :, 2]
        local = np.einsum("nij,ni->nj", self._cube_rotation, centre - self.cube)
        return norm(np.maximum(np.abs(local) - HALF_SIDE, 0)) - CUP_RADIUS

    def before_step(self, switches: np.ndarray) -> None:
        held = switches[:, 0] & (self.held | (self.gap() < LIP))
        if (new := held & ~self.held).any():
            # The weld keeps the cube exactly as it lay against the cup.
            to_tool = Rotation.from_matrix(self.simulation.tool_rotation[new]).inv()
            cube = Rotation.from_quat(self.cube_pose[new, 3:], scalar_first=True)
            self._grip[new, :3] = 0
            self._grip[new, 3:6] = to_tool.apply((self.cube - self.simulation.tool_position)[new])
            self._grip[new, 6:10] = (to_tool * cube).as_quat(scalar_first=True)
        self.held = held
        self._cube_before = self.cube.copy()
        self._ever_held |= held
        self.batch.eq_active[:, 0] = held

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray:
        self._commanded = tip_velocity
        speed = np.maximum(norm(tip_velocity), norm(self.simulation.tool_velocity))
        sinking = np.maximum(-tip_velocity[:, 2], -self.simulation.tool_velocity[:, 2])
        closing = np.where(self.held, sinking, speed)
        striking = (closing > 0.15) & (self._room() < closing * CONTROL_PERIOD)
        return np.where(striking, 0.01, TIMESTEP)

    def _room(self) -> np.ndarray:
        """How far the cup is from the cube, or once it holds the cube, that from the table."""
        return np.where(self.held, self.cube[:, 2] - HALF_SIDE, self.gap())

    def dimensions(self) -> dict[str, ArrayLike]:
        return {
            "least_carry_m": self._rise_and_least_carry()[1],
            "suction_gap_m": LIP,
            "tolerance_m": TOLERANCE,
        }

    def observe(self) -> dict[str, np.ndarray]:
        tool, held = self.simulation.tool_position, self.held[:, None]
        measured = {"tool": tool, "cube": self.cube, "goal": self.goal, "held": held}
        return measured | self.derived(measured)

    def derived(self, measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """`aim` is the cube's top, or where the tool would put the cube on the goal."""
        tool, cube = measured["tool"], measured["cube"]
        return {"aim": np.where(measured["held"], tool + measured["goal"] - cube, cube + _TOP)}

    def reward(self) -> np.ndarray:
        # The way to the cube is measured down a cone onto its top. A module that cuts the corner
        # saves a step or two, and now and then knocks the cube out of reach.
        offset = self.simulation.tool_position - self.cube - 0.8 * _TOP
        aside = norm(offset[:, :2])
        cone = np.clip(aside - 0.6 * HALF_SIDE, 0, 0.05)
        to_cube = np.hypot(aside, offset[:, 2] - cone) + cone
        shoved = np.tanh(norm(self.cube - self._cube_before) / 0.01)
        reaching = 0.4 * closeness(to_cube, 0.4, 0.1, 0.03) - shoved * ~self._ever_held
        carrying = 0.45 + 0.55 * closeness(norm(self.goal - self.cube), 0.4, 0.15, 0.04)
        # How far a driver's position target would go on into the cube or the table.
        overshoot = -LOOK_AHEAD * self._commanded[:, 2] - self._room()
        pressing = 1 - closeness(np.maximum(overshoot - 0.015 * ~self.held, 0), 0.02)
        if not self.setup.true_size:
            # A learner's noise and lag close the last millimetres for it, and without them it would
            # hover. So it must go on down until it holds the cube; its approach is soft anyway.
            pressing = np.where(self.held, pressing, 0.4 * np.clip(0.4 - overshoot / 0.04, 0, 1))
        return np.where(self.held, carrying, reaching) - 0.4 * pressing

    def thesis_reward(self) -> np.ndarray:
        """Equation 4.11, which is unbounded at the goal, with distances under 3 cm as 3 cm."""
        to_goal = np.maximum(norm(self.goal - self.cube), TOLERANCE)
        to_cube = norm(self.cube - self.simulation.tool_position)
        return np.where(self.held, 1.2 / to_goal, -0.3 * to_cube)

    def success(self) -> np.ndarray:
        return norm(self.goal - self.cube) < TOLERANCE

    def failure(self) -> np.ndarray:
        return np.select([self.held, self._ever_held], ["missed", "dropped"], "never grasped")

    def measures(self) -> dict[str, np.ndarray]:
        return {"x": self._origin[:, 0], "y": self._origin[:, 1]}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        approach = self.cube + _TOP - self.simulation.tool_position
        if self.setup.true_size:
            # The cup only just touches the cube, lifts it clear, and never sets it down again.
            approach[:, 2] = np.minimum(approach[:, 2] + _SLOWING, 0) - _CREEP
            approach[:, 2] += 0.04 * smoothstep(norm(approach[:, :2]), 0.005, 0.04)
            carry = self.goal - self.cube
            lifted = self.cube[:, 2] - HALF_SIDE
            carry[:, 2] = np.maximum(carry[:, 2], 0.015 - lifted)
            carry[:, :2] *= smoothstep(lifted, 0.002, 0.012)[:, None] ** 2
            return gently(np.where(self.held[:, None], carry, approach)), np.ones((self.count, 1))
        approach[:, 2] += np.minimum(norm(approach[:, :2]), 0.06) - 0.004
        offset = np.where(self.held[:, None], self.goal - self.cube, approach)
        return towards(offset), np.ones((self.count, 1))
