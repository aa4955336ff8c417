"""Settings of the stages. The defaults are the `standard` preset."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from envs.arm import Data
from envs.task import Task
from rllib_models.settings import LossWeights, ModuleSettings, PpoSettings, VaeSettings

Alignment = Literal["time", "dtw"]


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

    @model_validator(mode="after")
    def _tangent_latents_have_two_halves(self) -> Self:
        if self.vae.architecture == "tangent" and self.vae.latent_size % 2:
            raise ValueError(
                f"the tangent VAE needs an even latent_size, not {self.vae.latent_size}"
            )
        return self


class PrecisionSettings(Data):
    episode_steps: int = Field(50, ge=1, description="on the gutter, training episodes end here")
    effort: float = Field(0.1, ge=0, description="there, the least `ppo.effort`")
    state_bias: float = Field(
        0.05,
        ge=0,
        le=1,
        description="there, the spread of an episode's error in the shared state",
    )


class TrainSettings(Data):
    module: ModuleSettings = ModuleSettings()
    ppo: PpoSettings = PpoSettings()
    precision: PrecisionSettings = PrecisionSettings()
    validations: int = Field(25, ge=1, le=1000, description="checks on the source in `ppo.steps`")
    validation_episodes: int = Field(100, ge=1, le=10_000, description="episodes in each check")
    settled_at: Annotated[float, Field(gt=0, le=1)] | None = Field(
        0.98, description="validation success that brings the end forward; null uses every step"
    )
    settling_steps: int = Field(120_000, ge=0, description="then it ends this many steps later")

    @property
    def ending(self) -> tuple[float | None, int]:
        return self.settled_at, self.settling_steps

    def for_task(self, task: type[Task]) -> Self:
        """As they apply to `task`. A precise task uses every step, since its error falls long
        after success has settled. For any other, `precision` changes nothing.
        """
        if not task.precise:
            neutral = PrecisionSettings(episode_steps=task.steps, effort=0, state_bias=0)
            return self.model_copy(update={"precision": neutral})
        length = min(task.steps, self.precision.episode_steps)
        precision = self.precision.model_copy(update={"episode_steps": length})
        ppo = self.ppo.model_copy(update={"effort": max(self.ppo.effort, precision.effort)})
        return self.model_copy(update={"precision": precision, "ppo": ppo, "settled_at": None})


class FinetuneSettings(Data):
    steps: int = Field(400_000, ge=1, le=10**9, description="most control steps on the target")
    learning_rate: float = Field(5e-4, gt=0, le=1, description="decays linearly to 0")
    stop_at: float = Field(0.99, gt=0, le=1, description="validation success that ends it")
    validations: int = Field(25, ge=1, le=1000, description="checks, besides one before training")
    validation_episodes: int = Field(400, ge=1, le=10_000, description="episodes in each check")

    @property
    def ending(self) -> tuple[float | None, int]:
        return self.stop_at, 0


class EvaluationSettings(Data):
    delay_jitter: int = Field(
        0, ge=0, le=10, description="each reading is up to this many steps earlier or later"
    )
    told_delay_error: int = Field(
        0, ge=-10, le=10, description="steps added to the delay that a module is told"
    )
    physics_refinement: int = Field(1, ge=1, le=20, description="divides every physics step")
