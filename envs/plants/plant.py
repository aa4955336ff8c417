"""A plant: a batch of simulated episodes whose physical parameters are set for each one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Range = tuple[float, float]


class Parameter(NamedTuple):
    """A physical quantity that may differ between episodes, in its own unit."""

    #: The range that episodes draw it from, unless the user gives another.
    usual: Range
    #: What the simulation can take.
    possible: Range
    #: Its value while it does not vary.
    fixed: float


class Outcome(NamedTuple):
    """What one control step gave, with a value for each episode."""

    reward: np.ndarray
    #: Whether each episode has ended before its time.
    fell: np.ndarray


class Plant(ABC):
    """`count` episodes. An action has shape (count, action_size), and is clipped to -1 to 1."""

    count: int
    #: The longest episode, in control steps.
    steps: int
    action_size: int
    #: How many past steps it takes to see the parameters at work.
    memory: int

    @abstractmethod
    def reset(
        self, rows: np.ndarray, values: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> None:
        """Start new episodes in `rows`, with each parameter's value for each of them."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """The policy's input, as float32 with a row for each episode."""

    @abstractmethod
    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        """Advance at least `rows`. What the other rows report has no meaning."""

    def posture_error(self) -> np.ndarray | float:
        """In radians, how far each episode is from the posture that early training encourages."""
        return 0.0

    def measures(self) -> dict[str, np.ndarray]:
        """Numbers besides the return, for each finished episode."""
        return {}
