"""The robot's half of a modular network (3.4.2), in the place of its bases."""

import torch
from torch import Tensor

from envs.robots.robot import Robot
from rllib_models.bases.interface import Bases, JointBases
from rllib_models.networks import NearlyLinear

_HIDDEN = (64, 64)


class RobotModule(Bases):
    """From a task module's output and the joint positions to joint velocities (equation 3.11).

    It shows the task module nothing of the joints.
    """

    def __init__(self, robot: Robot, bottleneck: int) -> None:
        super().__init__()
        self.joints, self._bottleneck = JointBases(robot), bottleneck
        self.network = NearlyLinear(bottleneck + robot.arm.dof, _HIDDEN, robot.arm.dof)
        # It starts still, whatever the posture.
        self.network.linear.weight.data[:, bottleneck:] = 0

    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        return position[:, :0]

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        posture = self.joints.input_base(position, position)[:, : position.shape[1]]
        return self.joint_action(command, posture) * self.joints.command_range()[1]

    def joint_action(self, command: Tensor, posture: Tensor) -> Tensor:
        """The same, with joint positions and velocities in the units of `JointBases`."""
        return self.network(torch.cat([command, posture], dim=1))

    def command_range(self) -> tuple[Tensor, Tensor]:
        return torch.zeros(self._bottleneck), torch.ones(self._bottleneck)
