"""The task module (the UNN): an actor that works between any robot's bases, and its critic."""

from typing import Literal

import torch
from torch import Tensor, nn

from envs.approach import Approach
from envs.data import Data
from envs.episodes.offsets import named_parts
from envs.task import OFFSET_SCALES, Offset
from rllib_models.networks import RunningMoments, linear_layers
from rllib_models.ppo.actor_critic import ActorCritic
from rllib_models.settings import ModuleSettings

DelayMode = Literal["unaware", "aware", "history"]

#: No action counts as slower than this, in m/s, since an output base also corrects the posture.
_LEAST_SPEED = 0.02
#: The finest offsets are normalised as if they varied at least this much.
_LEAST_OFFSET_VARIANCE = 0.5


class ModuleShape(Data):
    """All that it takes, beside the weights, to rebuild a task module and feed it."""

    settings: ModuleSettings
    delay_mode: DelayMode
    #: The name and size of each part of the task's observation, in order.
    layout: tuple[tuple[str, int], ...]
    offsets: tuple[Offset, ...]
    approaches: tuple[Approach, ...] = ()
    #: With approaches: the tip's velocity in m/s for one unit of each command, on the source.
    tip_velocities: tuple[tuple[float, float, float], ...] = ()
    #: The size of the shared state, which comes first among the features. Older modules have 0.
    state: int = 0
    features: int
    #: How many more numbers the critic sees: the undelayed task observation and the time left.
    privileged: int
    commands: int
    switches: int


class TaskModule(ActorCritic):
    """Input normalisation and action scaling are buffers here, so saved weights are complete."""

    command_centre: Tensor
    command_scale: Tensor
    tip_velocities: Tensor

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
        self.register_buffer("tip_velocities", torch.tensor(shape.tip_velocities), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """The mean action."""
        return self.actor(self.feature_moments(features))

    def normalise(self, features: Tensor, privileged: Tensor) -> Tensor:
        """The critic's input. The actor's is its first `shape.features` columns."""
        return torch.cat([self.feature_moments(features), self.privileged_moments(privileged)], -1)

    def update_moments(self, features: Tensor, privileged: Tensor) -> None:
        self.feature_moments.update(features.flatten(0, 1))
        self.privileged_moments.update(privileged.flatten(0, 1))
        # A finely squashed offset is all but constant until the learner first gets close. Scaled
        # by that spread, it would throw the action about just there, and keep the learner away.
        first = sum(size for _, size in self.shape.layout)
        count = (self.shape.privileged - 1 - first) // len(OFFSET_SCALES)
        self.privileged_moments.variance[first:][:count].clamp_(min=_LEAST_OFFSET_VARIANCE)
        if self.shape.state:
            variance = self.feature_moments.variance[self.shape.state + first :]
            variance[:count].clamp_(min=_LEAST_OFFSET_VARIANCE)

    def command(self, action: Tensor) -> Tensor:
        """What an action asks of the output base."""
        return torch.addcmul(self.command_centre, self.command_scale, self._bounded(action))

    def speed_share(self, action: Tensor, task: Tensor, least_limit: float) -> Tensor:
        """How much of an action's speed the task's approaches allow: (episodes, 1), 0 to 1.

        No limit counts as lower than `least_limit`, in m/s, but a landing's in every other episode.
        A module that only ever landed that fast would learn to lift before it has touched.
        """
        parts = named_parts(task, self.shape.layout)
        velocity = self._bounded(action) @ self.tip_velocities
        shares = []
        for moving, goal, stop, rate, from_above, unless, arrival in self.shape.approaches:
            offset = parts[moving] - parts[goal]
            if from_above:
                limit = arrival + rate * (offset[..., 2:] - stop).clamp(min=0)
                speed = (-velocity[..., 2:]).clamp(min=arrival)
            else:
                to_go = offset.norm(dim=1, keepdim=True) - stop
                limit = (arrival + rate * to_go) * (to_go > 0)
                speed = velocity.norm(dim=1, keepdim=True).clamp(min=_LEAST_SPEED)
            if least_limit:
                eased = torch.ones_like(limit).cumsum(0) % 2 if from_above else 1
                limit = limit.clamp(min=least_limit * eased)
            shares.append(limit / speed + parts[unless] if unless else limit / speed)
        return torch.stack(shares).amin(dim=0).clamp(max=1)

    def _bounded(self, action: Tensor) -> Tensor:
        limit = self.shape.settings.action_limit
        commands = action[..., : self.shape.commands] if self.shape.switches else action
        return commands.clamp(-limit, limit)

    def hidden_layers(self) -> list[nn.Linear]:
        """The layers whose shape depends on neither the robot nor the task."""
        return linear_layers(self.actor)[1:-1] + linear_layers(self.critic)[1:-1]
