"""Layers that the bases and the task module share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn


def perceptron(
    inputs: int, hidden: Sequence[int], outputs: int, activation: type[nn.Module] = nn.SiLU
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for narrow, wide in pairwise([inputs, *hidden]):
        layers += [nn.Linear(narrow, wide), activation()]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], outputs))


def linear_layers(network: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in network if isinstance(layer, nn.Linear)]


class NearlyLinear(nn.Module):
    """A linear map plus a perceptron that starts at zero, so it bends only where data asks."""

    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.bend = perceptron(inputs, hidden, outputs)
        for parameter in self.bend[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x) + self.bend(x)


class RunningMoments(nn.Module):
    """The mean and variance of all rows seen so far, kept in the module's own state."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    def update(self, rows: Tensor) -> None:
        # Torch's own `var_mean` also sums in float64, and takes three times as long.
        wide = rows.numpy(force=True).astype(float)
        centre = wide.mean(axis=0)
        wide -= centre
        spread = np.einsum("ij,ij->j", wide, wide) / len(wide)
        mean, variance = (torch.from_numpy(moment).to(rows.dtype) for moment in (centre, spread))
        self.count += len(rows)
        share, shift = len(rows) / self.count, mean - self.mean
        self.mean += share * shift
        self.variance.copy_(torch.lerp(self.variance, variance, share))
        self.variance += share * (1 - share) * shift**2

    @property
    def deviation(self) -> Tensor:
        # The floor keeps an input that barely varies on the source from mattering on a target.
        return torch.sqrt(self.variance + 1e-3)

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.mean) / self.deviation).clamp(-6, 6)
