"""Settings of training and fine-tuning. The defaults are the `standard` preset."""

from typing import Annotated, Self

from pydantic import Field

from envs.data import Data
from envs.task import Task
from rllib_models.settings import ModuleSettings, PpoSettings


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
