"""The gradient of PPO's loss.

The networks are so small that autograd's bookkeeping, and even torch's, would cost as much as their
arithmetic. So the chain rule is written out, on NumPy views of the module's own tensors.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from rllib_models.networks import linear_layers
from rllib_models.ppo.actor_critic import ActorCritic, Minibatch, log_density

VALUE_WEIGHT = 0.5


class PpoGradient:
    """Gathers a module's trainable parameters in the one vector `weights`, and fills the vector
    `flat` with the gradient. To change `weights` is to change the module.

    The loss is VALUE_WEIGHT * (squared value error) - (equation 4.9) - entropy * sum(log_std).
    """

    def __init__(self, module: ActorCritic) -> None:
        self._module = module
        self.parameters = [p for p in module.parameters() if p.requires_grad]
        weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(weights, self.parameters)
        flat, sizes = torch.zeros_like(weights), [p.numel() for p in self.parameters]
        for parameter, gradient in zip(self.parameters, flat.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self.weights, self.flat = weights.numpy(), flat.numpy()
        self._actor, self._critic = _Layers(module.actor), _Layers(module.critic)
        self._log_std, self._by_log_std = _views(module.log_std)

    def fill(self, batch: Minibatch, clip: float, entropy: float) -> None:
        self.flat.fill(0)
        inputs = self._module.inputs(batch.obs)
        actions, old_logp, advantages, targets = (column.numpy() for column in batch[1:])
        errors = self._critic.forward(inputs.critic.detach().numpy()) - targets[:, None]
        self._critic.backward(errors * (2 * VALUE_WEIGHT / len(errors)))

        precision = np.exp(-self._log_std)
        deviations = (actions - self._actor.forward(inputs.actor.detach().numpy())) * precision
        squares = deviations * deviations
        ratio = np.exp(log_density(squares, self._log_std) - old_logp)
        gain = ratio * advantages
        unclipped = gain <= ratio.clip(1 - clip, 1 + clip) * advantages
        by_logp = gain * unclipped * (-1 / len(gain))
        self._by_log_std[:] = by_logp @ (squares - 1) - entropy
        by_mean = by_logp[:, None] * deviations * precision
        by_input = self._actor.backward(by_mean, to_input=inputs.loss is not None)
        if inputs.loss is not None:
            torch.autograd.backward([inputs.actor, inputs.loss], [torch.from_numpy(by_input), None])


def _views(parameter: torch.Tensor) -> tuple[np.ndarray, Any]:
    """A parameter's values and its gradient, which is None if it is frozen."""
    return parameter.detach().numpy(), None if parameter.grad is None else parameter.grad.numpy()


class _Layers:
    """A SiLU perceptron's forward and backward passes, on (rows, units) arrays."""

    def __init__(self, network: nn.Sequential) -> None:
        self._layers = [(*_views(x.weight), *_views(x.bias)) for x in linear_layers(network)]

    def forward(self, x: np.ndarray) -> np.ndarray:
        self._inputs: list[np.ndarray] = []
        self._sigmoids: list[np.ndarray] = []
        for weight, _, bias, _ in self._layers:
            if self._inputs:
                # NumPy's tanh is twice as fast as its exp, and cannot overflow.
                sigmoid = np.tanh(0.5 * x)
                sigmoid += 1
                sigmoid *= 0.5
                x *= sigmoid
                self._sigmoids.append(sigmoid)
            self._inputs.append(x)
            x = x @ weight.T
            x += bias
        return x

    def backward(self, gradient: np.ndarray, to_input: bool = False) -> np.ndarray:
        """From the gradient at the last output; with `to_input`, return that at the input."""
        ones = np.ones(len(gradient), np.float32)
        for i in reversed(range(len(self._layers))):
            weight, by_weight, _, by_bias = self._layers[i]
            if by_weight is not None:
                np.dot(gradient.T, self._inputs[i], out=by_weight)
                np.dot(ones, gradient, out=by_bias)
            if i or to_input:
                gradient = np.dot(gradient, weight)
            if i:
                sigmoid = self._sigmoids[i - 1]
                slope = 1 - sigmoid
                slope *= self._inputs[i]
                slope += sigmoid
                gradient *= slope
        return gradient
