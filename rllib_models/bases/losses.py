"""The objectives that align two robots' VAEs.

Squared errors are averaged over the batch and over their components. The KL term is summed over
the latent's components and averaged over the batch. β means nothing without these reductions.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rllib_models.bases.vae import Vae, sample
from rllib_models.numba_cache import cached
from rllib_models.settings import LossWeights


def kl_divergence(mean: Tensor, log_std: Tensor) -> Tensor:
    """KL(N(mean, std²) ‖ N(0, I))."""
    return (0.5 * (mean**2 + (2 * log_std).exp() - 1) - log_std).sum(dim=-1).mean()


def paired_loss(
    vaes: Sequence[Vae],
    states: Sequence[Tensor],
    weights: LossWeights,
    noise: torch.Generator,
    input_noise: float = 0.0,
) -> Tensor:
    """Equation 4.6, on two robots' normalised states, paired by row.

    With one VAE frozen, its own terms are constants and this is equation 4.7.

    The encoders see states with `input_noise` added. Without it, one may come to rely on a joint
    that barely moves in the recordings, and be thrown when a task moves it a little.
    """
    posteriors = [
        vae.encode(state + input_noise * torch.randn(state.shape, generator=noise))
        for vae, state in zip(vaes, states, strict=True)
    ]
    latents = [sample(*posterior, noise) for posterior in posteriors]
    loss = weights.similarity * mse_loss(latents[0], latents[1])
    for i, (vae, state) in enumerate(zip(vaes, states, strict=True)):
        own, crossed = vae.decode(torch.stack([latents[i], latents[1 - i]])).unbind()
        loss = loss + mse_loss(own, state) + weights.kl * kl_divergence(*posteriors[i])
        loss = loss + weights.cross * mse_loss(crossed, state)
    return loss


def soft_dtw_divergence(gamma: float) -> Callable[[Tensor, Tensor], Tensor]:
    """Equation A.6, for batches of sequences (batch, length, size), averaged over the batch."""
    # These take seconds to import, and only DTW alignment needs them here.
    import numba
    from tslearn.metrics import soft_dtw_loss_pytorch as soft_dtw

    # As Numba starts its threads it gives torch as many, and torch's sums would then round by the
    # machine's number of cores.
    threads = torch.get_num_threads()
    numba.set_num_threads(1)
    torch.set_num_threads(threads)
    # A closure's cache would never be hit.
    for function in vars(soft_dtw).values():
        if hasattr(function, "enable_caching") and not function.py_func.__closure__:
            cached(function)
    divergence = soft_dtw.SoftDTWLossPyTorch(gamma=gamma, normalize=True)
    # Its float32 gradients drift at a small gamma.
    return lambda x, y: divergence(x.double(), y.double()).mean().float()


def trajectory_loss(
    vaes: Sequence[Vae],
    trajectories: Sequence[Tensor],
    weights: LossWeights,
    noise: torch.Generator,
    divergence: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """Equation A.8, on two robots' normalised trajectories to the same goals."""
    loss, paths = torch.zeros(()), []
    for vae, states in zip(vaes, trajectories, strict=True):
        posterior = vae.encode(states)
        latent = sample(*posterior, noise)
        loss = loss + mse_loss(vae.decode(latent), states) + weights.kl * kl_divergence(*posterior)
        paths.append(vae.path(latent))
    return loss + weights.soft_dtw * divergence(*paths)
