"""Settings of training and fine-tuning. The defaults are the `standard` preset."""

import math
from typing import Annotated, Any, Self

from pydantic import Field

from envs.data import Data
from envs.task import Task
from rllib_models.settings import ModuleSettings, PpoSettings

#: The success rates whose first reaching a row of results reports, by column.
MILESTONES = {"steps_to_95": 0.95, "steps_to_98": 0.98}


class PrecisionSettings(Data):
    episode_steps: int = Field(40, ge=1, description="on the gutter, training episodes end here")
    share: float = Field(0.6, gt=0, le=1, description="there, how much of `ppo.steps` is used")
    effort: float = Field(0.15, ge=0, description="there, the least `ppo.effort`")
    state_bias: float = Field(
        0.05,
        ge=0,
        le=1,
        description="there, the spread of an episode's error in the shared state",
    )


class ImitationSettings(Data):
    """For a task with an expert, at true size or where the tool turns."""

    steps: int = Field(
        90_000, ge=0, le=10**7, description="control steps of imitation; with 0, PPO starts cold"
    )
    rounds: int = Field(6, ge=1, le=1000, description="the expert plays one, the module the rest")
    updates: int = Field(
        1000, ge=1, le=10**6, description="gradient steps after a round; thrice that after the last"
    )
    batch_size: int = Field(256, ge=1, le=65_536, description="control steps per gradient step")
    learning_rate: float = Field(1e-2, gt=0, le=1, description="decays linearly to 0 in each round")
    disturbance: float = Field(0.15, ge=0, description="the most noise on the module's actions")
    state_noise: float = Field(0.1, ge=0, description="added to the shared state")
    ppo_steps: int = Field(30_000, ge=0, le=10**9, description="then PPO takes this many steps")
    ppo_learning_rate: float = Field(3e-5, gt=0, le=1, description="at this rate")
    log_std: float = Field(-2.8, ge=-5, le=2, description="and starts with this exploration")


class DriverSettings(Data):
    """What a module must bear while it trains at true size."""

    latency: float = Field(0.07, ge=0, le=1, description="the most seconds that commands are late")
    sensor_noise: float = Field(0.001, ge=0, le=1, description="metres, on measured positions")


class TrainSettings(Data):
    module: ModuleSettings = ModuleSettings()
    ppo: PpoSettings = PpoSettings()
    precision: PrecisionSettings = PrecisionSettings()
    imitation: ImitationSettings = ImitationSettings()
    driver: DriverSettings = DriverSettings()
    validations: int = Field(25, ge=1, le=1000, description="checks on the source in `ppo.steps`")
    validation_episodes: int = Field(100, ge=1, le=10_000, description="episodes in each check")
    settled_at: Annotated[float, Field(gt=0, le=1)] | None = Field(
        0.98, description="validation success that brings the end forward; null uses every step"
    )
    settling_steps: int = Field(120_000, ge=0, description="then it ends this many steps later")
    undelayed_share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="of those steps, or the gutter's, with no delay; 1 in joint space",
    )

    @property
    def ending(self) -> tuple[float | None, int]:
        return self.settled_at, self.settling_steps

    def imitates(self, task: type[Task]) -> bool:
        """Whether a new module for `task`, which is in its set-up, is warm-started."""
        return bool(self.imitation.steps) and task.setup.exacting and task.expert is not Task.expert

    def after_imitation(self, steps_used: int) -> Self | None:
        """The settings of the PPO that follows a warm start, or None if it has no steps."""
        imitation = self.imitation
        if (steps := min(imitation.ppo_steps, self.ppo.steps - steps_used)) <= 0:
            return None
        changes = {"steps": steps, "learning_rate": imitation.ppo_learning_rate, "entropy": 0.0}
        validations = math.ceil(self.validations * steps / self.ppo.steps)
        ppo = self.ppo.model_copy(update=changes)
        return self.model_copy(update={"ppo": ppo, "validations": validations})

    def for_task(self, task: type[Task], delayed: bool) -> Self:
        """As they apply to `task`, trained with or without delays. A precise task uses its whole
        share of the steps, since its error falls long after success has settled. For any other,
        `precision` changes nothing. To apply this twice is to apply it once.
        """
        share = 1.0 if delayed else self.undelayed_share
        changes: dict[str, Any] = {
            "undelayed_share": 1.0,
            "settling_steps": round(share * self.settling_steps),
        }
        if not task.precise:
            neutral = PrecisionSettings(episode_steps=task.steps, share=1, effort=0, state_bias=0)
            return self.model_copy(update=changes | {"precision": neutral})
        length = min(task.steps, self.precision.episode_steps)
        share, effort = share * self.precision.share, max(self.ppo.effort, self.precision.effort)
        steps, checks = max(1, round(share * self.ppo.steps)), math.ceil(share * self.validations)
        changes |= {
            "precision": self.precision.model_copy(update={"episode_steps": length, "share": 1.0}),
            "ppo": self.ppo.model_copy(update={"steps": steps, "effort": effort}),
        }
        return self.model_copy(update=changes | {"validations": checks, "settled_at": None})


class FinetuneSettings(Data):
    steps: int = Field(400_000, ge=1, le=10**9, description="most control steps on the target")
    learning_rate: float = Field(5e-4, gt=0, le=1, description="decays linearly to 0")
    stop_at: float = Field(0.99, gt=0, le=1, description="validation success that ends it")
    validations: int = Field(25, ge=1, le=1000, description="checks, besides one before training")
    validation_episodes: int = Field(400, ge=1, le=10_000, description="episodes in each check")

    @property
    def ending(self) -> tuple[float | None, int]:
        return self.stop_at, 0
