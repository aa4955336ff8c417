"""What a task must define. A task is one class, and knows nothing of the robot but its tool."""

from abc import ABC, abstractmethod
from functools import reduce
from inspect import isroutine
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from envs.approach import Approach
from envs.data import Data
from envs.simulation.physics import TIMESTEP, Simulation
from envs.workspace import HIGH, LOW, SETUPS, THESIS, Freedom, Setup

SUCCESS = "success"

#: The name of an observation, and what to subtract from it: another's name, or its usual value.
Offset = tuple[str, str | tuple[float, ...]]
#: Each offset is squashed at these scales, so that millimetres and decimetres are both in view.
OFFSET_SCALES = (0.015, 0.06, 0.25)


class Metric(NamedTuple):
    """One of a task's `measures` that tables and plots show beside the success rate."""

    name: str
    label: str
    unit: str = ""


class Task(ABC):
    """A batch of episodes of equal length. Every array has a row for each episode."""

    class Settings(Data):
        """The task's options, each with a default. `--set` and `--sweep` reach them."""

    #: The values of those options.
    settings: ClassVar[Any] = Settings()
    #: The data files that the task reads, relative to its module.
    files: ClassVar[tuple[str, ...]] = ()
    metrics: ClassVar[tuple[Metric, ...]] = ()
    #: The length of an episode, in control steps.
    steps: ClassVar[int]
    #: Its length at true size, where arms move more gently, if that differs.
    true_size_steps: ClassVar[int | None] = None
    #: How the tool must turn: `"tilt"`, `"yaw"` or both. Otherwise it keeps pointing down.
    freedoms: ClassVar[tuple[Freedom, ...]] = ()
    #: The names of the set-ups that the task can run in.
    setups: ClassVar[tuple[str, ...]] = tuple(SETUPS)
    #: The one that it is running in; see `in_setup`.
    setup: ClassVar[Setup] = THESIS
    #: MJCF inside the tool's body, whose origin is the tip and whose z axis points down.
    tool: ClassVar[str] = ""
    #: Whole MJCF sections with the task's objects.
    scene: ClassVar[str] = ""
    #: The names of on-off commands besides the joints'. A positive command means on.
    switches: ClassVar[tuple[str, ...]] = ()
    #: Differences that the task module also gets, magnified at several scales.
    offsets: ClassVar[tuple[Offset, ...]] = ()
    #: The parts of `observe` that are measured positions, each with its unit in metres. By default,
    #: those of three floats. `evaluation.sensor_noise` reaches these and their `NAME_velocity`.
    lengths: ClassVar[dict[str, float] | None] = None
    #: Where the tool must slow down or come to rest. A policy keeps to these limits on its speed.
    approaches: ClassVar[tuple[Approach, ...]] = ()
    #: The delays that a grid evaluates unless told otherwise, in seconds.
    delays: ClassVar[tuple[float, ...]] = (0.0, 0.1, 0.3)
    #: The longest delay that delay-aware modules train on, in seconds.
    delay_range: ClassVar[float] = 0.3
    #: Whether precision counts beyond success. Training then follows `train.precision`.
    precise: ClassVar[bool] = False
    #: The label and range of the `x` and `y` in `measures`, for maps of the failures.
    map_axes: ClassVar[tuple[tuple[str, float, float], ...]] = (
        ("x (m)", LOW[0], HIGH[0]),
        ("y (m)", LOW[1], HIGH[1]),
    )
    #: For pictures in `thesis`: the x that the camera looks at, and its distance, in metres.
    view: ClassVar[tuple[float, float]] = (-0.35, 1.75)
    #: Whether an arm that only moves in one vertical plane can do the task.
    planar: ClassVar[bool] = False
    #: Whether nothing in it falls, rolls or swings, so that a smaller real scene needs no faster
    #: clock. By default that is assumed only of a scene and tool with no joints.
    quasi_static: ClassVar[bool | None] = None
    #: Whether the task reads no contact, force or clock of MuJoCo's, changes no geom, and has no
    #: actuators and no jointed solids. Its physics then skips work that would change nothing. A
    #: subclass with a scene, a tool or methods of its own does not inherit this.
    plain_scene: ClassVar[bool] = False
    #: What each part of `observe` is, for whoever must measure it beside a real arm.
    observation_notes: ClassVar[dict[str, str]] = {}

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.batch = simulation.batch
        self.count = simulation.count

    def __init_subclass__(cls) -> None:
        if "Settings" in vars(cls) and "settings" not in vars(cls):
            cls.settings = cls.Settings()
        own = vars(cls)
        changed = {"scene", "tool"} & own.keys() or any(map(isroutine, own.values()))
        if changed and "plain_scene" not in own:
            cls.plain_scene = False

    @classmethod
    def configured(cls, settings: Data) -> "type[Task]":
        """The task with other options. Override it where they change `scene`, `steps` and such."""
        return type(cls.__name__, (cls,), {"settings": settings})

    @classmethod
    def in_setup(cls, setup: Setup) -> "type[Task]":
        """The task with its `setup`, length and map for that set-up."""
        setup = setup.turning(cls.freedoms)
        if setup == cls.setup:
            return cls
        changed: dict[str, Any] = {"setup": setup}
        if cls.map_axes is Task.map_axes:
            changed["map_axes"] = tuple(
                zip(("x (m)", "y (m)"), setup.low, setup.high, strict=False)
            )
        if setup.true_size:
            changed["steps"] = cls.true_size_steps or cls.steps
        return type(cls.__name__, (cls,), changed)

    @classmethod
    def for_training(cls) -> "type[Task]":
        """What a new module trains on, which may have cheaper physics than it is judged in."""
        return cls

    @classmethod
    def without_shortcuts(cls) -> "type[Task]":
        """With no `plain_scene`, for a caller that reads or changes the model's geoms."""
        return type(cls.__name__, (cls,), {"plain_scene": False})

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """Where the tip starts, (count, 3): by default, in the top quarter of the workspace.

        Three more columns would give the tool's angles.
        """
        low, high = self.setup.low, self.setup.high
        depth = round(self.setup.size[2] / 4, 6)
        return rng.uniform([low[0], low[1], high[2] - depth], high, (self.count, 3))

    @abstractmethod
    def reset(self, rng: np.random.Generator) -> None:
        """Draw the episodes' objects and goals, using `rng` alone."""

    def before_step(self, switches: np.ndarray) -> None:  # noqa: B027
        """Act on the switches, a boolean array (count, len(self.switches))."""

    def timestep(self, tip_velocity: np.ndarray) -> np.ndarray | float:
        """The physics step for the coming control step, given the tip velocity just commanded."""
        return TIMESTEP

    def after_step(self) -> None:  # noqa: B027
        """Keep track of whatever the success rule needs."""

    @abstractmethod
    def observe(self) -> dict[str, np.ndarray]:
        """What the sensors report besides the joints: arrays (count, size) by name."""

    def dimensions(self) -> dict[str, ArrayLike]:
        """What a lab must know besides the shapes. A name ending in `_m` is a length, and one in
        `_s` a time; an export converts both to the real scene's.
        """
        return {}

    def derived(self, measured: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The parts of `observe` that are worked out from the others, and so share their noise."""
        return {}

    @abstractmethod
    def reward(self) -> np.ndarray:
        """The shaped reward of the step just taken, within about -1 to 1."""

    def thesis_reward(self) -> np.ndarray:
        """The reward as the thesis defines it, where it does."""
        return self.reward()

    @abstractmethod
    def success(self) -> np.ndarray:
        """Whether each episode succeeded; asked at the end."""

    def failure(self) -> np.ndarray:
        """The kind of failure that each episode would be, in words."""
        return np.full(self.count, "failed")

    def measures(self) -> dict[str, np.ndarray]:
        """Numbers to keep for each episode. `x` and `y` say where in the workspace it was set.

        An array (count, steps) is a trace, and is kept only for the first few episodes.
        """
        return {}

    def expert(self) -> tuple[np.ndarray, np.ndarray]:
        """A scripted solution, from the true state: the tip's velocity, and the switches.

        With `freedoms`, the velocity has three more columns: the rates of the tool's angles.
        """
        raise NotImplementedError(f"{type(self).__name__} has no scripted expert")


def closeness(distance: np.ndarray, *scales: float) -> np.ndarray:
    """1 at no distance and falling to 0, with a slope at each of `scales`."""
    return 1 - reduce(np.add, [np.tanh(distance / scale) for scale in scales]) / len(scales)


def towards(offset: np.ndarray, gain: float = 5.0, speed: float = 0.6) -> np.ndarray:
    """A velocity that closes `offset` in a straight line, no faster than `speed`."""
    velocity = gain * offset
    return velocity / np.maximum(1, norm(velocity)[:, None] / speed)


def gently(offset: np.ndarray, turn: np.ndarray | None = None) -> np.ndarray:
    """A velocity that closes `offset`, and the angles' `turn`, with no overshoot on a late arm."""
    velocity = towards(offset, gain=3.0, speed=0.3)
    return velocity if turn is None else np.hstack([velocity, towards(turn, gain=3.0, speed=0.6)])


def smoothstep(x: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 up to `start`, 1 from `end` on, and smooth between."""
    share = np.clip((x - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))
