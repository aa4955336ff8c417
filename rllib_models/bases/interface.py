"""A robot's input and output bases, which stand between its joints and a task module.

A method is a pair of bases. The two that need no training are here; the VAEs are in `vae`.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from envs.robots.robot import Robot
from envs.workspace import CENTRE, CONTROL_PERIOD


class Bases(nn.Module, ABC):
    """Tensors have a row for each episode. Joints are in radians and radians per second."""

    @abstractmethod
    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        """The shared state of a joint state, of about unit size. `noise` asks for a sample."""

    @abstractmethod
    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        """The joint velocity that carries out a shared `command` from `position`."""

    @abstractmethod
    def command_range(self) -> tuple[Tensor, Tensor]:
        """The centre and the typical size of each number in a command."""


class JointBases(Bases):
    """No abstraction: the module sees and commands the joints, as in `scratch` and `naive`."""

    home: Tensor

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self.register_buffer("home", torch.tensor(robot.home))

    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        return torch.cat([(position - self.home) / 0.2, velocity / 0.3], dim=1)

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        return command

    def command_range(self) -> tuple[Tensor, Tensor]:
        return torch.zeros_like(self.home), torch.full_like(self.home, 0.25)


class CartesianBases(Bases):
    """Forward and inverse kinematics: the module sees and commands the tool's tip (3.4.3)."""

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._robot = robot

    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        pose = self._robot.chain.forward(position.double().numpy())
        tip_velocity = torch.from_numpy(pose.jacobian[:, :3]) @ velocity.double()[:, :, None]
        tip = torch.from_numpy(pose.position - CENTRE)
        return torch.cat([tip / 0.1, tip_velocity[:, :, 0] / 0.15], dim=1).float()

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        q, tip_velocity = position.double().numpy(), command.double().numpy()
        return torch.from_numpy(self._robot.joint_velocity(q, tip_velocity, CONTROL_PERIOD)).float()

    def command_range(self) -> tuple[Tensor, Tensor]:
        # The spread of the tip's velocity in the reaching primitive, as the latent bases have it.
        return torch.zeros(3), torch.tensor([0.11, 0.27, 0.11])
