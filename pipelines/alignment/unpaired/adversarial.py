"""Fits a second robot's VAE to a frozen first one by fooling critics (Wang et al.).

The objective is three WGAN-GP critics (on the latent, the first robot's and the second's states),
an L1 cycle error, and the errors of the first robot's latent forward and inverse dynamics.
"""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss, pad

from pipelines.alignment.pairing import Pairs
from pipelines.alignment.recording import Recording
from pipelines.alignment.unpaired.pair import origin_of
from pipelines.alignment.unpaired.settings import AdversarialSettings
from pipelines.alignment.vae_pair import VaePair
from rllib_models.adam import Adam
from rllib_models.bases.vae import TangentVae, Vae, make_vae

_GRADIENT_PENALTY = 10.0
_CRITIC_LAYERS = (64, 64)


class Critics(nn.Module):
    """Three perceptrons, run as one batched product: (3, N, size) to scores (3, N)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        shapes = list(pairwise([size, *_CRITIC_LAYERS, 1]))
        self.weights = nn.ParameterList(torch.randn(3, i, o) / i**0.5 for i, o in shapes)
        self.biases = nn.ParameterList(0.1 * torch.randn(3, 1, o) for _, o in shapes)

    def forward(self, x: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if layer else x, weight)
        return x[..., 0]

    def distance(self, real: Tensor, fake: Tensor) -> Tensor:
        """The sum of the three estimates of the Wasserstein distance."""
        scores = self(torch.cat([real, fake], dim=1)).chunk(2, dim=1)
        return (scores[0].mean(dim=1) - scores[1].mean(dim=1)).sum()

    def loss(self, real: Tensor, fake: Tensor) -> Tensor:
        between = torch.lerp(real, fake, torch.rand(*real.shape[:2], 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self(between).sum(), between, create_graph=True)
        penalty = (slope.norm(dim=-1) - 1).relu().square().mean(dim=1).sum()
        return _GRADIENT_PENALTY * penalty - self.distance(real, fake)


class Game:
    """The frozen first robot, both logs, and the objective that they set a second VAE."""

    def __init__(
        self, vaes: Sequence[Vae], logs: Sequence[Recording], settings: AdversarialSettings
    ) -> None:
        self.first, self.settings = copy.deepcopy(vaes[0]).requires_grad_(False), settings
        (self.source, after), (self.logged, self.next) = map(_transitions, vaes, logs)
        # The critics must not tell the robots by their pace, so they see the second at the first's.
        paces = [float(vae.state_scale[-1] / vae.state_scale[0]) for vae in vaes]
        self.target = self.logged.clone()
        self.target[:, vaes[1].dof :] *= paces[0] / paces[1]
        self.latents = self.first.encode_all(self.source)
        self.centre, self.spread = self.latents.mean(dim=0), self.latents.std(dim=0)
        self.size = max(states.shape[1] for states in (self.latents, self.source, self.target))
        problems = self._dynamics(self.latents, self.first.encode_all(after))
        self.models = [_regress(x, y) for x, y in problems]

    def _dynamics(self, now: Tensor, after: Tensor) -> list[tuple[Tensor, Tensor]]:
        """What the forward and the inverse model are given and predict. Half a latent is the state
        and half the action.
        """
        (state, action), (following, _) = (self._unit(z).tensor_split(2, 1) for z in (now, after))
        one = torch.ones(len(now), 1)
        return [
            (torch.cat([state, action, one], dim=1), following),
            (torch.cat([state, following, one], dim=1), action),
        ]

    def _unit(self, latents: Tensor) -> Tensor:
        return (latents - self.centre) / self.spread

    def _stack(self, *spaces: Tensor) -> Tensor:
        return torch.stack([pad(x, (0, self.size - x.shape[1])) for x in spaces])

    @torch.no_grad()
    def start(self, like: Vae, number: int) -> Vae:
        """A new second VAE. A tangent one starts as a linear map between the robots' principal
        axes: the longest to the longest, and the next two turned and mirrored as `number` says.
        """
        vae = make_vae(like.dof, like.settings)
        vae.load_state_dict(vae.state_dict() | dict(like.named_buffers()))
        size = self.latents.shape[1] // 2
        if not isinstance(vae, TangentVae) or not 2 < size <= min(vae.dof, self.first.dof):
            return vae
        positions = self.source[:, : self.first.dof]
        scores = positions @ torch.linalg.pinv(_principal_axes(positions)[:, :size]).T
        theirs = _regress(scores, self.latents[:, :size]).T
        angle = 2 * math.pi * (number // 4) / math.ceil(self.settings.starts / 4)
        cos, sin = math.cos(angle), math.sin(angle)
        signs = torch.tensor([(-1.0) ** number, (-1.0) ** (number // 2), 1.0])
        turn = torch.block_diag(
            torch.tensor([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) * signs,
            torch.randn(size - 3).sign().diag(),
        )
        mine = _principal_axes(self.target[:, : vae.dof])[:, :size]
        to_latent = theirs @ turn @ torch.linalg.pinv(mine)
        vae.encoder.linear.weight.copy_(to_latent)
        vae.decoder.linear.weight.copy_(torch.linalg.pinv(to_latent))
        return vae

    def draw(self, second: Vae, count: int) -> tuple[Tensor, Tensor]:
        """Real and translated samples of the three spaces, each (3, count, size)."""
        rows = torch.randint(len(self.source), (count,))
        target = self.target[torch.randint(len(self.target), (count,))]
        latent = second.encode(target)[0]
        real = self._stack(self._unit(self.latents[rows]), self.source[rows], target)
        translated = self.first.decode(latent), second.decode(self.latents[rows])
        return real, self._stack(self._unit(latent), *translated)

    def loss(self, second: Vae, critics: Critics) -> Tensor:
        first, settings = self.first, self.settings
        real, fake = self.draw(second, settings.batch_size)
        widths = 2 * first.dof, 2 * second.dof
        there_and_back = (
            first.decode(second.encode(fake[2, :, : widths[1]])[0]),
            second.decode(first.encode(fake[1, :, : widths[0]])[0]),
        )
        cycle = sum(
            l1_loss(states, real[space, :, :width])
            for states, space, width in zip(there_and_back, (1, 2), widths, strict=True)
        )
        rows = torch.randint(len(self.logged), (settings.batch_size,))
        latents = second.encode(torch.stack([self.logged[rows], self.next[rows]]))[0]
        problems = zip(self._dynamics(*latents), self.models, strict=True)
        dynamics = sum(mse_loss(x @ model, y) for (x, y), model in problems)
        return critics.distance(real, fake) + settings.cycle * cycle + settings.dynamics * dynamics

    def play(self, second: Vae, critics: Critics, steps: int, decay: bool) -> float:
        """Train both sides, and return the objective at the end."""
        settings = self.settings
        optimizers = [Adam(side.parameters(), (0.5, 0.9)) for side in (critics, second)]
        losses = []
        for step in range(steps):
            rate = settings.learning_rate * (1 - decay * step / steps)
            with torch.no_grad():
                drawn = self.draw(second, settings.critic_steps * settings.batch_size)
            for real, fake in zip(*(x.split(settings.batch_size, 1) for x in drawn), strict=True):
                optimizers[0].descend(critics.loss(real, fake), rate)
            optimizers[1].descend(loss := self.loss(second, critics), rate)
            losses.append(loss.item())
        return float(np.mean(losses[-(steps // 4 + 1) :]))


def train_adversarially(
    vaes: VaePair, first: Recording, second: Recording, settings: AdversarialSettings
) -> Pairs:
    """Train the second VAE, after the first if that is new. The result is the pairs they imply."""
    reference, newcomer = vaes.vaes
    states = torch.from_numpy(np.vstack(first.states))
    if any(parameter.requires_grad for parameter in reference.parameters()):
        _train_alone(vaes, reference.normalise(states))
    game = Game(vaes.vaes, (first, second), settings)
    # A start seldom leaves the mirror image that it falls into, so several are tried.
    trials = []
    for number in range(settings.starts):
        vae, critics = game.start(newcomer, number), Critics(game.size)
        trials.append((game.play(vae, critics, settings.trial_steps, decay=True), vae, critics))
    _, vae, critics = min(trials, key=lambda trial: trial[0])
    objective = game.play(vae, critics, settings.steps, decay=True)
    newcomer.load_state_dict(vae.state_dict())
    with torch.no_grad():
        decoded = newcomer.decode_all(reference.encode_all(reference.normalise(states)))
        implied = decoded * newcomer.state_scale + newcomer.state_mean
    figures = {"adversarial_objective": objective}
    return Pairs((states.numpy(), implied.numpy()), origin_of(first), figures)


def _train_alone(vaes: VaePair, states: Tensor) -> None:
    """The first robot founds the space by itself, as if it were paired with its own twin."""
    twins, settings = vaes.vaes[:1] * 2, vaes.settings

    def loss() -> Tensor:
        batch = states[torch.randint(len(states), (settings.batch_size,))]
        return vaes.loss_between(twins, batch, batch)

    vaes.minimise(loss, settings.steps)


def _regress(x: Tensor, y: Tensor) -> Tensor:
    # The default driver's result changes from call to call.
    return torch.linalg.lstsq(x.double(), y.double(), driver="gelsd")[0].float()


def _principal_axes(rows: Tensor) -> Tensor:
    """As columns, the longest first, each as long as the rows' spread along it."""
    variances, axes = torch.linalg.eigh(rows.T.cov())
    return (axes * variances.clamp(min=1e-12).sqrt()).flip(1)


def _transitions(vae: Vae, log: Recording) -> list[Tensor]:
    """Each normalised state that has a next one, and that next one."""
    now, after = ([states[part] for states in log.states] for part in (np.s_[:-1], np.s_[1:]))
    return [vae.normalise(torch.from_numpy(np.vstack(part))) for part in (now, after)]
