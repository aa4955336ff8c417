"""Which state of one robot corresponds to which state of another."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from pipelines.alignment.recording import Recording, interpolate
from rllib_models.bases.vae import Vae

#: What the whole length of a reach counts for, beside the spread of the latents.
_EVENNESS = 2.0


class Pairs(NamedTuple):
    """Two robots' states, paired by row, and where they came from."""

    states: tuple[np.ndarray, np.ndarray]
    #: `trajectory`, the time of each of the two states, and the second robot's relative speed.
    origin: pd.DataFrame


def pair_by_time(first: Recording, second: Recording) -> Pairs:
    """States at the same time after the start of a reach correspond (equation 4.1)."""
    times = first.times[: len(second.times)]
    return _pair(first, second, times, np.ones(len(times)))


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
    return _pair(first, second, matched_times, np.array(ratios))


@torch.no_grad()
def _paths(vae: Vae, second: Vae, recording: Recording) -> list[np.ndarray]:
    """Latent trajectories, less any motion that the second robot has too few joints to make."""
    latents = vae.encode_all(vae.normalise(torch.from_numpy(np.vstack(recording.states))))
    if second.dof < vae.dof and second.dof < vae.settings.latent_size / 2:
        latents = second.encode_all(second.decode_all(latents))
    ends = np.cumsum([len(states) for states in recording.states])
    return np.split(vae.path(latents).double().numpy(), ends[:-1])


def _pair(
    first: Recording, second: Recording, matched_times: list[np.ndarray], ratios: np.ndarray
) -> Pairs:
    count = len(matched_times)
    lengths = [len(times) for times in matched_times]
    reaches = map(interpolate, matched_times, second.times, second.states)
    matched = np.vstack([states.astype(np.float32) for states in reaches])
    speed_ratio = np.repeat(ratios, lengths)
    matched[:, second.dof :] /= speed_ratio[:, None]
    origin = {
        "trajectory": np.repeat(np.arange(count), lengths),
        "first_time_s": np.concatenate(first.times[:count]),
        "second_time_s": np.concatenate(matched_times),
        "speed_ratio": speed_ratio,
    }
    return Pairs((np.vstack(first.states[:count]), matched), pd.DataFrame(origin, copy=False))
