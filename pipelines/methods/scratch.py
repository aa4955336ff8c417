"""The baseline without transfer: PPO in each robot's own joint space."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from rllib_models.bases.interface import Bases


class Scratch(Method):
    needs = "nothing"
    trained_on = "target"

    def bases(self, robot: Robot) -> Bases:
        from rllib_models.bases.interface import JointBases

        return JointBases(robot)
