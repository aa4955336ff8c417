"""The baseline with a kinematic model: the module sees and commands the tool (3.4.3)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from rllib_models.bases.interface import Bases


class Cartesian(Method):
    needs = "kinematics"

    def bases(self, robot: Robot) -> Bases:
        from rllib_models.bases.interface import CartesianBases

        return CartesianBases(robot)
