"""Settings of the networks and their training. The defaults are the `standard` preset."""

from typing import Annotated, Literal

from pydantic import Field

from envs.data import Data

Layers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=2048)], ...], Field(min_length=1, max_length=8)
]


class VaeSettings(Data):
    architecture: Literal["tangent", "plain"] = Field(
        "tangent", description="`tangent` makes latent velocity the derivative of latent position"
    )
    latent_size: int = Field(6, ge=2, le=64, description="even, for `tangent`")
    hidden: Layers = Field((64, 64), description="widths of the encoder's and decoder's layers")


class LossWeights(Data):
    kl: float = Field(1e-5, ge=0, description="β of equation 4.3")
    similarity: float = Field(2 / 3, ge=0, description="δ of equation 4.6")
    cross: float = Field(1 / 3, ge=0, description="λ of equation 4.6")
    soft_dtw: float = Field(0.01, ge=0, description="δ of equation A.8")
    goals: float = Field(
        1.0, ge=0, description="with `dtw`: equation 4.6 on the reaches' last states"
    )


class ModuleSettings(Data):
    hidden: Layers = Field((64, 64), description="widths of the actor's and the critic's layers")
    offset_features: bool = Field(True, description="add the task's offsets, squashed")
    sample_latent: bool = Field(True, description="train on sampled latents, not their means")
    action_limit: float = Field(4.0, gt=0, description="largest action, in latent deviations")
    initial_log_std: float = Field(-0.4, ge=-5, le=2, description="exploration at the start")


class OptimiserSettings(Data):
    steps: int = Field(600_000, ge=1, le=10**9, description="most control steps for one module")
    batch_size: int = Field(
        3000, ge=1, le=10**6, description="control steps per update, rounded to whole episodes"
    )
    minibatch_size: int = Field(300, ge=2, description="control steps per gradient step")
    epochs: int = Field(5, ge=1, le=100, description="passes over each batch")
    learning_rate: float = Field(4e-3, gt=0, le=1, description="decays linearly to 0")
    gamma: float = Field(0.95, gt=0, le=1, description="discount")
    gae_lambda: float = Field(0.8, ge=0, le=1, description="λ of generalised advantage estimation")
    clip: float = Field(0.2, gt=0, le=1, description="PPO's ε")
    entropy: float = Field(0.003, ge=0, description="weight of the entropy bonus; decays to 0")
    decay_clip: bool = Field(False, description="let ε decay linearly too")


class PpoSettings(OptimiserSettings):
    effort: float = Field(0.01, ge=0, description="penalty on the mean square of an action")
    servo_spread: float = Field(
        0.2, ge=0, lt=1, description="how much the servos' lag and gain vary between episodes"
    )
    reward: Literal["shaped", "thesis"] = Field("shaped", description="which of a task's rewards")


class PlantPpoSettings(OptimiserSettings):
    posture_cost: float = Field(
        1.0, ge=0, description="in training, per radian of the Hopper's knee; gone by half way"
    )
    fall_cost: float = Field(
        300.0, ge=0, description="in training, of a fall; it grows from 0 to this at the end"
    )


class UniversalSettings(Data):
    hidden: Layers = Field((64, 64), description="widths of the actor's and the critic's layers")
    initial_log_std: float = Field(-0.7, ge=-5, le=2, description="exploration at the start")


class EmbeddingSettings(Data):
    hidden: Layers = Field((16,), description="widths of the encoder's and decoder's layers")
    kl: float = Field(1e-4, ge=0, description="β, beside PPO's loss")
    reconstruction: float = Field(
        0.001, ge=0, le=1, description="how much of the reconstruction gradient reaches the encoder"
    )
    decoder_spread: bool = Field(
        True, description="draws from the prior get the decoder's residuals added"
    )
