"""Alignment by dynamic time warping, of reaches that each robot plays at its own pace (A.2)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.aligners import Aligner

if TYPE_CHECKING:
    from pipelines.alignment.pairing import Pairs
    from pipelines.alignment.recorded import Recorded
    from pipelines.alignment.recording import Recording
    from pipelines.alignment.vae_pair import VaePair


class Dtw(Aligner):
    shared = "goals"
    trains_vaes = True
    cost = 10.0

    def pair(self, first: Recording, second: Recording, vaes: VaePair | None) -> Pairs:
        from pipelines.alignment.warping import pair_along_dtw, train_on_trajectories

        assert vaes
        train_on_trajectories(vaes, first, second)
        if vaes.settings.dtw.pair_states:
            # Better bases give a better path, so the states are paired twice.
            vaes.train_on(pair_along_dtw(first, second, vaes.vaes), vaes.settings.dtw.steps)
        return pair_along_dtw(first, second, vaes.vaes)

    def train(self, vaes: VaePair, data: Recorded) -> None:
        if vaes.settings.dtw.pair_states:
            super().train(vaes, data)
        else:
            data.pair_with(vaes)
