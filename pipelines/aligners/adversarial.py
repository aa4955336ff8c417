"""Adversarial alignment of unpaired logs, after Wang et al. (arXiv 2406.01968)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.aligners import Aligner
from pipelines.alignment.unpaired.settings import AdversarialSettings

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.alignment.pairing import Pairs
    from pipelines.alignment.recorded import Recorded
    from pipelines.alignment.recording import Recording
    from pipelines.alignment.settings import RecordSettings
    from pipelines.alignment.vae_pair import VaePair


class Adversarial(Aligner):
    """It gets the same simulated logs as `unpaired`, and never reads tool poses or anchors."""

    Settings = AdversarialSettings
    shared = "nothing"
    trains_vaes = True
    presets = {"smoke": {"steps": 10, "starts": 2, "trial_steps": 5}}
    cost = 120.0

    def record(self, robot: Robot, settings: RecordSettings, seed: int, tools: bool) -> Recording:
        from pipelines.alignment.unpaired.own_logs import record_own_log

        return record_own_log(robot, settings.trajectories, self.settings, seed)

    def pair(self, first: Recording, second: Recording, vaes: VaePair | None) -> Pairs:
        from pipelines.alignment.unpaired.adversarial import train_adversarially

        assert vaes
        return train_adversarially(vaes, first, second, self.settings)

    def train(self, vaes: VaePair, data: Recorded) -> None:
        data.pair_with(vaes)
