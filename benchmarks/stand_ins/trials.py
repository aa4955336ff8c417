"""How a lab would set, measure and judge each task, from what policy.json says of it."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from world import About, World

GRAVITY = 9.81


class Trial(ABC):
    """One episode. Its constructor draws the objects' places and puts them there."""

    #: The scene's objects that the simulator has to build.
    objects: ClassVar[tuple[str, ...]] = ()

    def __init__(self, about: About, world: World, rng: np.random.Generator) -> None:
        self.world, self.rng = world, rng
        self.scene, self.sizes = about["scene"], about["scene"]["dimensions"]
        self.scale, self.time_scale = about["frames"]["scale"], about["frames"]["time_scale"]
        self.about = about
        self.set_up()

    def draw_place(self, name: str) -> np.ndarray:
        return self.rng.uniform(**self.scene["objects"][name]["start_position_m"])

    @property
    def tip(self) -> np.ndarray:
        return self.world.pose("tool")[0]

    @abstractmethod
    def set_up(self) -> None: ...

    def begin(self) -> None:  # noqa: B027
        """The first observation has been taken."""

    def switch(self, switches: np.ndarray) -> None:  # noqa: B027
        """A command has arrived."""

    def advance(self, seconds: float) -> None:  # noqa: B027
        """The world has run for that long."""

    @abstractmethod
    def observe(self) -> dict[str, np.ndarray | float]:
        """The task's observation, in the task frame. Asked at the start and after every period."""

    @abstractmethod
    def success(self) -> bool: ...


class PegInsertion(Trial):
    objects = ("hole",)

    def set_up(self) -> None:
        self.hole = self.draw_place("hole")
        self.world.place("hole", self.hole)

    def observe(self) -> dict[str, np.ndarray | float]:
        return {"tool": self.scale * self.tip, "hole": self.scale * self.hole}

    def success(self) -> bool:
        return np.linalg.norm(self.tip - self.hole) < self.sizes["tolerance_m"]


class PickPlace(Trial):
    objects = ("cube",)

    def set_up(self) -> None:
        self.goal = cube = self.draw_place("cube")
        while np.linalg.norm(self.goal - cube) < self.sizes["least_carry_m"]:
            self.goal = self.draw_place("goal")
        self.held = False
        self.world.hold(None)
        self.world.place("cube", cube)
        self._half_side = self.scene["objects"]["cube"]["shapes"][0]["size_m"][0] / 2

    def switch(self, switches: np.ndarray) -> None:
        (tip, axes), (cube, turn) = self.world.pose("tool"), self.world.pose("cube")
        radius = self.scene["tool"]["tool"]["shapes"][0]["size_m"][0] / 2
        from_cube = turn.T @ (tip - radius * axes[:, 2] - cube)
        gap = np.linalg.norm(np.maximum(np.abs(from_cube) - self._half_side, 0)) - radius
        held = bool(switches[0] and (self.held or gap < self.sizes["suction_gap_m"]))
        if held != self.held:
            self.world.hold("cube" if held else None)
        self.held = held

    def observe(self) -> dict[str, np.ndarray | float]:
        tip, cube = self.tip, self.world.pose("cube")[0]
        aim = tip + self.goal - cube if self.held else cube + np.array([0, 0, self._half_side])
        points = {"tool": tip, "cube": cube, "goal": self.goal, "aim": aim}
        return {name: self.scale * point for name, point in points.items()} | {"held": self.held}

    def success(self) -> bool:
        return np.linalg.norm(self.world.pose("cube")[0] - self.goal) < self.sizes["tolerance_m"]


class BallCatch(Trial):
    objects = ("ball",)

    def set_up(self) -> None:
        self.world.place("ball", self.draw_place("ball"))
        self._points, self._velocities, self._steps_inside = self._measure(), np.zeros((2, 3)), 0

    def _measure(self) -> np.ndarray:
        """The ball, and the middle of the basket's opening."""
        tip, axes = self.world.pose("tool")
        return np.array([self.world.pose("ball")[0], tip + axes @ self.sizes["opening_from_tip_m"]])

    def begin(self) -> None:
        launcher, flight = self._points[0], self.rng.uniform(*self.sizes["flight_s"])
        way = self.rng.uniform(*self.sizes["landing_corners_m"]) - launcher
        self.world.place("ball", launcher, way / flight + [0, 0, GRAVITY * flight / 2])

    def advance(self, seconds: float) -> None:
        before, self._points = self._points, self._measure()
        self._velocities = (self._points - before) / seconds

    def observe(self) -> dict[str, np.ndarray | float]:
        x, y, depth = self.world.pose("tool")[1].T @ (self._points[0] - self._points[1])
        inside = max(abs(x), abs(y)) < self.sizes["basket_width_m"] / 2
        inside &= 0 < depth < self.sizes["basket_depth_m"]
        self._steps_inside = (self._steps_inside + 1) * inside
        ball, basket = self.scale * self._points
        ball_velocity, basket_velocity = self.scale / self.time_scale * self._velocities
        return {
            "ball": ball,
            "ball_velocity": ball_velocity,
            "basket": basket,
            "basket_velocity": basket_velocity,
            "caught": inside,
        }

    def success(self) -> bool:
        return self._steps_inside >= self.sizes["stay_steps"]


class Gutter(Trial):
    """The ball follows the equation of a solid sphere that rolls on two rails."""

    def set_up(self) -> None:
        parts, self._length = self.about["task_observation_parts"], self.sizes["gutter_length_m"]
        self.ball = self.goal = self.rng.uniform(**parts["ball"]["at_start"])[0]
        while abs(self.goal - self.ball) * self._length < 2 * self.sizes["tolerance_m"]:
            self.goal = self.rng.uniform(**parts["goal"]["at_start"])[0]
        self._hinge = self.draw_place("gutter")[2]
        rail, _, *_ = self.scene["objects"]["gutter"]["shapes"]
        radius = self.scene["objects"]["ball"]["shapes"][0]["size_m"][0] / 2
        spread = abs(rail["position_m"][1]) / (radius + rail["size_m"][0] / 2)
        self._inertia = 1 + 0.4 / (1 - spread**2)
        self._speed = self._near_for = 0.0

    def advance(self, seconds: float) -> None:
        slope = (self.tip[2] - self._hinge) / self._length
        self._speed -= GRAVITY * slope / self._inertia / self._length * seconds
        self.ball += self._speed * seconds
        if not 0 < self.ball < 1:
            self.ball, self._speed = min(max(self.ball, 0), 1), 0.0
        near = abs(self.goal - self.ball) * self._length < self.sizes["tolerance_m"]
        self._near_for = (self._near_for + seconds) * near

    def observe(self) -> dict[str, np.ndarray | float]:
        speed = self._speed / self.time_scale
        return {
            "ball": self.ball,
            "ball_velocity": np.clip(speed, -3, 3),
            "goal": self.goal,
            "tool": self.scale * self.tip,
        }

    def success(self) -> bool:
        return self._near_for >= self.sizes["hold_s"]


TRIALS: dict[str, type[Trial]] = {
    "peg-insertion": PegInsertion,
    "pick-place": PickPlace,
    "ball-catch": BallCatch,
    "gutter": Gutter,
}
