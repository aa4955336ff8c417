"""The thesis's method: a VAE for each robot, all in one latent space (4.2)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pipelines.alignment.settings import BasesSettings
from pipelines.methods import Method

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.alignment.recorded import Recorded
    from rllib_models.bases.vae import Vae


class Latent(Method):
    Settings = BasesSettings
    section = "bases"

    def __init__(self, settings: BasesSettings | None = None) -> None:
        super().__init__(settings)
        self.attempts, self.cost = self.settings.attempts, self.settings.steps * 4e-3

    def bases(self, robot: Robot) -> Vae:
        from rllib_models.bases.vae import make_vae

        vae, angles = self.settings.vae, robot.setup.coordinates - 3
        vae = vae.model_copy(update={"latent_size": vae.latent_size + 2 * angles})
        return make_vae(robot.arm.dof, vae)

    def fit(self, first: Vae, second: Vae, data: Recorded) -> dict[str, Any]:
        """Equation 4.6 for the founders, and 4.7 for a robot that joins them."""
        from pipelines.alignment.vae_pair import VaePair

        vaes = VaePair([first, second], data, self.settings)
        data.aligner.train(vaes, data)
        return vaes.finish()
