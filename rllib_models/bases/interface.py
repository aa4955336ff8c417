"""A robot's input and output bases, which stand between its joints and a task module.

A method is a pair of bases. The two that need no training are here; the VAEs are in `vae`.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from envs.robots.robot import Robot
from envs.robots.tool_angles import angles_of
from envs.workspace import CONTROL_PERIOD

#: Joint positions and velocities.
Joints = tuple[Tensor, Tensor]


class Bases(nn.Module, ABC):
    """Tensors have a row for each episode. Joints are in radians and radians per second."""

    #: Whether they compute with torch alone, so that a policy can be written as ONNX.
    exportable: ClassVar[bool] = True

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

    def history_states(
        self, seen: Joints, now: Joints, between: Tensor, noise: torch.Generator | None
    ) -> list[Tensor]:
        """Four shared states: of `seen` with `noise`, and without it of the arm at rest there, of
        `now`, and of the arm at rest at the position `between`.
        """
        still = torch.zeros_like(between)
        positions, velocities = [seen[0], now[0], between], [still, now[1], still]
        states = self.input_base(torch.cat(positions), torch.cat(velocities))
        return [self.input_base(*seen, noise), *states.reshape(3, -1, states.shape[1]).unbind()]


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
    """Forward and inverse kinematics: the module sees and commands the tool's tip (3.4.3), and
    those of its angles that the set-up frees.
    """

    exportable = False

    def __init__(self, robot: Robot) -> None:
        super().__init__()
        self._robot = robot

    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        pose = self._robot.chain.forward(position.double().numpy())
        setup = self._robot.setup
        jacobian = torch.from_numpy(pose.jacobian[:, setup.free])
        twist = (jacobian @ velocity.double()[:, :, None])[:, :, 0]
        parts = [torch.from_numpy(pose.position - setup.centre) / 0.1, twist[:, :3] / 0.15]
        if setup.freedoms:
            angles = torch.from_numpy(angles_of(pose.rotation)[:, setup.free[3:]])
            parts += [angles / 0.3, twist[:, 3:] / 0.3]
        return torch.cat(parts, dim=1).float()

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        setup = self._robot.setup
        rates = np.zeros((len(command), 6 if setup.freedoms else 3))
        rates[:, np.flatnonzero(setup.free)] = command.numpy()
        q = position.double().numpy()
        return torch.from_numpy(self._robot.joint_velocity(q, rates, CONTROL_PERIOD)).float()

    def command_range(self) -> tuple[Tensor, Tensor]:
        # About the spread of the velocities in the reaching primitive, as the latent bases have it.
        setup = self._robot.setup
        linear = [0.1, 0.1, 0.1] if setup.true_size else [0.11, 0.27, 0.11]
        scale = torch.tensor([*linear, 0.2, 0.2, 0.3])[setup.free]
        return torch.zeros_like(scale), scale
