"""The baseline without transfer: PPO in each robot's own joint space."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.training.settings import TrainSettings
    from rllib_models.bases.interface import Bases


class Scratch(Method):
    needs = "nothing"
    trained_on = "target"

    def bases(self, robot: Robot) -> Bases:
        from rllib_models.bases.interface import JointBases

        return JointBases(robot)

    def training(self, settings: TrainSettings) -> TrainSettings:
        """In joint space, a module learns to hold its tool upright only well after it succeeds."""
        return settings.model_copy(update={"undelayed_share": 1.0})
