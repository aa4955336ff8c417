"""Runs a function of small networks with no Python between torch's operations."""

import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn


class _Flat(nn.Module):
    """A function and all its weights, with no submodules: torch is slow to trace each one."""

    def __init__(self, function: Callable[..., Any], modules: Sequence[nn.Module]) -> None:
        super().__init__()
        self._run, whole = function, nn.ModuleList(modules)
        for i, weights in enumerate(chain(whole.parameters(), whole.buffers())):
            self.register_buffer(f"weights{i}", weights)

    def forward(self, *inputs: Tensor) -> Any:
        return self._run(*inputs)


def traced(
    function: Callable[..., Any], modules: Sequence[nn.Module], examples: Sequence[Tensor]
) -> Callable[..., Any]:
    """`function`, for inputs like the examples with any number of rows. It goes on sharing the
    parameters and buffers of `modules`. One that leaves torch, or branches on a value, stays as
    it is.
    """
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        # Torch's own functions compare their arguments' shapes, only to check them.
        warnings.filterwarnings("ignore", module=r"torch\.nn\.functional")
        try:
            copies = tuple(example.clone() for example in examples)
            trace = torch.jit.trace(_Flat(function, modules), copies, check_trace=False)
        except Exception:
            return function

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
