"""What PPO trains: a Gaussian policy and its critic."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rllib_models.networks import RunningMoments, linear_layers, perceptron

#: Of the squared value error in PPO's loss.
VALUE_WEIGHT = 0.5


class Minibatch(NamedTuple):
    """The fields are named as RLlib names its columns."""

    obs: Tensor
    actions: Tensor
    action_logp: Tensor
    advantages: Tensor
    value_targets: Tensor


class Inputs(NamedTuple):
    """The actor's and the critic's inputs. Where the actor's comes from a network that learns too,
    it carries an autograd graph, and `loss` is that network's own.
    """

    actor: Tensor
    critic: Tensor
    loss: Tensor | None = None


def log_probability(action: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """Under a diagonal Gaussian."""
    constant = log_std.sum() + 0.5 * math.log(2 * math.pi) * len(log_std)
    return -0.5 * ((action - mean) * torch.exp(-log_std)).square().sum(-1) - constant


class ActorCritic(nn.Module):
    """A Gaussian policy and its critic, which predicts returns in units of `return_moments`."""

    def __init__(
        self, features: int, privileged: int, actions: int, hidden: Sequence[int], log_std: float
    ) -> None:
        super().__init__()
        self.return_moments = RunningMoments(1)
        self.actor = perceptron(features, hidden, actions)
        self.critic = perceptron(features + privileged, hidden, 1)
        self.log_std = nn.Parameter(torch.full((actions,), log_std))
        for network, last_gain in ((self.actor, 0.01), (self.critic, 1.0)):
            for layer in linear_layers(network):
                nn.init.orthogonal_(layer.weight, last_gain if layer is network[-1] else 1.0)
                nn.init.zeros_(layer.bias)
        self._features = features

    def inputs(self, obs: Tensor) -> Inputs:
        """By default the critic sees the whole row, and the actor its first columns."""
        return Inputs(obs[..., : self._features], obs)

    def values(self, obs: Tensor) -> Tensor:
        moments = self.return_moments
        return self.critic(self.inputs(obs).critic)[..., 0] * moments.deviation + moments.mean
