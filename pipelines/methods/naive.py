"""The naive transfer: a joint-space module's hidden layers start the target's network (3.3.2)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from envs.data import Data
from pipelines.methods.scratch import Scratch

if TYPE_CHECKING:
    from envs.task import Task
    from pipelines.body import Body
    from pipelines.training.settings import FinetuneSettings, TrainSettings
    from rllib_models.policy.task_module import TaskModule


class Naive(Scratch):
    class Settings(Data):
        freeze_naive: bool = Field(
            False, description="`naive` keeps the source's hidden layers fixed"
        )

    section = ""
    trained_on = "source"  # type: ignore[assignment]
    shares_modules_with = "scratch"

    def transplant(
        self, task: type[Task], module: TaskModule, target: Body, seed: int
    ) -> TaskModule:
        from pipelines.training.train import transplant

        return transplant(task, module, target, seed)

    def finetuning(self, settings: FinetuneSettings, train: TrainSettings) -> FinetuneSettings:
        """Its outer layers are new, so it needs the rate that training from scratch gets."""
        return settings.model_copy(update={"learning_rate": train.ppo.learning_rate})

    def freeze(self, module: TaskModule) -> None:
        for layer in module.hidden_layers():
            layer.requires_grad_(not self.settings.freeze_naive)
