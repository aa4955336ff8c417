"""Soft-DTW training, and the pairing of states along the DTW path."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from pipelines.alignment.pairing import HELD_OUT, Pairs, pair_at
from pipelines.alignment.recording import Recording
from pipelines.alignment.vae_pair import VaePair
from rllib_models.bases.losses import soft_dtw_divergence, trajectory_loss
from rllib_models.bases.vae import Vae

#: Soft-DTW, whose cost is quadratic, sees about every fourth sample.
_DTW_STRIDE = 4
#: What the whole length of a reach counts for, beside the spread of the latents.
_EVENNESS = 2.0


def train_on_trajectories(pair: VaePair, first: Recording, second: Recording) -> None:
    """Minimise the soft-DTW divergence between the latent paths to each goal (equation A.8)."""
    vaes, settings, noise = pair.vaes, pair.settings, pair.noise
    # tslearn would count padding as data, so a batch holds trajectories of one pair of lengths.
    by_lengths = defaultdict(list)
    for i, both in enumerate(zip(first.states, second.states, strict=False)):
        if i % HELD_OUT:
            thinned = [_thin(states) for states in both]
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
            at_goals = pair.loss(goals)
            total = total + settings.weights.goals * at_goals
        return total

    pair.minimise(loss, settings.dtw.steps)


def _thin(states: np.ndarray) -> Tensor:
    kept = np.linspace(0, len(states) - 1, len(states) // _DTW_STRIDE + 2).round().astype(int)
    return torch.from_numpy(states[kept])


def pair_along_dtw(first: Recording, second: Recording, vaes: list[Vae]) -> Pairs:
    """States that lie on the DTW path between two latent trajectories correspond.

    The path's mean slope is the robots' speed ratio, by which velocities are made comparable.
    """
    from tslearn.metrics import dtw_path

    paths = [_paths(vae, vaes[1], r) for vae, r in zip(vaes, (first, second), strict=True)]
    # Where an arm stands still every path costs the same, so the even one is made a little cheaper.
    tie_break = _EVENNESS * np.vstack(paths[0]).std()
    matched_times, ratios = [], []
    for times, others, path, other_path in zip(first.times, second.times, *paths, strict=False):
        stamped = (np.c_[p, np.linspace(0, tie_break, len(p))] for p in (path, other_path))
        mine, theirs = np.array(dtw_path(*stamped)[0]).T
        matched = np.bincount(mine, others[theirs]) / np.bincount(mine)
        matched_times.append(matched)
        # Where the arm is almost still the path says little about time, so weigh by its speed.
        weights = np.linalg.norm(np.gradient(path, times, axis=0), axis=1) + 1e-9
        ratios.append(1 / max(np.polyfit(times, matched, 1, w=weights)[0], 0.05))
    return pair_at(first, second, matched_times, np.array(ratios))


@torch.no_grad()
def _paths(vae: Vae, second: Vae, recording: Recording) -> list[np.ndarray]:
    """Latent trajectories, less any motion that the second robot has too few joints to make."""
    latents = vae.encode_all(vae.normalise(torch.from_numpy(np.vstack(recording.states))))
    if second.dof < vae.dof and second.dof < vae.settings.latent_size / 2:
        latents = second.encode_all(second.decode_all(latents))
    ends = np.cumsum([len(states) for states in recording.states])
    return np.split(vae.path(latents).double().numpy(), ends[:-1])
