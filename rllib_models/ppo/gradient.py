"""The gradient of PPO's loss.

The networks are so small that autograd's bookkeeping, and even torch's, would cost as much as their
arithmetic. So the chain rule is written out, on NumPy views of the module's own tensors.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
from torch import nn

from rllib_models.networks import linear_layers
from rllib_models.ppo.actor_critic import VALUE_WEIGHT, ActorCritic
from rllib_models.ppo.kernels import activate, surrogate_gradient, through_slopes

#: Up to this many multiplications, OpenBLAS does not first repack a product's matrices.
_UNPACKED = 10**6


class PpoGradient:
    """Fills the `grad` of a module's trainable parameters, which must exist and be zero.

    The loss is VALUE_WEIGHT * (squared value error) - (equation 4.9) - entropy * sum(log_std).
    """

    def __init__(self, module: ActorCritic) -> None:
        self._module, self._features = module, linear_layers(module.actor)[0].in_features
        self._own_inputs = type(module).inputs is not ActorCritic.inputs
        # The two networks take turns with the same arrays, which so stay in the processor's cache.
        scratch = cache(_aligned)
        self._actor, self._critic = _Layers(module.actor, scratch), _Layers(module.critic, scratch)
        self._log_std, self._by_log_std = _views(module.log_std)

    def fill(self, batch: Sequence[np.ndarray], clip: float, entropy: float) -> None:
        """`batch` has the fields of a `Minibatch`."""
        obs, actions, old_logp, advantages, targets = batch
        inputs, for_actor, for_critic = None, obs[:, : self._features], obs
        if self._own_inputs:
            inputs = self._module.inputs(torch.from_numpy(obs))
            for_actor, for_critic = (part.numpy(force=True) for part in inputs[:2])
        errors = self._critic.forward(for_critic) - targets[:, None]
        self._critic.backward(errors * (2 * VALUE_WEIGHT / len(errors)))

        means = self._actor.forward(for_actor)
        self._by_log_std -= entropy
        surrogate_gradient(
            means, self._log_std, actions, old_logp, advantages, float(clip), self._by_log_std
        )
        if inputs is None or inputs.loss is None:
            self._actor.backward(means)
        else:
            by_input = self._actor.backward(means, to_input=True)
            torch.autograd.backward([inputs.actor, inputs.loss], [torch.from_numpy(by_input), None])


def _views(parameter: torch.Tensor) -> tuple[np.ndarray, Any]:
    """A parameter's values and its gradient, which is None if it is frozen."""
    gradient = parameter.grad if parameter.requires_grad else None
    return parameter.detach().numpy(), None if gradient is None else gradient.numpy()


class _Layers:
    """A SiLU perceptron's forward and backward passes, on (rows, units) arrays."""

    def __init__(self, network: nn.Sequential, scratch: Callable[..., np.ndarray]) -> None:
        self._layers = [(*_views(x.weight), *_views(x.bias)) for x in linear_layers(network)]
        self._scratch = scratch

    def forward(self, x: np.ndarray) -> np.ndarray:
        self._inputs: list[np.ndarray] = []
        self._slopes: list[np.ndarray] = []
        for i, (weight, _, bias, _) in enumerate(self._layers):
            self._inputs.append(x)
            # BLAS is slow with a small transposed matrix, by more than it takes to copy it.
            transposed = weight.T if weight.size > 8192 else weight.T.copy()
            x = _product(x, transposed, self._scratch("output", i, len(x), len(bias)))
            if len(self._inputs) < len(self._layers):
                self._slopes.append(self._scratch("slopes", i, *x.shape))
                activate(x, bias, self._slopes[-1])
        x += bias
        return x

    def backward(self, gradient: np.ndarray, to_input: bool = False) -> np.ndarray:
        """From the gradient at the last output; with `to_input`, return that at the input."""
        for i in reversed(range(len(self._layers))):
            weight, by_weight, bias, by_bias = self._layers[i]
            sums = np.empty_like(bias) if by_bias is None else by_bias
            if i < len(self._slopes):
                through_slopes(gradient, self._slopes[i], sums)
            else:
                np.dot(_ones(len(gradient)), gradient, out=sums)
            if by_weight is not None:
                _product(gradient.T, self._inputs[i], by_weight)
            if i:
                gradient = _product(gradient, weight, self._inputs[i])
        return gradient @ weight if to_input else gradient


def _aligned(use: str, layer: int, *shape: int) -> np.ndarray:
    """Unlike NumPy's arrays, torch's begin on a cache line."""
    return torch.empty(shape).numpy()


@lru_cache(8)
def _ones(count: int) -> np.ndarray:
    return np.ones(count, np.float32)


def _product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill `out` with `left @ right`, by the quickest call that rounds as a plain one does."""
    (rows, inner), columns = left.shape, right.shape[1]
    if inner == 1:
        np.dot(left, right, out=out)
    elif _UNPACKED < rows * inner * columns <= 2 * _UNPACKED and not (rows % 2 or columns % 64):
        np.matmul(left.reshape(2, -1, inner), right, out=out.reshape(2, -1, columns))
    else:
        np.matmul(left, right, out=out)
    return out
