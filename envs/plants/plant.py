"""What every plant offers, and the parameters that vary in it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Range = tuple[float, float]


class Parameter(NamedTuple):
    #: The range that episodes draw it from, unless the user gives another.
    usual: Range
    #: What the simulation can take.
    possible: Range
    #: Its value while it does not vary.
    fixed: float


class Outcome(NamedTuple):
    reward: np.ndarray
    #: Whether each episode has ended before its time.
    fell: np.ndarray


class Plant(ABC):
    """`count` episodes. An action's numbers count from -1 to 1."""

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
        """Start new episodes in `rows`, with one value for each of every parameter."""

    @abstractmethod
    def observe(self) -> np.ndarray: ...

    @abstractmethod
    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        """Advance at least `rows`. What the other rows report has no meaning."""

    def slouch(self) -> np.ndarray | float:
        """How far each episode is into a posture that learning is known to get stuck in."""
        return 0.0

    def measures(self) -> dict[str, np.ndarray]:
        """Numbers besides the return, for each finished episode."""
        return {}


def physical_values(
    parameters: Mapping[str, Parameter], ranges: Mapping[str, Range], phi: np.ndarray
) -> dict[str, np.ndarray]:
    """Every parameter's values. `phi` has a column, from -1 to 1, for each of `ranges` in order.

    Any further columns are dummies, and go nowhere.
    """
    values = {name: np.full(len(phi), parameter.fixed) for name, parameter in parameters.items()}
    for (name, (low, high)), column in zip(ranges.items(), phi.T, strict=False):
        values[name] = low + (high - low) * (column.astype(float) + 1) / 2
    return values
