"""Plays a universal policy on episodes of given parameters, told them or left to estimate them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from envs.plants.episodes import PlantEpisodes
from envs.plants.family import Family, Simulator
from pipelines.seeding import Stream, seeded_chunks
from rllib_models.identify.identifier import Estimate, Identifier
from rllib_models.identify.universal import UniversalPolicy

#: Episodes are played this many at a time, which bounds the memory used.
_CHUNK = 250


class Played(NamedTuple):
    """What one batch of episodes gave."""

    #: A row for each episode: `return`, `length`, `squared_error` and the plant's own measures.
    episodes: pd.DataFrame
    #: If asked for: what an identifier would see at each step, and which episode that was in.
    windows: list[Tensor]
    owners: list[np.ndarray]


@torch.no_grad()
def play(
    policy: UniversalPolicy,
    episodes: PlantEpisodes,
    phi: np.ndarray,
    told: Tensor | Identifier,
    rng: np.random.Generator,
    record_steps: int = 0,
) -> Played:
    """Play an episode for each row of `phi`. The policy is given `told`, or else its estimates.

    With `record_steps`, only that many steps are played, and their windows are kept.
    """
    plant, alive, truth = episodes.plant, episodes.all_rows, policy.told(torch.from_numpy(phi))
    episodes.reset(alive, phi, rng)
    estimate = Estimate(told, plant.count) if isinstance(told, Identifier) else None
    belief = estimate.value if estimate else told
    returns, errors = np.zeros((2, plant.count))
    windows, owners = [], []
    for _ in range(min(plant.steps, record_steps or plant.steps)):
        action = policy(torch.from_numpy(episodes.state), torch.from_numpy(episodes.memory), belief)
        reward, fell = episodes.step(action.numpy(), alive)
        returns[alive] += reward[alive]
        window = torch.from_numpy(np.hstack([episodes.state, episodes.memory]))
        if estimate:
            belief = estimate.update(window)
            errors[alive] += (belief - truth).square().sum(dim=1).numpy()[alive]
        if record_steps:
            windows.append(window[alive])
            owners.append(alive)
        if not len(alive := alive[~fell[alive]]):
            break
    lengths = episodes.elapsed.copy()
    columns = {"return": returns, "length": lengths, "squared_error": errors / lengths}
    return Played(pd.DataFrame(columns | plant.measures()), windows, owners)


def assess(
    policy: UniversalPolicy,
    family: Family,
    identifier: Identifier | None,
    simulator: Simulator,
    episodes: int,
    seed: int,
    mislead: Callable[[np.ndarray], np.ndarray] = lambda phi: phi,
) -> pd.DataFrame:
    """A row for each held-out episode, with its φ. They are the same for every method of a seed.

    Without an identifier, the policy is told `mislead(φ)`.
    """
    frames = []
    for count, rng in seeded_chunks(episodes, _CHUNK, seed, Stream.EVALUATION):
        phi = family.draw(count, rng)
        with torch.no_grad():
            told = identifier or policy.told(torch.from_numpy(mislead(phi)))
        played = play(policy, PlantEpisodes(family, count, simulator), phi, told, rng).episodes
        frames.append(played.join(pd.DataFrame(phi, columns=family.names)))
    return pd.concat(frames, ignore_index=True)


def mean_measures(family: Family, episodes: pd.DataFrame) -> dict[str, float]:
    """The mean of each of the plant's own measures in `assess`'s rows, such as `success_rate`."""
    others = ["return", "length", "squared_error", "x", "y", *family.names]
    return {name: float(episodes[name].mean()) for name in episodes if name not in others}


@torch.no_grad()
def identifier_error(policy: UniversalPolicy, family: Family, episodes: pd.DataFrame) -> float:
    """The root mean square error over the spread of what is estimated, so that the parameters and
    an embedding of any size compare: 0 is perfect, and always guessing the mean scores 1.
    """
    truths = policy.told(torch.from_numpy(family.draw(4096, np.random.default_rng(0))))
    return float(np.sqrt(episodes["squared_error"].mean() / truths.var(dim=0).sum().item()))
