"""Bases whose maps between joint positions and the shared position are affine."""

import torch
from torch import Tensor, nn

from rllib_models.bases.vae import TangentVae
from rllib_models.settings import VaeSettings


class LinearBases(TangentVae):
    def __init__(self, dof: int, components: int) -> None:
        super().__init__(dof, VaeSettings(latent_size=2 * components))
        self.encoder = nn.Linear(dof, components)  # type: ignore[assignment]
        self.decoder = nn.Linear(components, dof)  # type: ignore[assignment]

    @torch.no_grad()
    def fit_maps(self, positions: Tensor, shared: Tensor, ridge: float) -> None:
        """Fit both maps to normalised `positions` (N, dof) and their `shared` ones (N, size)."""
        _least_squares(self.encoder, positions, shared, ridge)
        _least_squares(self.decoder, self.encoder(positions), positions, 1e-4)


def _least_squares(layer: nn.Module, inputs: Tensor, outputs: Tensor, noise: float) -> None:
    """Set a linear layer to the best map, were the inputs to carry noise of that spread."""
    x, y = inputs.double(), outputs.double()
    centred = x - x.mean(dim=0)
    gram = centred.T @ centred + len(x) * noise**2 * torch.eye(x.shape[1])
    weight = torch.linalg.solve(gram, centred.T @ y).T
    layer.load_state_dict({"weight": weight, "bias": y.mean(dim=0) - weight @ x.mean(dim=0)})
