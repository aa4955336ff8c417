"""A batch of a plant's episodes, each with its own parameters and a memory of its last steps."""

import numpy as np

from envs.episodes.environment import checked_action
from envs.plants.family import Family, Simulator
from envs.plants.plant import Outcome


class PlantEpisodes:
    """`state` is the observation. `memory` has a row of past steps for each episode, latest first:
    each step's action, and how the observation changed with it.
    """

    def __init__(self, family: Family, count: int, simulator: Simulator = "mujoco") -> None:
        self.family = family
        self.plant = plant = family.plant(count, simulator)
        self.all_rows = np.arange(count)
        self.phi = np.zeros((count, len(family.names)), np.float32)
        self.elapsed = np.zeros(count, dtype=int)
        self.state = plant.observe()
        self._entry = self.state.shape[1] + plant.action_size
        self.memory = np.zeros((count, plant.memory * self._entry), np.float32)

    def reset(self, rows: np.ndarray, phi: np.ndarray, rng: np.random.Generator) -> None:
        """Start new episodes in `rows`, with a row of `phi` for each."""
        self.plant.reset(rows, self.family.physical_values(phi), rng)
        self.phi[rows], self.elapsed[rows], self.memory[rows] = phi, 0, 0
        self.state = self.plant.observe()

    def step(self, action: np.ndarray, rows: np.ndarray) -> Outcome:
        """Advance at least `rows`. `action` has a row for every episode."""
        action = checked_action(action, (self.plant.count, self.plant.action_size))
        outcome = self.plant.step(action, rows)
        before, self.state = self.state, self.plant.observe()
        older = self.memory[:, : -self._entry]
        self.memory = np.hstack([action.clip(-1, 1), self.state - before, older])
        self.elapsed[rows] += 1
        return outcome
