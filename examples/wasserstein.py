"""A method of your own: a Wasserstein autoencoder (Tolstikhin et al., 2017) for each robot.

cd examples && orchestrate full-grid --methods latent,wasserstein:Wasserstein --delays 0

A VAE draws every single state's latent towards the prior, which blurs them. Here the encoders are
exact, and only the cloud of all latents is drawn to it, by their maximum mean discrepancy.
"""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import mse_loss

from envs.data import Data
from envs.robots.robot import Robot
from envs.workspace import CONTROL_PERIOD
from pipelines.alignment.recorded import Recorded
from pipelines.methods import Method
from rllib_models.bases.interface import Bases
from rllib_models.networks import NearlyLinear


class Autoencoder(Bases):
    """A latent position for each posture. A command is that position's rate of change."""

    def __init__(self, home: tuple[float, ...], size: int, hidden: tuple[int, ...]) -> None:
        super().__init__()
        self.size = size
        self.encoder = NearlyLinear(len(home), hidden, size)
        self.decoder = NearlyLinear(size, hidden, len(home))
        self.register_buffer("mean", torch.tensor(home))
        self.register_buffer("spread", torch.ones(()))

    def encode(self, position: Tensor) -> Tensor:
        return self.encoder((position - self.mean) / self.spread)

    def decode(self, latent: Tensor) -> Tensor:
        return self.mean + self.spread * self.decoder(latent)

    def input_base(self, position: Tensor, velocity: Tensor, noise: object = None) -> Tensor:
        now, soon = self.encode(position), self.encode(position + 0.025 * velocity)
        return torch.cat([now, (soon - now) / 0.025], dim=1)

    def output_base(self, command: Tensor, position: Tensor) -> Tensor:
        latent = self.encode(position)
        now, then = self.decode(latent), self.decode(latent + CONTROL_PERIOD * command)
        # The last term draws the arm back to the recorded postures, which keeps its tool down.
        return (then - now) / CONTROL_PERIOD + (now - position)

    def command_range(self) -> tuple[Tensor, Tensor]:
        return torch.zeros(self.size), torch.full((self.size,), 1.8)


def discrepancy(first: Tensor, second: Tensor) -> Tensor:
    """The squared maximum mean discrepancy of two samples, with the inverse multiquadric kernel."""
    both, count = torch.cat([first, second]), len(first)
    kernel = 1 / (1 + (both[:, None] - both).square().sum(dim=2) / (2 * first.shape[1]))
    signs = torch.cat([torch.ones(count), -torch.ones(count)])
    return signs @ kernel @ signs / count**2


class Wasserstein(Method):
    class Settings(Data):
        hidden: tuple[int, ...] = (64, 64)
        steps: int = Field(3000, ge=1)
        prior_weight: float = Field(0.03, ge=0)

    presets = {"smoke": {"steps": 80}}

    def bases(self, robot: Robot) -> Autoencoder:
        return Autoencoder(robot.home, robot.setup.coordinates, self.settings.hidden)

    def fit(self, first: Autoencoder, second: Autoencoder, data: Recorded) -> None:
        pair = first, second
        positions = [states.chunk(2, dim=1)[0] for states in data.states()]
        for bases, recorded in list(zip(pair, positions, strict=True))[not data.founding :]:
            bases.mean, bases.spread = recorded.mean(dim=0), recorded.var(dim=0).mean().sqrt()
        optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], fused=True)
        rate = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, self.settings.steps + 10)
        for _ in range(self.settings.steps):
            rows = torch.randint(len(positions[0]), (192,))
            batch = [(bases, q[rows]) for bases, q in zip(pair, positions, strict=True)]
            latents = [b.encode(q + 0.03 * b.spread * torch.randn_like(q)) for b, q in batch]
            loss = mse_loss(*latents)
            for (bases, q), own in zip(batch, latents, strict=True):
                loss += sum(mse_loss(bases.decode(z), q) for z in latents) / bases.spread**2
                prior = torch.randn(64, bases.size)
                loss += self.settings.prior_weight * discrepancy(own[:64], prior)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            rate.step()
