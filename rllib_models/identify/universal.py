"""The universal policy, and the β-VAE that may stand between it and the parameters φ."""

from typing import Literal

import torch
from torch import Tensor, nn

from envs.data import Data
from rllib_models.bases.losses import kl_divergence
from rllib_models.networks import RunningMoments, perceptron
from rllib_models.ppo.actor_critic import ActorCritic, Inputs
from rllib_models.settings import EmbeddingSettings, UniversalSettings

#: What the actor sees besides the state.
Context = Literal["nothing", "memory", "parameters", "embedding"]
#: The spread of a number drawn evenly from -1 to 1.
_SPREAD = 3**-0.5


class UniversalShape(Data):
    settings: UniversalSettings
    context: Context
    #: Given where the context is an embedding.
    embedding: EmbeddingSettings | None = None
    embedding_dim: int = 0
    state: int
    memory: int
    parameters: int
    actions: int


class Embedding(nn.Module):
    """Ψ, and a decoder whose output is a distribution too: what Ψ drops comes back as spread."""

    def __init__(self, parameters: int, size: int, settings: EmbeddingSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = perceptron(parameters, settings.hidden, size)
        self.decoder = perceptron(size, settings.hidden, parameters)
        self.log_std = nn.Parameter(torch.full((size,), -2.0))

    def forward(self, phi: Tensor) -> Tensor:
        """The embedding's mean."""
        return self.encoder(phi / _SPREAD)

    def sample(self, phi: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding, and the β-VAE's loss."""
        mean, settings = self(phi), self.settings
        z = mean + self.log_std.exp() * noise
        # The decoder always learns at full strength; the weight is how far it bends the encoder.
        shown = torch.lerp(z.detach(), z, settings.reconstruction)
        loss = nn.functional.mse_loss(self.decoder(shown), phi)
        return z, loss + settings.kl * kl_divergence(mean, self.log_std)

    @torch.no_grad()
    def draw(self, count: int, noise: torch.Generator) -> Tensor:
        """Parameters decoded from draws of the prior."""
        z = torch.randn(count, len(self.log_std), generator=noise)
        phi = self.decoder(z)
        if self.settings.decoder_spread:
            examples = 2 * torch.rand(phi.shape, generator=noise) - 1
            phi = phi + examples - self.decoder(self(examples))
        return phi.clamp(-1, 1)


class UniversalPolicy(ActorCritic):
    """Its critic sees φ in place of what the actor is told, so all methods get the same help."""

    def __init__(self, shape: UniversalShape) -> None:
        told = shape.parameters if shape.context == "parameters" else shape.embedding_dim
        seen = shape.state + shape.memory * (shape.context == "memory")
        super().__init__(
            seen + told,
            shape.parameters - told,
            shape.actions,
            shape.settings.hidden,
            shape.settings.initial_log_std,
        )
        self.shape = shape
        self.moments = RunningMoments(seen)
        self._sizes = [seen, shape.parameters, shape.embedding_dim]
        self.embedding = shape.embedding and Embedding(
            shape.parameters, shape.embedding_dim, shape.embedding
        )

    def sensed(self, state: Tensor, memory: Tensor) -> Tensor:
        return torch.cat([state, memory], dim=-1) if self.shape.context == "memory" else state

    def told(self, phi: Tensor) -> Tensor:
        """What the actor is told of φ, which is also what an identifier has to estimate."""
        if self.embedding:
            return self.embedding(phi)
        return phi if self.shape.context == "parameters" else phi[..., :0]

    def forward(self, state: Tensor, memory: Tensor, told: Tensor) -> Tensor:
        """The mean action."""
        return self.actor(torch.cat([self.moments(self.sensed(state, memory)), told], dim=-1))

    def inputs(self, obs: Tensor) -> Inputs:
        """A row holds the normalised `sensed`, φ, and the noise in the embedding's draw."""
        sensed, phi, noise = obs.split(self._sizes, dim=-1)
        if not self.embedding:
            return super().inputs(obs)
        z, loss = self.embedding.sample(phi, noise)
        return Inputs(torch.cat([sensed, z], dim=-1), torch.cat([sensed, phi], dim=-1), loss)
