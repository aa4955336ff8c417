"""Settings of recording and of fitting bases. The defaults are the `standard` preset."""

from typing import Self

from pydantic import Field, model_validator

from envs.data import Data
from rllib_models.settings import LossWeights, VaeSettings


class RecordSettings(Data):
    trajectories: int = Field(
        2500, ge=20, le=50_000, description="reaches, of about 40 states each"
    )
    jitter: float = Field(
        0.0, ge=0, lt=0.5, description="with `dtw`: error of the sample times, in sample periods"
    )


class DtwSettings(Data):
    steps: int = Field(500, ge=1, le=10**7, description="gradient steps on the soft-DTW loss")
    batch_size: int = Field(24, ge=1, le=4096, description="trajectories per step")
    gamma: float = Field(0.01, gt=0, description="the soft minimum's smoothing")
    pair_states: bool = Field(True, description="then pair states along the DTW path and train on")


class BasesSettings(Data):
    vae: VaeSettings = VaeSettings()
    weights: LossWeights = LossWeights()
    dtw: DtwSettings = DtwSettings()
    steps: int = Field(3000, ge=1, le=10**7, description="gradient steps on paired states")
    batch_size: int = Field(192, ge=1, le=65_536, description="paired states per step")
    learning_rate: float = Field(1e-2, gt=0, le=1, description="Adam's, at its peak")
    one_cycle: bool = Field(True, description="warm the rate up and then anneal it")
    input_noise: float = Field(
        0.03, ge=0, description="added to paired states before encoding, as a share of their spread"
    )
    largest_error: float = Field(
        0.2, gt=0, description="held-out cross-decoding error above which an alignment has failed"
    )
    attempts: int = Field(3, ge=1, le=20, description="tries, each from new initial weights")

    def without_dtw(self) -> Self:
        """With the defaults for all that only an aligner which trains VAEs reads."""
        unread = LossWeights().model_dump(include={"soft_dtw", "goals"})
        weights = self.weights.model_copy(update=unread)
        return self.model_copy(update={"dtw": DtwSettings(), "weights": weights})

    @model_validator(mode="after")
    def _tangent_latents_have_two_halves(self) -> Self:
        if self.vae.architecture == "tangent" and self.vae.latent_size % 2:
            raise ValueError(
                f"the tangent VAE needs an even latent_size, not {self.vae.latent_size}"
            )
        return self
