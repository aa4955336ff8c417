"""The task module (the UNN): an actor that works between any robot's bases, and its critic."""

from typing import Literal

import torch
from torch import Tensor, nn

from envs.arm import Data
from envs.task import Offset
from rllib_models.networks import RunningMoments, perceptron
from rllib_models.settings import ModuleSettings

DelayMode = Literal["unaware", "aware", "history"]


class ModuleShape(Data):
    """All that it takes, beside the weights, to rebuild a task module and feed it."""

    settings: ModuleSettings
    delay_mode: DelayMode
    #: The name and size of each part of the task's observation, in order.
    layout: tuple[tuple[str, int], ...]
    offsets: tuple[Offset, ...]
    features: int
    #: How many more numbers the critic sees: the undelayed task observation and the time left.
    privileged: int
    commands: int
    switches: int


class TaskModule(nn.Module):
    """Input normalisation and action scaling are buffers here, so saved weights are complete."""

    command_centre: Tensor
    command_scale: Tensor

    def __init__(self, shape: ModuleShape) -> None:
        super().__init__()
        self.shape = shape
        hidden, actions = shape.settings.hidden, shape.commands + shape.switches
        self.feature_moments = RunningMoments(shape.features)
        self.privileged_moments = RunningMoments(shape.privileged)
        self.return_moments = RunningMoments(1)
        self.actor = perceptron(shape.features, hidden, actions)
        self.critic = perceptron(shape.features + shape.privileged, hidden, 1)
        self.log_std = nn.Parameter(torch.full((actions,), shape.settings.initial_log_std))
        self.register_buffer("command_centre", torch.zeros(shape.commands))
        self.register_buffer("command_scale", torch.ones(shape.commands))
        for network, last_gain in ((self.actor, 0.01), (self.critic, 1.0)):
            for layer in linear_layers(network):
                nn.init.orthogonal_(layer.weight, last_gain if layer is network[-1] else 1.0)
                nn.init.zeros_(layer.bias)

    def forward(self, features: Tensor) -> Tensor:
        """The mean action."""
        return self.actor(self.feature_moments(features))

    def normalise(self, features: Tensor, privileged: Tensor) -> Tensor:
        """The critic's input. The actor's is its first `shape.features` columns."""
        return torch.cat([self.feature_moments(features), self.privileged_moments(privileged)], -1)

    def command(self, action: Tensor) -> Tensor:
        """What an action asks of the output base."""
        limit = self.shape.settings.action_limit
        bounded = action[:, : self.shape.commands].clamp(-limit, limit)
        return self.command_centre + self.command_scale * bounded

    def hidden_layers(self) -> list[nn.Linear]:
        """The layers whose shape depends on neither the robot nor the task."""
        return linear_layers(self.actor)[1:-1] + linear_layers(self.critic)[1:-1]


def linear_layers(network: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in network if isinstance(layer, nn.Linear)]
