"""Settings of the second study's stages. The defaults are the `standard` preset on the Hopper."""

from pydantic import Field

from envs.data import Data
from rllib_models.settings import Layers, PlantPpoSettings, UniversalSettings


class PolicySettings(Data):
    module: UniversalSettings = UniversalSettings()
    ppo: PlantPpoSettings = PlantPpoSettings(
        steps=4_000_000,
        batch_size=6400,
        minibatch_size=400,
        epochs=5,
        learning_rate=1e-3,
        gamma=0.995,
        gae_lambda=0.95,
        entropy=0.0,
    )


class IdentifierSettings(Data):
    hidden: Layers = Field((96, 96), description="widths of its layers")
    rounds: int = Field(4, ge=1, le=100, description="of new rollouts and more training")
    episodes: int = Field(600, ge=2, le=5000, description="played in each round")
    episode_steps: int = Field(250, ge=2, le=1000, description="the most of each that is played")
    steps: int = Field(3000, ge=1, le=10**6, description="gradient steps in each round")
    batch_size: int = Field(256, ge=1, le=65_536, description="windows per gradient step")
    learning_rate: float = Field(4e-3, gt=0, le=1, description="Adam's; decays in each round")
    retention: float = Field(
        0.995, ge=0, le=1, description="weight that an earlier guess keeps at each step"
    )
