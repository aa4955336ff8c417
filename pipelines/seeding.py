"""Separate random streams for each use of a run's seed, so that no two uses share episodes."""

import contextlib
from collections.abc import Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import torch


class Stream(IntEnum):
    BASES = 1
    WEIGHTS = 2
    TRAINING = 3
    VALIDATION = 4
    EVALUATION = 5
    FINETUNING = 6
    IDENTIFIER = 7
    RELEVANCE = 8


def seeded_chunks(
    episodes: int, size: int, seed: int, stream: Stream
) -> Iterator[tuple[int, np.random.Generator]]:
    """Split `episodes` into chunks of at most `size`: each one's count and random numbers."""
    for index, first in enumerate(range(0, episodes, size)):
        yield min(size, episodes - first), np.random.default_rng([seed, stream, index])


@contextlib.contextmanager
def seeded_torch(*seed: int) -> Iterator["torch.Generator"]:
    """Seed torch for the block, on one thread so that results do not depend on the core count."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield torch.manual_seed(int(np.random.default_rng(seed).integers(2**62)))
    finally:
        torch.set_num_threads(threads)
