"""The optimiser of every network here. Torch's takes over a second to import, and longer a step."""

import math
from collections.abc import Iterable

import numba
import numpy as np
import torch
from torch import Tensor, nn

from rllib_models.numba_cache import cached


@cached
@numba.njit(error_model="numpy")
def _move(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """Adam's step in one pass over the vectors, where NumPy would take thirteen."""
    first, rest_of_first, second, rest_of_second, epsilon, rate = numbers
    for i in range(len(weights)):
        mean[i] = mean[i] * first + rest_of_first * gradient[i]
        square[i] = square[i] * second + gradient[i] * gradient[i] * rest_of_second
        weights[i] -= mean[i] / (np.sqrt(square[i]) + epsilon) * rate
        gradient[i] = 0


class Adam:
    """Gathers the trainable `parameters` in the one vector `weights`, and their gradients in the
    vector `gradient`. To change `weights` is to change the parameters.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        decays: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
    ) -> None:
        self.parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self.decays, self._epsilon = decays, epsilon
        weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(weights, self.parameters)
        gradient, sizes = torch.zeros_like(weights), [p.numel() for p in self.parameters]
        for parameter, part in zip(self.parameters, gradient.split(sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        self.weights, self.gradient = weights.numpy(), gradient.numpy()
        #: Under torch's names. To resume, copy into these tensors.
        self.state: dict[str, Tensor] = {
            "step": torch.zeros(()),
            "exp_avg": torch.zeros_like(weights),
            "exp_avg_sq": torch.zeros_like(weights),
        }
        self._state = [values.numpy() for values in self.state.values()]

    def step(self, learning_rate: float) -> None:
        """Follow `gradient`, and set it to zero."""
        (count, mean, square), (first, second) = self._state, self.decays
        count += 1
        bias = math.sqrt(1 - second ** int(count))
        rate = learning_rate * bias / (1 - first ** int(count))
        numbers = first, 1 - first, second, 1 - second, self._epsilon * bias, rate
        _move(self.weights, self.gradient, mean, square, np.array(numbers, self.weights.dtype))

    @np.errstate(over="ignore", invalid="ignore")
    def limit_gradient(self, longest: float) -> None:
        length = math.sqrt(self.gradient @ self.gradient)
        if not math.isfinite(length):
            raise FloatingPointError("the gradient is not finite")
        if length > longest:
            self.gradient *= longest / length

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step down `loss`. No other parameter's gradient is touched."""
        loss.backward(inputs=self.parameters)
        self.step(learning_rate)

    def one_cycle(self, step: int, steps: int, rising: float) -> float:
        """Smith's schedule: set the momentum for `step`, and return its share of the peak rate.

        The rate rises for the share `rising` of the steps and then falls, and the momentum does
        the opposite.
        """
        peak = rising * steps - 1
        start, end, least = (0, peak, 1 / 25) if step <= peak else (steps - 1, peak, 4e-6)
        height = (1 - math.cos(math.pi * (step - start) / ((end - start) or 1))) / 2
        self.decays = (0.95 - 0.1 * height, self.decays[1])
        return least + (1 - least) * height
