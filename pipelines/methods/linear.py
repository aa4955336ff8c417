"""The linear baseline: principal components found the space, and least squares fit each robot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from envs.data import Data
from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.alignment.recorded import Recorded
    from rllib_models.bases.linear import LinearBases


class Linear(Method):
    """Its bases are the tangent VAE's with linear maps for the networks, so the two differ only in
    whether they can bend.
    """

    class Settings(Data):
        components: int = Field(
            3, ge=1, le=32, description="numbers in the shared position; each free angle adds one"
        )
        ridge: float = Field(
            0.03, ge=0, description="the encoders' regularisation, as `bases.input_noise` is"
        )

    cost = 1.0

    def bases(self, robot: Robot) -> LinearBases:
        from rllib_models.bases.linear import LinearBases

        return LinearBases(robot.arm.dof, self.settings.components + robot.setup.coordinates - 3)

    def fit(self, first: LinearBases, second: LinearBases, data: Recorded) -> dict[str, Any]:
        import torch

        from pipelines.alignment.settings import BasesSettings
        from pipelines.alignment.vae_pair import VaePair

        pair = VaePair([first, second], data, BasesSettings(largest_error=1e9))
        positions = [s[:, : s.shape[1] // 2] for s in pair.states(data.pairs, held_out=False)]
        if data.founding:
            both = torch.cat(positions, dim=1).double()
            directions = torch.linalg.eigh(both.T.cov()).eigenvectors.flip(1)
            shared = (both @ directions[:, : first.settings.latent_size // 2]).float()
            first.fit_maps(positions[0], shared, self.settings.ridge)
        second.fit_maps(positions[1], first.encoder(positions[0]).detach(), self.settings.ridge)
        return pair.finish()
