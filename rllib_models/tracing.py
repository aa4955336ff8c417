"""Runs a function of small networks with no Python between torch's operations."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

#: Torch's static runtime has its own code for many operations. It is trusted with these, on which
#: the tests hold it to the very numbers that torch gives.
_STATIC = """
    Constant Int ListConstruct ListUnpack NumToTensor TupleConstruct abs add addcmul amax amin cat
    chunk clamp cumsum div div_ exp gt leaky_relu linalg_vector_norm linear matmul mul neg ones_like
    randn remainder reshape select silu size slice sqrt stack sub tanh to unbind zeros_like
"""


def traced(
    function: Callable[..., Any],
    modules: Sequence[nn.Module],
    examples: Sequence[Tensor],
    gradients: bool = False,
) -> Callable[..., Any]:
    """`function`, for inputs like the examples with any number of rows. It goes on sharing the
    parameters and buffers of `modules`. One that leaves torch, or branches on a value, stays as
    it is. Without `gradients`, call it in inference mode.
    """
    whole = nn.ModuleList(modules)
    weights = [*whole.parameters(), *whole.buffers()]
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        # Torch's own functions compare their arguments' shapes, only to check them.
        warnings.filterwarnings("ignore", module=r"torch\.nn\.functional")
        try:
            # The tracer knows a tensor wherever it meets it, so the weights need not be handed on.
            trace = torch.jit.trace(
                lambda *inputs: function(*inputs[len(weights) :]),
                (*weights, *(example.clone() for example in examples)),
                check_trace=False,
            )
        except Exception:
            return function

    graph = trace.graph
    _tidy(graph)
    if not gradients and {n.kind().split("::")[1] for n in graph.nodes()} <= set(_STATIC.split()):
        return _static(graph, weights)

    def run(*inputs: Tensor) -> Any:
        # The optimiser would take longer than it saves.
        with torch.jit.optimized_execution(False):
            return trace(*weights, *inputs)

    return run


def _static(graph: Any, weights: list[Tensor]) -> Callable[..., Any]:
    """The graph in the static runtime, which plans its memory once and skips torch's dispatcher."""
    for i, value in reversed(list(zip(range(len(weights)), graph.inputs(), strict=False))):
        if not value.uses():
            graph.eraseInput(i)
            del weights[i]
    return partial(torch._C._jit_to_static_module(graph), *weights)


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
