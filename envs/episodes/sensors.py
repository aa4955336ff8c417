"""The errors in what a controller is told of the joints and of the task."""

import numpy as np

from envs.episodes.imperfections import Imperfections
from envs.task import Task
from envs.workspace import CONTROL_PERIOD

Parts = dict[str, np.ndarray]


class _Noise:
    """Independent normal errors in a position that is read once a control period. A velocity is
    the difference of two such readings, and has the error that follows from theirs.
    """

    def __init__(self, deviation: np.ndarray, rng: np.random.Generator) -> None:
        self._deviation, self._rng = deviation, rng
        self._last = rng.normal(0, deviation)

    def draw(self) -> tuple[np.ndarray, np.ndarray]:
        """The next reading's error in the position, and in the velocity."""
        before, self._last = self._last, self._rng.normal(0, self._deviation)
        return self._last, (self._last - before) / CONTROL_PERIOD


class Sensors:
    """The encoders and the task's sensors, for one batch of episodes.

    Each kind of error has its own stream, spawned from `rng` without drawing from it. So no level
    changes the episodes or another error, and the task's errors are the same on every arm.
    """

    def __init__(self, task: Task, imperfections: Imperfections, rng: np.random.Generator) -> None:
        self._task = task
        offsets, encoders, sensors = rng.spawn(3)
        hinges = [joint.kind == "hinge" for joint in task.simulation.robot.arm.joints]
        hinges_by_episode = np.tile(hinges, (task.count, 1))
        self._offset = offsets.normal(0, imperfections.joint_offset * hinges_by_episode)
        self._encoders = _Noise(imperfections.encoder_noise * hinges_by_episode, encoders)
        self._noises: dict[str, _Noise] = {}
        if metres := imperfections.sensor_noise:
            parts = task.observe()
            for name, unit in measured_lengths(task).items():
                shape = parts.get(name, parts.get(f"{name}_velocity", np.empty(0))).shape
                self._noises[name] = _Noise(np.full(shape, metres / unit), sensors)

    def read_joints(
        self, position: np.ndarray, velocity: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        position_error, velocity_error = self._encoders.draw()
        return position + self._offset + position_error, velocity + velocity_error

    def read_task(self, parts: Parts) -> Parts:
        if not self._noises:
            return parts
        errors: Parts = {}
        for name, noise in self._noises.items():
            errors[name], errors[f"{name}_velocity"] = noise.draw()
        parts = {
            name: part + errors[name] if name in errors else part for name, part in parts.items()
        }
        return parts | self._task.derived(parts)


def _lengths(task: Task) -> dict[str, float]:
    if task.lengths is not None:
        return task.lengths
    parts = task.observe()
    derived = task.derived(parts)
    return {
        name.removesuffix("_velocity"): 1.0
        for name, part in parts.items()
        if part.shape[1] == 3 and part.dtype.kind == "f" and name not in derived
    }


def has_lengths(task: Task) -> bool:
    """Whether sensor noise would reach anything that the task observes."""
    return bool(_lengths(task))


def measured_lengths(task: Task) -> dict[str, float]:
    """The positions that sensor noise reaches, each with its unit in metres. See `Task.lengths`.

    The task observes each under that name, or its velocity as `NAME_velocity`, or both.
    """
    parts, kind = task.observe(), type(task).__name__
    if not (lengths := _lengths(task)):
        raise ValueError(
            f"sensor noise would change nothing in {kind}; name its positions in `lengths`"
        )
    if missing := [name for name in lengths if not {name, f"{name}_velocity"} & set(parts)]:
        raise ValueError(f"{kind}.lengths names {missing}, which observe() does not return")
    return dict(lengths)
