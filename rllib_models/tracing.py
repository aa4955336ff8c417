"""Runs a small torch module with no Python between its operations, up to twice as fast."""

import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn


class _Flat(nn.Module):
    """A module with all its weights at the top level. Torch is slow to trace each submodule."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self._run = module.forward
        for i, weights in enumerate(chain(module.parameters(), module.buffers())):
            self.register_buffer(f"weights{i}", weights)

    def forward(self, *inputs: Tensor) -> Any:
        return self._run(*inputs)


def traced(module: nn.Module, examples: Sequence[Tensor]) -> Callable[..., Any]:
    """`module` with no gradients, for inputs like the examples with any number of rows. It goes on
    sharing the module's parameters and buffers. One that leaves torch, or branches on a value,
    stays as it is.
    """
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        try:
            copies = tuple(example.clone() for example in examples)
            trace = torch.jit.trace(_Flat(module), copies, check_trace=False)
        except Exception:
            return module.forward

    _tidy(trace.graph)
    forward = trace.forward

    def run(*inputs: Tensor) -> Any:
        # The optimiser would take longer than it saves, and might fold in weights that change.
        with torch.jit.optimized_execution(False):
            return forward(*inputs)

    return run


def _tidy(graph: Any) -> None:
    """Work out repeated values once, and convert Python's numbers to float32 ahead of time."""
    for node in graph.findAllNodes("prim::Constant"):
        constant = node.output()
        # A number that has been wrapped as a tensor comes back as that number.
        if constant.isCompleteTensor() and isinstance(number := constant.toIValue(), float):
            results = [value for use in constant.uses() for value in use.user.outputs()]
            if all(map(_is_single, results)):
                node.t_("value", torch.tensor(number))
    torch._C._jit_pass_cse(graph)


def _is_single(value: Any) -> bool:
    kind = value.type()
    return value.isCompleteTensor() and kind.dtype() == torch.float32 and bool(kind.dim())
