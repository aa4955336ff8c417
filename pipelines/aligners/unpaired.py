"""Alignment from logs that share no goals, count or pace: only the kind of job, or tool poses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.aligners import Aligner
from pipelines.alignment.unpaired.settings import MatchSettings

if TYPE_CHECKING:
    from envs.robots.robot import Robot
    from pipelines.alignment.pairing import Pairs
    from pipelines.alignment.recording import Recording
    from pipelines.alignment.settings import RecordSettings
    from pipelines.alignment.vae_pair import VaePair


class Unpaired(Aligner):
    Settings = MatchSettings
    shared = "nothing"
    presets = {"smoke": {"least_margin": None, "largest_mismatch": None}}
    cost = 1.5

    def record(self, robot: Robot, settings: RecordSettings, seed: int, tools: bool) -> Recording:
        from pipelines.alignment.unpaired.own_logs import record_own_log

        return record_own_log(robot, settings.trajectories, self.settings, seed, tools)

    def pair(self, first: Recording, second: Recording, vaes: VaePair | None) -> Pairs:
        from pipelines.alignment.unpaired.pair import pair_unpaired

        return pair_unpaired(first, second, self.settings, self.setup.coordinates)
