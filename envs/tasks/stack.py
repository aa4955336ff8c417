"""Stack a small cube on a large one, with a two-finger gripper that holds by friction."""

import numpy as np
from numpy.typing import ArrayLike

from envs.simulation.physics import Simulation
from envs.task import Task, closeness, gently, norm, smoothstep
from envs.workspace import TOOL_LENGTH

#: Half the cubes' sides.
SMALL, LARGE = 0.02, 0.025
LEAST_APART = 0.1
WIDEST_YAW = np.pi / 4
#: Each finger's distance from the tool's axis, open and shut.
OPEN, SHUT = 0.04, 0.001
#: The fingers go on this far past the tool's tip, which lies between them.
FINGER_REACH = 0.035

#: From the small cube's centre to where the tip holds it, and from the large one's to its place.
_GRASP = np.array([0, 0, SMALL + 0.005])
_ON_TOP = np.array([0, 0, SMALL + LARGE])


def _finger(name: str, side: int) -> str:
    return f"""
      <body name="{name}" gravcomp="1">
        <joint name="{name}" type="slide" axis="0 {side} 0" armature="0.5" damping="75"/>
        <geom name="{name}" class="solid" type="box" size="0.01 0.004 0.0275" friction="1"
              pos="0 {side * 0.004} {FINGER_REACH - 0.0275}" mass="0.01" rgba="0.2 0.2 0.22 1"/>
      </body>"""


def _cube(name: str, half: float, colour: str) -> str:
    return f"""
      <body name="{name}"><freejoint name="{name}"/>
        <geom name="{name}" class="solid" type="box" size="{half} {half} {half}" density="500"
              friction="0.6" rgba="{colour} 1"/>
      </body>"""


def _yaw(pose: np.ndarray) -> np.ndarray:
    """(count, 1): the heading of each cube's x axis, from its position and quaternion."""
    w, x, y, z = pose[:, 3:].T
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))[:, None]


class Stack(Task):
    """Success: the small cube ends at rest on the large one, and neither finger touches it.

    Each finger is driven like a spring, and presses on the small cube with about 10 N.
    """

    steps = 70
    freedoms = ("yaw",)
    switches = ("grip",)
    offsets = (("aim", "tool"), ("small_yaw", "yaw"), ("place", "small"))
    quasi_static = True
    observation_notes = {
        "tool": "the tip, which lies between the fingers",
        "yaw": "the gripper's turn about the vertical, anticlockwise from above, in radians",
        "small": "the small cube's centre",
        "small_yaw": "its turn",
        "large": "the large cube's centre",
        "large_yaw": "its turn",
        "opening": "the gap between the fingers, as a share of the widest",
        "held": "1 while the gripper is shut and both fingers touch the small cube, else 0",
        "place": "where the small cube's centre belongs, on top of the large one",
        "aim": "tool + place - small while held, else grasp_height_m above small",
    }
    tool = f"""
      <geom class="solid" type="capsule" size="0.012" fromto="0 0 {-TOOL_LENGTH} 0 0 -0.04"
            mass="0.01" rgba="0.35 0.36 0.4 1"/>
      <geom class="solid" type="box" size="0.012 {OPEN + 0.008} 0.008" pos="0 0 -0.028"
            mass="0.03" rgba="0.35 0.36 0.4 1"/>
      {_finger("left", 1)}{_finger("right", -1)}"""
    scene = f"""
      <worldbody>{_cube("small", SMALL, "0.84 0.37 0")}{_cube("large", LARGE, "0 0.45 0.7")}
      </worldbody>
      <contact><exclude body1="left" body2="right"/></contact>
      <actuator>
        <position name="left" joint="left" kp="500"/><position name="right" joint="right" kp="500"/>
      </actuator>
      <sensor>
        <contact name="left_touches" geom1="left" geom2="small"/>
        <contact name="right_touches" geom1="right" geom2="small"/>
      </sensor>"""

    def __init__(self, simulation: Simulation) -> None:
        super().__init__(simulation)
        batch = self.batch
        self.small_pose, self.large_pose = batch.joint("small").qpos, batch.joint("large").qpos
        self.small, self.large = self.small_pose[:, :3], self.large_pose[:, :3]
        self._small_velocity = batch.joint("small").qvel[:, :3]
        self._fingers = [batch.joint(side).qpos for side in ("left", "right")]
        self._finger_targets = batch.ctrl[:, -2:]
        self._touches = [batch.sensor(f"{side}_touches").data for side in ("left", "right")]

    def reset(self, rng: np.random.Generator) -> None:
        area = np.array(self.setup.area)
        places = np.zeros((self.count, 2, 2))
        while (near := norm(places[:, 0] - places[:, 1]) < LEAST_APART).any():
            places[near] = rng.uniform(-area, area, (near.sum(), 2, 2))
        for i, (pose, half) in enumerate([(self.small_pose, SMALL), (self.large_pose, LARGE)]):
            yaw = rng.uniform(-WIDEST_YAW, WIDEST_YAW, self.count)
            pose[:, :2], pose[:, 2] = places[:, i], half
            pose[:, 3], pose[:, 6] = np.cos(yaw / 2), np.sin(yaw / 2)
        for finger in (*self._fingers, self._finger_targets):
            finger[:] = OPEN
        self._origin = places[:, 0]
        self._ever_held = np.zeros(self.count, dtype=bool)

    def before_step(self, switches: np.ndarray) -> None:
        self._finger_targets[:] = np.where(switches, SHUT, OPEN)

    def after_step(self) -> None:
        self._ever_held |= self.held()

    def held(self) -> np.ndarray:
        """Whether the gripper has closed on the small cube, as such grippers report."""
        left, right = self._touches
        return ((left > 0) & (right > 0) & (self._finger_targets[:, :1] == SHUT))[:, 0]

    def dimensions(self) -> dict[str, ArrayLike]:
        return {
            "widest_opening_m": 2 * OPEN,
            "grasp_height_m": _GRASP[2],
            "least_apart_m": LEAST_APART,
        }

    def observe(self) -> dict[str, np.ndarray]:
        measured = {
            "tool": self.simulation.tool_position,
            "yaw": self.simulation.tool_angles[:, 2:],
            "small": self.small,
            "small_yaw": _yaw(self.small_pose),
            "large": self.large,
            "large_yaw": _yaw(self.large_pose),
            "opening": (self._fingers[0] + self._fingers[1]) / (2 * OPEN),
            "held": self.held()[:, None],
        }
        return measured | self.derived(measured)

    def derived(self, measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """`place` is where the small cube belongs. `aim` is where the tip would grasp that cube,
        or once it is held, put it there.
        """
        place, small = measured["large"] + _ON_TOP, measured["small"]
        aim = np.where(measured["held"], measured["tool"] + place - small, small + _GRASP)
        return {"place": place, "aim": aim}

    def _on_top(self, aside: float, above: float) -> np.ndarray:
        offset = self.small - self.large - _ON_TOP
        return (norm(offset[:, :2]) < aside) & (np.abs(offset[:, 2]) < above)

    def _askew(self) -> np.ndarray:
        """The yaw from the gripper to the small cube."""
        return _yaw(self.small_pose)[:, 0] - self.simulation.tool_angles[:, 2]

    def reward(self) -> np.ndarray:
        to_grasp = norm(self.small + _GRASP - self.simulation.tool_position)
        reaching = 0.3 * closeness(to_grasp + 0.03 * np.abs(self._askew()), 0.3, 0.05, 0.01)
        carrying = 0.35 + 0.35 * closeness(norm(self.large + _ON_TOP - self.small), 0.3, 0.05, 0.01)
        stages = [self.success(), self._on_top(SMALL, 0.006), self.held()]
        return np.select(stages, [1.0, 0.7, carrying], reaching)

    def success(self) -> np.ndarray:
        released = (self._touches[0] + self._touches[1])[:, 0] == 0
        level = np.abs(self.large[:, 2] - LARGE) < 0.002
        return self._on_top(LARGE, 0.002) & level & released & (norm(self._small_velocity) < 0.01)

    def failure(self) -> np.ndarray:
        stages = [self._on_top(LARGE, 0.006), self.held(), self._ever_held]
        return np.select(stages, ["not released", "still held", "dropped"], "never grasped")

    def measures(self) -> dict[str, np.ndarray]:
        return {"x": self._origin[:, 0], "y": self._origin[:, 1]}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        seen, held, placed = self.observe(), self.held(), self._on_top(0.012, 0.004)
        offset = seen["aim"] - seen["tool"]
        aside, askew = norm(offset[:, :2]), self._askew() * ~(held | placed)
        at_cube = (aside < 0.008) & (np.abs(offset[:, 2]) < 0.007) & (np.abs(askew) < 0.12)
        # The fingers stay over both cubes, and the held cube over the other, until they line up.
        unaligned = aside + 0.04 * np.abs(askew)
        hover = np.where(
            held, 0.025 * smoothstep(aside, 0.003, 0.025), 0.06 * smoothstep(unaligned, 0.004, 0.03)
        )
        too_low = held * smoothstep(offset[:, 2], 0.0, 0.035) * smoothstep(aside, 0.02, 0.04)
        offset[:, 2] += hover + 0.02 * too_low
        offset[:, :2] *= (1 - too_low[:, None]) ** 2
        grip = (held | at_cube) & ~placed
        return gently(offset, np.outer(askew, [0, 0, 1])), np.where(grip, 1.0, -1.0)[:, None]
