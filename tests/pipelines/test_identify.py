import numpy as np
import pytest
import torch

from envs.plants.family import Family
from orchestrator.store.weights import load_trained, trained_bytes
from pipelines.identify.identifier import train_identifier
from pipelines.identify.playing import assess, identifier_error
from pipelines.identify.policy import train_policy
from pipelines.identify.relevance import PLACES, profiles, relevance_of
from pipelines.identify.settings import IdentifierSettings, PolicySettings
from rllib_models.settings import EmbeddingSettings

HOPPER = Family(ranges=[("mass", (2, 16))], dummies=1)


def settings(**ppo):
    return PolicySettings(ppo=PolicySettings().ppo.model_copy(update=ppo))


def test_relevance_worked_out_on_paper():
    found = profiles(lambda phi: phi[..., :1], np.array([1e-6]), 2)[:, 0]
    # P(x) = 2|2x - 1| has the distribution function 2x - 2x² up to a half, which is 1/24 from x.
    assert found[0] == pytest.approx(2 * np.abs(2 * PLACES - 1), abs=1e-4)
    assert [relevance_of(profile) for profile in found] == pytest.approx([1 / 12, 0], abs=1e-3)


def test_the_hopper_learns_and_its_identifier_finds_the_mass_but_not_the_dummy():
    trained = train_policy(HOPPER, "parameters", settings(steps=200_000, batch_size=2000), 0)
    policy = load_trained(trained_bytes(trained)).module
    assert trained.curve[0]["mean_return"] < 50
    rounds = train_identifier(policy, HOPPER, IdentifierSettings(episodes=200, steps=600), 0)
    episodes = assess(policy, HOPPER, rounds[-1], "mujoco", 100, 0)
    assert episodes["return"].mean() > 250
    # With one parameter known exactly and the other not at all, the error would be √½.
    assert 0.65 < identifier_error(policy, HOPPER, episodes) < 0.85


def test_ppos_gradient_alone_moves_the_encoder_and_a_resumed_run_ends_the_same():
    class Keeper:
        saved = None

        def load(self):
            return self.saved and load_trained(self.saved)

        def offer(self, progress):
            self.saved = trained_bytes(progress, resumable=True)

    def run(steps, keeper=None):
        short = settings(steps=steps, batch_size=100, epochs=1)
        return train_policy(
            HOPPER, "embedding", short, 0, EmbeddingSettings(kl=0, reconstruction=0), 1, keeper
        )

    keeper = Keeper()
    unbroken, resumed = run(7000, keeper), run(7000, keeper)
    assert load_trained(keeper.saved).steps == 6000
    assert trained_bytes(resumed) == trained_bytes(unbroken)
    early, late = (each.module.embedding.encoder[0].weight for each in (run(100), unbroken))
    assert not torch.allclose(early, late, atol=1e-3)
