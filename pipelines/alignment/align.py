"""Founds a method's shared space with two robots, or fits a further robot to it."""

import copy
import json
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from envs.robots.robot import Robot
from pipelines.aligners import Aligner
from pipelines.alignment.pairing import Pairs, PoorFitError
from pipelines.alignment.recorded import Recorded
from pipelines.alignment.recording import Recording, common_reaches
from pipelines.alignment.settings import BasesSettings
from pipelines.methods import Method
from pipelines.seeding import Stream, seeded_torch
from rllib_models.bases.interface import Bases

#: About this many held-out pairs are kept as examples, and ten times as many are compared.
_EXAMPLES = 300


class Aligned(NamedTuple):
    """Two robots' fitted bases."""

    bases: list[Bases]
    figures: dict[str, Any]
    pairs: Pairs
    #: Each robot's shared states, for the same few hundred held-out pairs.
    examples: list[np.ndarray]


def align(
    method: Method,
    aligner: Aligner,
    robots: tuple[Robot, Robot],
    recordings: tuple[Recording, Recording],
    seed: int,
    reference: Bases | None = None,
    vae_settings: BasesSettings | None = None,
) -> Aligned:
    """Fit both robots' bases or, given the first's finished ones as `reference`, the second's."""
    aligner.setup = robots[0].setup
    if aligner.shared != "nothing":
        recordings = common_reaches(*recordings)
    data = Recorded(recordings, aligner, reference is None, robots, vae_settings or BasesSettings())
    for attempt in range(1, method.attempts + 1):
        with seeded_torch(seed, Stream.BASES, attempt - 1) as data.noise:
            if reference is None:
                first = method.bases(robots[0])
            else:
                first = copy.deepcopy(reference).requires_grad_(False)
            bases = [first, method.bases(robots[1])]
            try:
                figures = method.fit(bases[0], bases[1], data) or {}
                pairs = data.pairs
                break
            except PoorFitError as error:
                if attempt == method.attempts:
                    raise PoorFitError(f"{error}; it failed in {attempt} attempts") from None
    states = [part[:: len(part) // (10 * _EXAMPLES) + 1] for part in data.states(held_out=True)]
    # What is judged is what will be stored, so that a slip in either shows here.
    stored = [
        method.restore(robots[0], (bases[0] if reference is None else reference).state_dict()),
        method.restore(robots[1], bases[1].state_dict()),
    ]
    with torch.no_grad():
        shared = list(map(method.shared_state, stored, states))
    for fitted, kept, part in zip(bases, stored, states, strict=True):
        if not torch.allclose(_behaviour(fitted, part), _behaviour(kept, part), atol=1e-5):
            raise ValueError(
                f"{type(method).__name__}.fit gave bases that are not finite, changed the frozen"
                " ones, or learnt something that is in no parameter or buffer"
            )
    gap = float((shared[0] - shared[1]).square().mean().sqrt())
    figures = {**pairs.figures, **figures, "shared_state_gap": gap, "attempts": attempt}
    figures = json.loads(json.dumps(figures, default=lambda number: number.tolist()))
    return Aligned(stored, figures, pairs, [s[:: len(s) // _EXAMPLES + 1].numpy() for s in shared])


@torch.no_grad()
def _behaviour(bases: Bases, states: Tensor) -> Tensor:
    """The shared states, and the joint velocities for one command."""
    position, velocity = states.chunk(2, dim=1)
    centre, scale = bases.eval().command_range()
    command = (centre + scale).expand(len(states), -1)
    seen = bases.input_base(position, velocity)
    return torch.cat([seen, bases.output_base(command, position)], dim=1)
