"""Observation delay, for every task: all that is sensed arrives some control steps late."""

from typing import NamedTuple

import numpy as np

from envs.episodes.environment import Environment, Sensed
from envs.workspace import CONTROL_PERIOD

LONGEST_DELAY = 1.0


class Observation(NamedTuple):
    """What a controller knows: late sensor readings, the delay it is told, and what it sent.

    The last three fields summarise the commands sent during the told delay. They are zero when
    there is none, and have the shape of `joint_position`.
    """

    joint_position: np.ndarray
    joint_velocity: np.ndarray
    task: np.ndarray
    delay: np.ndarray  #: (count, 1), in seconds
    travel: np.ndarray  #: how far those commands have moved the joints by now
    mean_travel: np.ndarray  #: that distance, averaged over the delay
    last_command: np.ndarray  #: the latest of them


def delay_steps(seconds: float) -> int:
    """A delay in whole control steps."""
    steps = seconds / CONTROL_PERIOD
    if not 0 <= seconds <= LONGEST_DELAY + 1e-9 or abs(steps - round(steps)) > 1e-6:
        raise ValueError(
            f"{seconds:g} s is not a valid delay; choose a multiple of {CONTROL_PERIOD} s"
            f" from 0 to {LONGEST_DELAY:g}"
        )
    return round(steps)


class Delayed:
    """Holds back what `environment` senses. Until the first reading arrives, it shows the start.

    With `jitter`, each reading is up to that many steps earlier or later than the episode's delay.
    `told_error` is added to the delay that the controller is told. Both are in steps.
    """

    def __init__(self, environment: Environment, jitter: int = 0, told_error: int = 0) -> None:
        self.environment = environment
        self._jitter = jitter
        self._told_error = told_error
        self._rows = np.arange(environment.count)
        shape = (environment.task.steps + 1, environment.count)
        dof = environment.robot.arm.dof
        sizes = (dof, dof, sum(environment.layout.values()))
        self._readings = [np.zeros((*shape, size), np.float32) for size in sizes]
        # The running integral of the commands, and the running sum of that.
        self._integral, self._sum = np.zeros((2, *shape, dof))

    def reset(self, rng: np.random.Generator, delay: np.ndarray | int = 0) -> Observation:
        """Start new episodes, each with its `delay` in steps."""
        sensed = self.environment.reset(rng)
        self._rng = rng
        self._delay = np.broadcast_to(delay, self.environment.count)
        self._told = np.maximum(self._delay + self._told_error, 0)
        self._now = 0
        self._prompt = not (self._jitter or self._delay.any() or self._told.any())
        self._first = self._observe(sensed, self._integral[0])
        return self._first

    def step(self, action: np.ndarray) -> tuple[Observation, np.ndarray]:
        sensed, reward = self.environment.step(action)
        if self._prompt:
            self.present = sensed
            return Observation(*sensed, *self._first[len(sensed) :]), reward
        speed = self.environment.robot.chain.speed
        command = action[:, : len(speed)].clip(-speed, speed)
        self._now = now = self._now + 1
        self._integral[now] = self._integral[now - 1] + command * CONTROL_PERIOD
        self._sum[now] = self._sum[now - 1] + self._integral[now]
        return self._observe(sensed, command), reward

    def _observe(self, sensed: Sensed, command: np.ndarray) -> Observation:
        now, rows, told = self._now, self._rows, self._told[:, None]
        #: The reading that has not arrived yet. Only a critic, in training, may look at it.
        self.present = sensed
        for readings, reading in zip(self._readings, sensed, strict=True):
            readings[now] = reading
        delay = self._delay
        if self._jitter:
            delay = delay + self._rng.integers(-self._jitter, self._jitter + 1, len(rows))
        taken = np.minimum(np.maximum(now - delay, 0), now) * len(rows) + rows
        then = np.maximum(now - self._told, 0)
        origin, sum_then = (_rows(x, then * len(rows) + rows) for x in (self._integral, self._sum))
        summed = self._sum[now] - sum_then - (now - then)[:, None] * origin
        known = (
            told * CONTROL_PERIOD,
            self._integral[now] - origin,
            summed / np.maximum(told, 1),
            command * (told > 0),
        )
        return Observation(
            *(_rows(readings, taken) for readings in self._readings),
            *(part.astype(np.float32) for part in known),
        )


def _rows(series: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From (steps, episodes, size), the rows at `step * episodes + episode`. Indexing is slower."""
    return series.reshape(-1, series.shape[2]).take(places, axis=0)
