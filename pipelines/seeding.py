"""Separate random streams for each use of a run's seed, so that no two uses share episodes."""

import contextlib
from collections.abc import Iterator
from enum import IntEnum

import numpy as np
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


@contextlib.contextmanager
def seeded_torch(*seed: int) -> Iterator[torch.Generator]:
    """Seed torch for the block, on one thread so that results do not depend on the core count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield torch.manual_seed(int(np.random.default_rng(seed).integers(2**62)))
    finally:
        torch.set_num_threads(threads)
