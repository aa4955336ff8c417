"""A task's offsets as a network's inputs, from NumPy arrays or torch tensors alike."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

from envs.task import OFFSET_SCALES, Offset


def named_parts(observation: Any, layout: Iterable[tuple[str, int]]) -> dict[str, Any]:
    """The task's observation cut along its last axis into parts of those names and sizes."""
    parts, start = {}, 0
    for name, size in layout:
        parts[name] = observation[..., start : start + size]
        start += size
    return parts


def squashed_offsets(
    parts: dict[str, Any], offsets: Iterable[Offset], library: ModuleType = np
) -> list[list[Any]]:
    """For each offset, tanh(offset / scale) at each of `OFFSET_SCALES`."""
    differences = (
        parts[name] - (parts[origin] if isinstance(origin, str) else library.asarray(origin))
        for name, origin in offsets
    )
    return [[library.tanh(offset / scale) for scale in OFFSET_SCALES] for offset in differences]
