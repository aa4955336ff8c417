"""Two robots' VAEs while they are trained to share one latent space."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from pipelines.alignment.pairing import Pairs, PoorFitError
from pipelines.alignment.settings import BasesSettings
from rllib_models.adam import Adam
from rllib_models.bases.losses import paired_loss
from rllib_models.bases.vae import Vae
from rllib_models.tracing import traced

if TYPE_CHECKING:
    from pipelines.alignment.recorded import Recorded

SIDES = ("first", "second")


class VaePair:
    """`vaes` are the first robot's and the second's. Unless the two are founding the space, the
    first is frozen. `noise` is for all sampling.
    """

    def __init__(self, vaes: Sequence[Vae], data: "Recorded", settings: BasesSettings) -> None:
        self.vaes, self.settings, self.noise = list(vaes), settings, data.noise
        self._data = data
        self._traced: Callable[..., Tensor] | None = None
        for vae, recording in zip(vaes, data.recordings, strict=True):
            if any(parameter.requires_grad for parameter in vae.parameters()):
                vae.fit_scale(torch.from_numpy(np.vstack(recording.states)))

    def states(self, pairs: Pairs, held_out: bool) -> list[Tensor]:
        """Each robot's paired states, normalised."""
        parts = zip(self.vaes, pairs.part(held_out), strict=True)
        return [vae.normalise(torch.from_numpy(states)) for vae, states in parts]

    def loss(self, states: list[Tensor]) -> Tensor:
        return self._data.aligner.loss(self, states)

    def paired_loss(self, states: list[Tensor]) -> Tensor:
        """Equation 4.6. The first call traces it."""
        if self._traced is None:
            before, loss = self.noise.get_state(), partial(self.loss_between, self.vaes)
            self._traced = traced(loss, self.vaes, states, gradients=True)
            self.noise.set_state(before)
        return self._traced(*states)

    def loss_between(self, vaes: Sequence[Vae], *states: Tensor) -> Tensor:
        """Equation 4.6 for any two VAEs, under this pair's settings."""
        weights, input_noise = self.settings.weights, self.settings.input_noise
        return paired_loss(vaes, states, weights, self.noise, input_noise)

    def minimise(self, loss: Callable[[], Tensor], steps: int) -> None:
        """Take `steps` of Adam on the VAEs that are not frozen."""
        optimizer = Adam(p for vae in self.vaes for p in vae.parameters())
        for step in range(steps):
            share = optimizer.one_cycle(step, steps + 10, 0.15) if self.settings.one_cycle else 1
            optimizer.descend(loss(), share * self.settings.learning_rate)

    def train_on(self, pairs: Pairs, steps: int) -> None:
        """Minimise the aligner's loss on batches of the pairs that are not held out."""
        states = self.states(pairs, held_out=False)

        def loss() -> Tensor:
            rows = torch.randint(len(states[0]), (self.settings.batch_size,), generator=self.noise)
            return self.loss([part[rows] for part in states])

        self.minimise(loss, steps)

    @torch.no_grad()
    def finish(self) -> dict[str, Any]:
        """Give both VAEs the space's moments, and return their held-out errors if those will do.

        Each error is a root mean square, relative to the states' own spread.
        """
        pairs, founding, (first, second) = self._data.pairs, self._data.founding, self.vaes
        states = self.states(pairs, held_out=True)
        latents = [vae.encode_all(state) for vae, state in zip(self.vaes, states, strict=True)]

        def error(robot: int, encoder: int) -> float:
            errors = self.vaes[robot].decode_all(latents[encoder]) - states[robot]
            return float(errors.square().mean().sqrt())

        crossed = [error(0, 1), error(1, 0)]
        # A newcomer may have fewer joints than it takes to tell the reference's state.
        worst = float(np.max(crossed if founding else crossed[1:]))
        if not worst <= self.settings.largest_error:
            raise PoorFitError(
                f"the held-out cross-decoding error was {worst:.3f}, and bases.largest_error is"
                f" {self.settings.largest_error:g}"
            )
        if founding:
            trained_on = first.encode_all(self.states(pairs, held_out=False)[0])
            first.latent_mean.copy_(trained_on.mean(dim=0))
            first.latent_std.copy_(trained_on.std(dim=0))
        second.latent_mean.copy_(first.latent_mean)
        second.latent_std.copy_(first.latent_std)
        return {
            "cross_decoding_error": dict(zip(SIDES, crossed, strict=True)),
            "reconstruction_error": dict(zip(SIDES, (error(0, 0), error(1, 1)), strict=True)),
        }
