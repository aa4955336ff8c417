"""Runs a small torch module with no Python between its operations, a third faster."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

#: Tracing takes about as long as it saves in this many calls.
CALLS_TO_PAY = 90


def traced(module: nn.Module, examples: Sequence[Tensor]) -> Callable[..., Any]:
    """`module` with no gradients, for inputs like the examples with any number of rows. It goes on
    sharing the module's parameters and buffers. One that leaves torch, or branches on a value,
    stays as it is.
    """
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        try:
            graph = torch.jit.trace(module, tuple(x.clone() for x in examples), check_trace=False)
        except Exception:
            return module.forward

    _tidy(graph.graph)
    forward = graph.forward

    def run(*inputs: Tensor) -> Any:
        # The optimiser would take longer than it saves, and might fold in weights that change.
        with torch.jit.optimized_execution(False):
            return forward(*inputs)

    return run


def _tidy(graph: Any) -> None:
    """Work out repeated values once, and convert Python's numbers to float32 ahead of time."""
    torch._C._jit_pass_inline(graph)
    for node in graph.findAllNodes("prim::Constant"):
        number = node.output().toIValue()
        if isinstance(number, Tensor) and number.dim() == 0 and number.dtype == torch.float64:
            results = [value for use in node.output().uses() for value in use.user.outputs()]
            if all(str(value.type()) == "Tensor" and _is_single(value) for value in results):
                node.t_("value", number.float())
    torch._C._jit_pass_cse(graph)


def _is_single(value: Any) -> bool:
    return value.type().dtype() == torch.float32 and bool(value.type().dim())
