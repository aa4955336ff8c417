"""The latent method's bases: one variational autoencoder for each robot (4.2.2).

A *state* is a row of joint positions and then joint velocities. `encode` and `decode` work on
states that `normalise` has brought to unit size.
"""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from envs.workspace import CONTROL_PERIOD
from rllib_models.bases.interface import Bases, Joints
from rllib_models.networks import NearlyLinear, perceptron
from rllib_models.settings import VaeSettings

_PIECE = 4096


def sample(mean: Tensor, log_std: Tensor, noise: torch.Generator | None) -> Tensor:
    if noise is None:
        return mean
    return mean + log_std.exp() * torch.randn(mean.shape, generator=noise)


class Vae(Bases):
    state_mean: Tensor
    state_scale: Tensor
    #: The moments of the shared space. Every robot in one space holds the same values.
    latent_mean: Tensor
    latent_std: Tensor

    def __init__(self, dof: int, settings: VaeSettings) -> None:
        super().__init__()
        self.dof = dof
        self.settings = settings
        self.register_buffer("state_mean", torch.zeros(2 * dof))
        self.register_buffer("state_scale", torch.ones(2 * dof))
        self.register_buffer("latent_mean", torch.zeros(settings.latent_size))
        self.register_buffer("latent_std", torch.ones(settings.latent_size))

    def fit_scale(self, states: Tensor) -> None:
        """One scale for all positions and one for all velocities, so a still joint stays quiet."""
        self.state_mean[: self.dof] = states[:, : self.dof].mean(dim=0)
        halves = (states - self.state_mean).reshape(-1, 2, self.dof)
        self.state_scale[:] = halves.square_().mean(dim=(0, 2)).sqrt().repeat_interleave(self.dof)

    def normalise(self, states: Tensor) -> Tensor:
        return (states - self.state_mean).div_(self.state_scale)

    @abstractmethod
    def encode(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log standard deviation of the latent."""

    @abstractmethod
    def decode(self, latent: Tensor) -> Tensor: ...

    def encode_all(self, states: Tensor) -> Tensor:
        """The mean latents of a whole recording, without holding all its hidden layers at once."""
        return torch.cat([self.encode(piece)[0] for piece in states.split(_PIECE)])

    def decode_all(self, latents: Tensor) -> Tensor:
        return torch.cat([self.decode(piece) for piece in latents.split(_PIECE)])

    def path(self, latent: Tensor) -> Tensor:
        """The part of a latent to compare between robots that move at different speeds."""
        return latent

    def input_base(
        self, position: Tensor, velocity: Tensor, noise: torch.Generator | None = None
    ) -> Tensor:
        latent = sample(*self.encode(self.normalise(torch.cat([position, velocity], dim=1))), noise)
        return self._shared(latent)

    def _shared(self, latent: Tensor) -> Tensor:
        return (latent - self.latent_mean) / self.latent_std


class PlainVae(Vae):
    """The thesis's bases. A command is a whole latent, and its decoded position is ignored."""

    def __init__(self, dof: int, settings: VaeSettings) -> None:
        super().__init__(dof, settings)
        size, hidden = settings.latent_size, settings.hidden
        self.encoder = perceptron(2 * dof, hidden, 2 * size, nn.LeakyReLU)
        self.decoder = perceptron(size, hidden[::-1], 2 * dof, nn.LeakyReLU)

    def encode(self, state: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.encoder(state).chunk(2, dim=-1)
        return mean, log_std

    def decode(self, latent: Tensor) -> Tensor:
        return self.decoder(latent)

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        return (self.decode(command) * self.state_scale)[:, self.dof :]

    def command_range(self) -> tuple[Tensor, Tensor]:
        return self.latent_mean, self.latent_std


class TangentVae(Vae):
    """A latent is a position z = f(q) and its own rate of change, and the decoder g mirrors that.

    A command is a latent velocity v, and the output base answers with

        (g(f(q) + v dt) - g(f(q))) / dt + k (g(f(q)) - q).

    So a zero command stops every robot, however well or badly the networks fit, and a small
    command is never lost in their error. The second term draws the arm back to the postures that
    it was recorded in, which keeps its tool pointing down.
    """

    #: The step of the finite differences, in seconds.
    _DIFFERENCE = 0.025
    #: The latent velocity's unit, in latent positions per second; it gives both a like spread.
    _RATE = 1.5
    #: k, in 1/s. It must stay stable under the longest delay.
    _POSTURE_GAIN = 1.0

    def __init__(self, dof: int, settings: VaeSettings) -> None:
        super().__init__(dof, settings)
        self._half = settings.latent_size // 2
        self.encoder = NearlyLinear(dof, settings.hidden, self._half)
        self.decoder = NearlyLinear(self._half, settings.hidden[::-1], dof)
        self.log_std = nn.Parameter(torch.full((settings.latent_size,), -5.0))

    def _decoded(self, z: Tensor, velocity: Tensor, seconds: float) -> list[Tensor]:
        """The posture at `z`, and its mean rate of change over `seconds` of a latent `velocity`."""
        now, later = self.decoder(torch.stack([z, z + seconds * (velocity * self._RATE)])).unbind()
        return [now, (later - now) / seconds]

    @property
    def _pace(self) -> Tensor:
        """Normalised positions per second, for each unit of normalised velocity."""
        return self.state_scale[-1] / self.state_scale[0]

    def _later(self, position: Tensor, velocity: Tensor) -> Tensor:
        """A normalised state's position after one step of the finite differences."""
        return position + self._DIFFERENCE * (velocity * self._pace)

    def _latent(self, z: Tensor, z_later: Tensor) -> Tensor:
        return torch.cat([z, (z_later - z) / self._DIFFERENCE / self._RATE], dim=-1)

    def encode(self, state: Tensor) -> tuple[Tensor, Tensor]:
        position, velocity = state[..., : self.dof], state[..., self.dof :]
        postures = torch.stack([position, self._later(position, velocity)])
        return self._latent(*self.encoder(postures).unbind()), self.log_std

    def _postures(self, position: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor]:
        """The two postures that `encode` would pass through the encoder for these joints."""
        position = self._normalise_position(position)
        return position, self._later(position, velocity / self.state_scale[-1])

    def history_states(
        self, seen: Joints, now: Joints, between: Tensor, noise: torch.Generator | None
    ) -> list[Tensor]:
        """An arm at rest has no rate to work out, so five postures do for the eight. That of `now`
        is encoded by itself, so that in a trace `output_base` shares the result.
        """
        present, later = self._postures(*now)
        postures = torch.stack([*self._postures(*seen), later, self._normalise_position(between)])
        z_seen, z_seen_later, z_later, z_between = self.encoder(postures).unbind()
        still = torch.zeros_like(z_seen)
        latents = [
            sample(self._latent(z_seen, z_seen_later), self.log_std, noise),
            torch.cat([z_seen, still], dim=1),
            self._latent(self.encoder(present), z_later),
            torch.cat([z_between, still], dim=1),
        ]
        return list(self._shared(torch.stack(latents)).unbind())

    def _normalise_position(self, position: Tensor) -> Tensor:
        return (position - self.state_mean[: self.dof]) / self.state_scale[0]

    def decode(self, latent: Tensor) -> Tensor:
        z, velocity = latent[..., : self._half], latent[..., self._half :]
        position, rate = self._decoded(z, velocity, self._DIFFERENCE)
        return torch.cat([position, rate / self._pace], dim=-1)

    def path(self, latent: Tensor) -> Tensor:
        return latent[..., : self._half]

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        actual = self._normalise_position(position)
        recorded, rate = self._decoded(self.encoder(actual), command, CONTROL_PERIOD)
        return (rate + self._POSTURE_GAIN * (recorded - actual)) * self.state_scale[0]

    def command_range(self) -> tuple[Tensor, Tensor]:
        scale = self.latent_std[self._half :]
        return torch.zeros_like(scale), scale


def make_vae(dof: int, settings: VaeSettings) -> Vae:
    return (
        TangentVae(dof, settings) if settings.architecture == "tangent" else PlainVae(dof, settings)
    )
