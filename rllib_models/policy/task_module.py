"""The task module (the UNN): an actor that works between any robot's bases, and its critic."""

from typing import Literal

import torch
from torch import Tensor, nn

from envs.data import Data
from envs.task import Offset
from rllib_models.networks import RunningMoments, linear_layers
from rllib_models.ppo.actor_critic import ActorCritic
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


class TaskModule(ActorCritic):
    """Input normalisation and action scaling are buffers here, so saved weights are complete."""

    command_centre: Tensor
    command_scale: Tensor

    def __init__(self, shape: ModuleShape) -> None:
        settings, actions = shape.settings, shape.commands + shape.switches
        super().__init__(
            shape.features, shape.privileged, actions, settings.hidden, settings.initial_log_std
        )
        self.shape = shape
        self.feature_moments = RunningMoments(shape.features)
        self.privileged_moments = RunningMoments(shape.privileged)
        self.register_buffer("command_centre", torch.zeros(shape.commands))
        self.register_buffer("command_scale", torch.ones(shape.commands))

    def forward(self, features: Tensor) -> Tensor:
        """The mean action."""
        return self.actor(self.feature_moments(features))

    def normalise(self, features: Tensor, privileged: Tensor) -> Tensor:
        """The critic's input. The actor's is its first `shape.features` columns."""
        return torch.cat([self.feature_moments(features), self.privileged_moments(privileged)], -1)

    def update_moments(self, features: Tensor, privileged: Tensor) -> None:
        self.feature_moments.update(features.flatten(0, 1))
        self.privileged_moments.update(privileged.flatten(0, 1))

    def command(self, action: Tensor) -> Tensor:
        """What an action asks of the output base."""
        limit = self.shape.settings.action_limit
        bounded = action[:, : self.shape.commands].clamp(-limit, limit)
        return self.command_centre + self.command_scale * bounded

    def hidden_layers(self) -> list[nn.Linear]:
        """The layers whose shape depends on neither the robot nor the task."""
        return linear_layers(self.actor)[1:-1] + linear_layers(self.critic)[1:-1]
