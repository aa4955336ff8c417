"""The data that a method fits two robots' bases on."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from envs.robots.robot import Robot
from pipelines.aligners import Aligner
from pipelines.alignment.pairing import Pairs
from pipelines.alignment.recording import Recording
from pipelines.alignment.settings import BasesSettings
from pipelines.alignment.vae_pair import VaePair
from pipelines.methods.latent import Latent


@dataclass
class Recorded:
    """Two robots' recordings, and the aligner that says which of their states correspond."""

    #: The first founder's, then the other robot's.
    recordings: tuple[Recording, Recording]
    aligner: Aligner
    #: Whether both robots' bases are new. If not, the first's are frozen.
    founding: bool
    #: The robots, and the settings of the VAEs that an aligner may train to find its pairs.
    robots: tuple[Robot, Robot]
    vae_settings: BasesSettings
    #: For all sampling. Torch's own generator is seeded too.
    noise: torch.Generator = field(default_factory=torch.Generator)
    _pairs: Pairs | None = None

    def states(self, held_out: bool = False) -> list[Tensor]:
        """Each robot's states (N, 2 * joints), paired by row: positions, then velocities."""
        return [torch.from_numpy(states) for states in self.pairs.part(held_out)]

    @property
    def pairs(self) -> Pairs:
        if self._pairs is None:
            vaes = None
            if self.aligner.trains_vaes:
                spare = list(map(Latent(self.vae_settings).bases, self.robots))
                vaes = VaePair(spare, self, self.vae_settings)
            self._pairs = self.aligner.pair(*self.recordings, vaes)
        return self._pairs

    def pair_with(self, vaes: VaePair) -> Pairs:
        """The pairs. An aligner that trains VAEs to find them trains these."""
        if self.aligner.trains_vaes:
            self._pairs = self.aligner.pair(*self.recordings, vaes)
        return self.pairs
