"""Modular networks (Devin et al., 3.4.2): a module for each robot and each task, mixed at will."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from envs.data import Data
from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.training.together import Lesson
    from pipelines.training.trained import Trained
    from rllib_models.bases.interface import Bases
    from rllib_models.bases.robot_module import RobotModule


class Modular(Method):
    class Settings(Data):
        bottleneck: int = Field(6, ge=1, le=64, description="numbers from task to robot module")
        steps: int = Field(240_000, ge=1, le=10**9, description="control steps for each pair")

    presets = {"smoke": {"steps": 800}}
    needs = "nothing"
    data_needed = "training on every other pair of a robot and a task"
    trained_on = "others"

    def bases(self, robot: Robot) -> RobotModule:
        from rllib_models.bases.robot_module import RobotModule

        return RobotModule(robot, self.settings.bottleneck)

    def train_together(self, lesson: Lesson) -> tuple[Bases, Trained]:
        from pipelines.training.together import train_modules

        return train_modules(lesson, self.bases, self.settings.steps)
