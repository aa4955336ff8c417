"""Invariant feature spaces (Gupta et al., 3.4.1): the source's motion shapes a target's reward."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from envs.data import Data
from pipelines.methods import Method
from pipelines.methods.scratch import Scratch

if TYPE_CHECKING:
    from torch import Tensor

    from envs.robots.robot import Robot
    from envs.task import Task
    from pipelines.alignment.recorded import Recorded
    from pipelines.body import Body
    from pipelines.training.settings import FinetuneSettings, TrainSettings
    from rllib_models.bases.invariant import InvariantBases
    from rllib_models.policy.task_module import TaskModule


class Invariant(Method):
    """Every module works in its own robot's joint space, so a target's starts untrained."""

    class Settings(Data):
        features: int = Field(6, ge=1, le=64, description="numbers in the invariant space")
        steps: int = Field(2000, ge=1, le=10**7, description="gradient steps on equation 3.7")
        weight: float = Field(0.03, ge=0, description="alpha of equation 3.8, on a mean square")
        velocity_share: float = Field(
            0.3, ge=0, description="how much joint velocities count in a state, beside positions"
        )

    presets = {"smoke": {"steps": 20}}
    cost = 5.0

    def bases(self, robot: Robot) -> InvariantBases:
        from rllib_models.bases.invariant import InvariantBases

        return InvariantBases(robot, self.settings.features, self.settings.velocity_share)

    def fit(self, first: InvariantBases, second: InvariantBases, data: Recorded) -> None:
        from rllib_models.bases.invariant import fit_features

        fit_features([first, second], data.states(), self.settings.steps, data.founding)

    def shared_state(self, bases: InvariantBases, states: Tensor) -> Tensor:
        return bases.features(states)

    def training(self, settings: TrainSettings) -> TrainSettings:
        return Scratch().training(settings)

    def transplant(
        self, task: type[Task], module: TaskModule, target: Body, seed: int
    ) -> TaskModule:
        from pipelines.training.train import new_module_like

        return new_module_like(task, module, target, seed)

    def finetuning(self, settings: FinetuneSettings, train: TrainSettings) -> FinetuneSettings:
        """It trains a new module, so it needs the rate that training from scratch gets."""
        return settings.model_copy(update={"learning_rate": train.ppo.learning_rate})

    def guidance(self, bases: list[Any], states: list[Tensor]) -> Tensor:
        """Equation 3.8, with the sign that makes it pay to stay close."""
        source, target = map(self.shared_state, bases, states)
        return -self.settings.weight * (source - target).square().mean(dim=1)
