"""The stages that found the shared latent space with two robots, and fit further ones to it."""

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pipelines.alignment.pairing import Pairs, pair_along_dtw, pair_by_time
from pipelines.alignment.recording import Recording
from pipelines.alignment.settings import Alignment, BasesSettings
from pipelines.seeding import Stream, seeded_torch
from rllib_models.bases.losses import paired_loss, soft_dtw_divergence, trajectory_loss
from rllib_models.bases.vae import Vae, make_vae

#: Every tenth trajectory is never trained on.
_HELD_OUT = 10
#: Soft-DTW, whose cost is quadratic, sees about every fourth sample.
_DTW_STRIDE = 4


class AlignmentError(RuntimeError):
    """The bases do not decode each other's latents well enough to transfer anything."""


class Aligned(NamedTuple):
    """Two robots' bases. Each error is a root mean square, relative to the states' own spread."""

    vaes: list[Vae]
    #: Of each robot's held-out states, decoded from the other's latents.
    cross_decoding_errors: list[float]
    reconstruction_errors: list[float]
    attempts: int
    #: Which states were found to correspond; see `Pairs.origin`.
    pairing: pd.DataFrame
    #: Each robot's latents for the same few hundred held-out pairs.
    held_out_latents: list[np.ndarray]


def found_space(
    first: Recording, second: Recording, alignment: Alignment, settings: BasesSettings, seed: int
) -> Aligned:
    """Train two robots' bases together (equation 4.6, or A.8)."""
    return _align(None, (first, second), alignment, settings, seed)


def join_space(
    reference: Vae,
    reference_recording: Recording,
    recording: Recording,
    alignment: Alignment,
    settings: BasesSettings,
    seed: int,
) -> Aligned:
    """Fit a new robot's bases, second in the result, to frozen ones (equation 4.7)."""
    frozen = copy.deepcopy(reference).requires_grad_(False)
    return _align(frozen, (reference_recording, recording), alignment, settings, seed)


def _align(
    frozen: Vae | None,
    recordings: tuple[Recording, Recording],
    alignment: Alignment,
    settings: BasesSettings,
    seed: int,
) -> Aligned:
    errors = []
    for attempt in range(settings.attempts):
        with seeded_torch(seed, Stream.BASES, attempt) as noise:
            first = _new_vae(recordings[0], settings) if frozen is None else frozen
            vaes = [first, _new_vae(recordings[1], settings)]
            if alignment == "time":
                pairs = pair_by_time(*recordings)
            else:
                _train_on_trajectories(vaes, recordings, settings, noise)
                pairs = pair_along_dtw(*recordings, vaes)
                if settings.dtw.pair_states:
                    # Better bases give a better path, so the states are paired twice.
                    _train_on_pairs(vaes, pairs, settings.dtw.steps, settings, noise)
                    del pairs
                    pairs = pair_along_dtw(*recordings, vaes)
            if alignment == "time" or settings.dtw.pair_states:
                _train_on_pairs(vaes, pairs, settings.steps, settings, noise)
        crossed, own, latents = _held_out_errors(vaes, pairs)
        # A newcomer may have fewer joints than it takes to tell the reference's state.
        errors.append(float(np.max(crossed if frozen is None else crossed[1:])))
        if errors[-1] <= settings.largest_error:
            _share_moments(vaes, pairs, founding=frozen is None)
            return Aligned(vaes, crossed, own, attempt + 1, pairs.origin, latents)
    raise AlignmentError(
        f"the held-out cross-decoding error was {', '.join(f'{error:.3f}' for error in errors)}"
        f" in {len(errors)} attempts, and bases.largest_error is {settings.largest_error:g}"
    )


def _new_vae(recording: Recording, settings: BasesSettings) -> Vae:
    vae = make_vae(recording.dof, settings.vae)
    vae.fit_scale(torch.from_numpy(np.vstack(recording.states)))
    return vae


def _states(vaes: list[Vae], pairs: Pairs, held_out: bool) -> list[Tensor]:
    rows = (pairs.origin["trajectory"].to_numpy() % _HELD_OUT == 0) == held_out
    return [
        vae.normalise(torch.from_numpy(states[rows]))
        for vae, states in zip(vaes, pairs.states, strict=True)
    ]


def _minimise(
    loss: Callable[[], Tensor], vaes: list[Vae], steps: int, settings: BasesSettings
) -> None:
    parameters = [p for vae in vaes for p in vae.parameters() if p.requires_grad]
    optimizer = torch.optim.Adam(parameters, settings.learning_rate, fused=True)
    schedule = None
    if settings.one_cycle:
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, settings.learning_rate, total_steps=steps + 10, pct_start=0.15
        )
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        if schedule:
            schedule.step()


def _train_on_pairs(
    vaes: list[Vae], pairs: Pairs, steps: int, settings: BasesSettings, noise: torch.Generator
) -> None:
    states = _states(vaes, pairs, held_out=False)

    def loss() -> Tensor:
        rows = torch.randint(len(states[0]), (settings.batch_size,), generator=noise)
        return paired_loss(
            vaes, [part[rows] for part in states], settings.weights, noise, settings.input_noise
        )

    _minimise(loss, vaes, steps, settings)


def _train_on_trajectories(
    vaes: list[Vae],
    recordings: tuple[Recording, Recording],
    settings: BasesSettings,
    noise: torch.Generator,
) -> None:
    # tslearn would count padding as data, so a batch holds trajectories of one pair of lengths.
    by_lengths = defaultdict(list)
    for i, pair in enumerate(zip(recordings[0].states, recordings[1].states, strict=False)):
        if i % _HELD_OUT:
            thinned = [_thin(states) for states in pair]
            by_lengths[len(thinned[0]), len(thinned[1])].append(thinned)
    buckets = [
        [
            vae.normalise(torch.stack(side))
            for vae, side in zip(vaes, zip(*b, strict=True), strict=True)
        ]
        for b in by_lengths.values()
    ]
    sizes = torch.tensor([float(len(bucket[0])) for bucket in buckets])
    ends = [torch.cat([bucket[side][:, -1] for bucket in buckets]) for side in range(2)]
    divergence = soft_dtw_divergence(settings.dtw.gamma)

    def loss() -> Tensor:
        bucket = buckets[int(torch.multinomial(sizes, 1, generator=noise))]
        rows = torch.randint(len(bucket[0]), (settings.dtw.batch_size,), generator=noise)
        batch = [side[rows] for side in bucket]
        total = trajectory_loss(vaes, batch, settings.weights, noise, divergence)
        # Soft-DTW alone can settle on a mirrored latent space. The last states of two reaches to
        # one goal correspond at any speed, and they rule that out.
        if settings.weights.goals:
            rows = torch.randint(len(ends[0]), (settings.batch_size,), generator=noise)
            goals = [side[rows] for side in ends]
            at_goals = paired_loss(vaes, goals, settings.weights, noise, settings.input_noise)
            total = total + settings.weights.goals * at_goals
        return total

    _minimise(loss, vaes, settings.dtw.steps, settings)


def _thin(states: np.ndarray) -> Tensor:
    kept = np.linspace(0, len(states) - 1, len(states) // _DTW_STRIDE + 2).round().astype(int)
    return torch.from_numpy(states[kept])


@torch.no_grad()
def _held_out_errors(
    vaes: list[Vae], pairs: Pairs
) -> tuple[list[float], list[float], list[np.ndarray]]:
    states = _states(vaes, pairs, held_out=True)
    latents = [vae.encode_all(state) for vae, state in zip(vaes, states, strict=True)]

    def error(robot: int, encoder: int) -> float:
        errors = vaes[robot].decode_all(latents[encoder]) - states[robot]
        return float(errors.square().mean().sqrt())

    examples = [latent[:: len(latent) // 300 + 1].numpy() for latent in latents]
    return [error(0, 1), error(1, 0)], [error(0, 0), error(1, 1)], examples


@torch.no_grad()
def _share_moments(vaes: list[Vae], pairs: Pairs, founding: bool) -> None:
    first, second = vaes
    if founding:
        latents = first.encode_all(_states(vaes, pairs, held_out=False)[0])
        first.latent_mean.copy_(latents.mean(dim=0))
        first.latent_std.copy_(latents.std(dim=0))
    second.latent_mean.copy_(first.latent_mean)
    second.latent_std.copy_(first.latent_std)
