"""The online system identifier (OSI): what to tell a universal policy, from its last steps."""

import torch
from torch import Tensor, nn

from envs.data import Data
from rllib_models.networks import RunningMoments, perceptron


class IdentifierShape(Data):
    inputs: int
    hidden: tuple[int, ...]
    outputs: int
    #: The share of its weight that an earlier guess keeps at each step.
    retention: float


class Identifier(nn.Module):
    """Gives a guess and its precision. Most steps say nothing about most parameters, as a Hopper in
    the air says nothing about friction, and the precision lets the few that do count for more.
    """

    def __init__(self, shape: IdentifierShape) -> None:
        super().__init__()
        self.shape = shape
        self.moments = RunningMoments(shape.inputs)
        self.targets = RunningMoments(shape.outputs)
        self.network = perceptron(shape.inputs, shape.hidden, 2 * shape.outputs)

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        guess, raw = self.network(self.moments(window)).chunk(2, dim=-1)
        precision = 1 + nn.functional.softplus(raw).square().clamp(max=1000)
        return self.targets.mean + self.targets.deviation * guess, precision

    def loss(self, window: Tensor, target: Tensor) -> Tensor:
        """The Gaussian negative log-likelihood, in units of the targets' spread."""
        guess, precision = self(window)
        errors = (guess - target) / self.targets.deviation
        return (precision * errors.square() - precision.log()).mean() / 2


class Estimate:
    """The precision-weighted mean of an identifier's guesses over each episode so far."""

    def __init__(self, identifier: Identifier, count: int) -> None:
        self._identifier = identifier
        self.value = identifier.targets.mean.expand(count, -1).clone()
        self._weight = torch.zeros_like(self.value)

    def update(self, window: Tensor) -> Tensor:
        guess, precision = self._identifier(window)
        # A precision of 1 is the prior's, and is no evidence.
        evidence = precision - 0.99
        self._weight = self._identifier.shape.retention * self._weight + evidence
        self.value = torch.lerp(self.value, guess, evidence / self._weight)
        return self.value
