"""What PPO trains, and the gradient of PPO's loss through it.

The networks are so small that autograd's bookkeeping would cost as much as their arithmetic, so
the chain rule is written out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rllib_models.networks import RunningMoments, linear_layers, perceptron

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
    return _log_density(((action - mean) * torch.exp(-log_std)).square(), log_std)


def _log_density(squared_deviations: Tensor, log_std: Tensor) -> Tensor:
    constant = log_std.sum() + 0.5 * math.log(2 * math.pi) * len(log_std)
    return -0.5 * squared_deviations.sum(dim=-1) - constant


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


class PpoGradient:
    """Gathers a module's trainable parameters in the one tensor `weights`, and fills its `grad`,
    which is `flat`. An optimiser then has one tensor to step.

    The loss is VALUE_WEIGHT * (squared value error) - (equation 4.9) - entropy * sum(log_std).
    """

    def __init__(self, module: ActorCritic) -> None:
        self._module = module
        self.parameters = [p for p in module.parameters() if p.requires_grad]
        sizes = [p.numel() for p in self.parameters]
        self.weights = nn.Parameter(nn.utils.parameters_to_vector(self.parameters).detach())
        self.weights.grad = self.flat = torch.zeros(sum(sizes))
        nn.utils.vector_to_parameters(self.weights.data, self.parameters)
        for parameter, gradient in zip(self.parameters, self.flat.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._actor, self._critic = _Layers(module.actor), _Layers(module.critic)

    def fill(self, batch: Minibatch, clip: float, entropy: float) -> None:
        self.flat.zero_()
        inputs = self._module.inputs(batch.obs)
        with torch.no_grad():
            errors = self._critic.forward(inputs.critic) - batch.value_targets[:, None]
            self._critic.backward(errors * (2 * VALUE_WEIGHT / len(errors)))

            log_std, mean = self._module.log_std, self._actor.forward(inputs.actor)
            precision = torch.exp(-log_std)
            deviations = (batch.actions - mean) * precision
            squares = deviations.square()
            ratio = (_log_density(squares, log_std) - batch.action_logp).exp()
            gain = ratio * batch.advantages
            unclipped = gain <= ratio.clamp(1 - clip, 1 + clip) * batch.advantages
            by_logp = gain * unclipped * (-1 / len(gain))
            log_std.grad.copy_(by_logp @ (squares - 1) - entropy)  # type: ignore[union-attr]
            by_mean = by_logp[:, None] * deviations * precision
            by_input = self._actor.backward(by_mean, to_input=inputs.loss is not None)
        if inputs.loss is not None:
            torch.autograd.backward([inputs.actor, inputs.loss], [by_input, None])


class _Layers:
    """A SiLU perceptron's forward and backward passes."""

    def __init__(self, network: nn.Sequential) -> None:
        self._layers = [
            (layer.weight.data, layer.bias.data, layer.weight.grad, layer.bias.grad)
            for layer in linear_layers(network)
        ]

    def forward(self, x: Tensor) -> Tensor:
        self._seen: list[tuple[Tensor, Tensor]] = []
        for weight, bias, _, _ in self._layers:
            activated = nn.functional.silu(x) if self._seen else x
            self._seen.append((x, activated))
            x = nn.functional.linear(activated, weight, bias)
        return x

    def backward(self, gradient: Tensor, to_input: bool = False) -> Tensor:
        """From the gradient at the last output; with `to_input`, return that at the input."""
        for i in reversed(range(len(self._layers))):
            (weight, _, by_weight, by_bias), (x, activated) = self._layers[i], self._seen[i]
            if by_weight is not None:
                torch.mm(gradient.T, activated, out=by_weight)
                torch.sum(gradient, dim=0, out=by_bias)
            if i or to_input:
                gradient = gradient @ weight
            if i:
                gradient = torch.ops.aten.silu_backward.default(gradient, x)
        return gradient
