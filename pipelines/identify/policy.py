"""The stage that trains a universal policy, or one of its baselines, with PPO."""

import math

from envs.plants.episodes import PlantEpisodes
from envs.plants.family import Family
from pipelines.identify.settings import PolicySettings
from pipelines.seeding import Stream, seeded_torch
from pipelines.training.optimise import resume, updates
from pipelines.training.trained import Checkpoints, Trained
from rllib_models.identify.plant_sampler import PlantTraining
from rllib_models.identify.universal import Context, UniversalPolicy, UniversalShape
from rllib_models.settings import EmbeddingSettings

#: A batch holds this many steps of each Hopper. An arm's episodes, which are short, go in whole.
_LENGTH = 50


def train_policy(
    family: Family,
    context: Context,
    settings: PolicySettings,
    seed: int,
    embedding: EmbeddingSettings | None = None,
    embedding_dim: int = 0,
    checkpoints: Checkpoints | None = None,
) -> Trained[UniversalPolicy]:
    """With an embedding, this is Fournier's algorithm 1. A policy whose context is `nothing`
    trains at the middle of the ranges.
    """
    length = family.plant(1, "mujoco").steps if family.robot else _LENGTH
    episodes = PlantEpisodes(family, math.ceil(settings.ppo.batch_size / length))
    shape = UniversalShape(
        settings=settings.module,
        context=context,
        embedding=embedding,
        embedding_dim=embedding_dim,
        state=episodes.state.shape[1],
        memory=episodes.memory.shape[1],
        parameters=len(family.names),
        actions=episodes.plant.action_size,
    )
    with seeded_torch(seed, Stream.WEIGHTS):
        policy, streams = UniversalPolicy(shape), (seed, Stream.TRAINING)
        training = PlantTraining(
            policy, episodes, length, context != "nothing", settings.ppo, streams
        )
        progress = resume(training, checkpoints)
        for _ in updates(training, progress, checkpoints):
            pass
    return progress
