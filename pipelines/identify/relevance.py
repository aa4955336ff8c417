"""The stage that says which parameters matter: by the embedding (5.2), and by a direct check."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.stats import foldnorm, qmc, wasserstein_distance

from envs.plants.family import Family
from pipelines.identify.playing import assess
from pipelines.seeding import Stream
from rllib_models.identify.universal import UniversalPolicy

#: The places along a parameter's range, from 0 to 1, at which P_d is worked out.
PLACES = (np.arange(20) + 0.5) / 20
_EXAMPLES = 500


def profiles(
    encode: Callable[[np.ndarray], np.ndarray], std: np.ndarray, parameters: int
) -> np.ndarray:
    """P_d as a density, (parameters, components, places): the embedding's mean magnitude while one
    parameter is held and the others vary.

    Every place sees the same draws of the others, in mirrored pairs, so that sampling noise is not
    taken for relevance.
    """
    others = 2 * qmc.Sobol(parameters, rng=0).random_base2(9) - 1
    others = np.vstack([others, -others])
    magnitudes = np.empty((parameters, len(std), len(PLACES)))
    for held in range(parameters):
        phi = np.tile(others, (len(PLACES), 1, 1))
        phi[:, :, held] = 2 * PLACES[:, None] - 1
        magnitudes[held] = (std * foldnorm.mean(np.abs(encode(phi)) / std)).mean(axis=1).T
    return magnitudes / magnitudes.mean(axis=2, keepdims=True)


def relevance_of(profile: np.ndarray) -> float:
    """The Wasserstein distance of P_d from the uniform distribution."""
    return wasserstein_distance(PLACES, PLACES, profile)


@torch.no_grad()
def relevance(
    policy: UniversalPolicy, family: Family, episodes: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each parameter and component of the embedding; and example φ with their embeddings.

    `return_lost` is how far the return falls from `told_return` when the policy is told a value of
    that one parameter that is drawn afresh.
    """
    assert policy.embedding
    rng = np.random.default_rng([seed, Stream.RELEVANCE])

    def encode(phi: np.ndarray) -> np.ndarray:
        return policy.told(torch.from_numpy(phi).float()).numpy()

    def wrong_about(column: int, phi: np.ndarray) -> np.ndarray:
        return np.where(np.arange(phi.shape[1]) == column, family.draw(len(phi), rng), phi)

    mean_return = partial(assess, policy, family, None, "mujoco", episodes, seed)
    told, rows = mean_return()["return"].mean(), []
    found = profiles(encode, policy.embedding.log_std.exp().numpy(), len(family.names))
    for column, name in enumerate(family.names):
        lost = told - mean_return(partial(wrong_about, column))["return"].mean()
        rows += [
            (name, component, relevance_of(profile), told, lost, profile)
            for component, profile in enumerate(found[column])
        ]
    columns = ["parameter", "component", "relevance", "told_return", "return_lost", "profile"]
    phi = family.draw(_EXAMPLES, rng)
    examples = pd.DataFrame(phi, columns=family.names).join(
        pd.DataFrame(encode(phi)).add_prefix("z")
    )
    return pd.DataFrame(rows, columns=columns), examples
