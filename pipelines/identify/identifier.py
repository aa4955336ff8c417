"""The stage that trains an identifier for a finished universal policy (Fournier, 4.2 and 5.3)."""

import copy

import numpy as np
import torch

from envs.plants.episodes import PlantEpisodes
from envs.plants.family import Family
from pipelines.identify.playing import play
from pipelines.identify.settings import IdentifierSettings
from pipelines.seeding import Stream, seeded_torch
from rllib_models.adam import Adam
from rllib_models.identify.identifier import Identifier, IdentifierShape
from rllib_models.identify.universal import UniversalPolicy


def train_identifier(
    policy: UniversalPolicy, family: Family, settings: IdentifierSettings, seed: int
) -> list[Identifier]:
    """The identifier after each round.

    In the first round the policy is told the truth. In the others it runs on the identifier's own
    estimates, so that the identifier learns from the states that its mistakes lead to.
    """
    episodes = PlantEpisodes(family, settings.episodes)
    rng = np.random.default_rng([seed, Stream.IDENTIFIER])
    shape = IdentifierShape(
        inputs=policy.shape.state + policy.shape.memory,
        hidden=settings.hidden,
        outputs=policy.shape.embedding_dim or policy.shape.parameters,
        retention=settings.retention,
    )
    windows, targets, rounds = torch.empty(0, shape.inputs), torch.empty(0, shape.outputs), []
    with seeded_torch(seed, Stream.IDENTIFIER) as noise:
        identifier = Identifier(shape)
        for number in range(settings.rounds):
            if policy.embedding:
                phi = policy.embedding.draw(settings.episodes, noise).numpy()
            else:
                phi = family.draw(settings.episodes, rng)
            truth = policy.told(torch.from_numpy(phi)).detach()
            told = identifier if number else truth
            played = play(policy, episodes, phi, told, rng, settings.episode_steps)
            windows = torch.cat([windows, *played.windows])
            targets = torch.cat([targets, truth[np.concatenate(played.owners)]])
            if not number:
                identifier.moments.update(windows)
                identifier.targets.update(targets)
            _fit(identifier, windows, targets, settings, noise)
            rounds.append(copy.deepcopy(identifier))
    return rounds


def _fit(
    identifier: Identifier,
    windows: torch.Tensor,
    targets: torch.Tensor,
    settings: IdentifierSettings,
    noise: torch.Generator,
) -> None:
    optimizer = Adam(identifier.parameters())
    for step in range(settings.steps):
        rate = settings.learning_rate * (1 - step / settings.steps)
        rows = torch.randint(len(windows), (settings.batch_size,), generator=noise)
        optimizer.descend(identifier.loss(windows[rows], targets[rows]), rate)
