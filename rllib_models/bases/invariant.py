"""Joint-space bases that also carry an autoencoder into features that all robots share (3.4.1)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from envs.robots.robot import Robot
from rllib_models.adam import Adam
from rllib_models.bases.interface import JointBases
from rllib_models.networks import NearlyLinear

_HIDDEN, _BATCH_SIZE, _LEARNING_RATE = (64, 64), 192, 1e-2
#: As `bases.input_noise`: a task takes an arm to postures that it was never recorded in.
_INPUT_NOISE = 0.03


class InvariantBases(JointBases):
    """A module sees the joints themselves. The features serve only to compare two robots."""

    #: The features' spread on the first founder, which makes their unit.
    spread: Tensor

    def __init__(self, robot: Robot, features: int, velocity_share: float) -> None:
        super().__init__(robot)
        dof = robot.arm.dof
        self.encoder = NearlyLinear(2 * dof, _HIDDEN, features)
        self.decoder = NearlyLinear(features, _HIDDEN, 2 * dof)
        self.register_buffer("spread", torch.ones(()))
        self._shares = torch.tensor([1.0, velocity_share]).repeat_interleave(dof)

    def normalise(self, states: Tensor) -> Tensor:
        """Joint positions and then velocities (N, 2 * joints), as the encoder takes them."""
        position, velocity = states.chunk(2, dim=1)
        return self.input_base(position, velocity) * self._shares

    def features(self, states: Tensor) -> Tensor:
        return self.encoder(self.normalise(states)) / self.spread


def fit_features(
    bases: Sequence[InvariantBases], states: Sequence[Tensor], steps: int, founding: bool
) -> None:
    """Minimise equation 3.7 on states paired by row. Unless `founding`, the first is frozen."""
    inputs = [robot.normalise(part) for robot, part in zip(bases, states, strict=True)]
    optimizer = Adam(p for robot in bases for p in robot.parameters())
    for step in range(steps):
        rows = torch.randint(len(inputs[0]), (_BATCH_SIZE,))
        features, loss = [], torch.zeros(())
        for robot, batch in zip(bases, (part[rows] for part in inputs), strict=True):
            features.append(robot.encoder(batch + _INPUT_NOISE * torch.randn_like(batch)))
            loss = loss + mse_loss(robot.decoder(features[-1]), batch)
        rate = _LEARNING_RATE * optimizer.one_cycle(step, steps + 10, 0.3)
        optimizer.descend(loss + mse_loss(features[0], features[1]), rate)
    with torch.no_grad():
        if founding:
            some = inputs[0][:: len(inputs[0]) // 4096 + 1]
            bases[0].spread.copy_(bases[0].encoder(some).var(dim=0).mean().sqrt())
        bases[1].spread.copy_(bases[0].spread)
