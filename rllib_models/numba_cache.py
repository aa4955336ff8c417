"""Keeps what Numba compiles on disk, so that each process need not compile it anew."""

import contextlib
from typing import Any


def cached(function: Any) -> Any:
    """Unlike Numba's own `cache=True`, this also works where no folder can be written to."""
    with contextlib.suppress(RuntimeError):
        function.enable_caching()
    return function
