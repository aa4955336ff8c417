"""Ways to align two robots. Each module here is a built-in one, as `--align` names it.

The driver imports them to plan, so they import torch only inside their functions.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal, get_args

from envs.workspace import THESIS, Setup
from pipelines.pluggable import Pluggable, classes_in

if TYPE_CHECKING:
    from torch import Tensor

    from envs.robots.robot import Robot
    from pipelines.alignment.pairing import Pairs
    from pipelines.alignment.recorded import Recorded
    from pipelines.alignment.recording import Recording
    from pipelines.alignment.settings import RecordSettings
    from pipelines.alignment.vae_pair import VaePair

ALIGNERS = classes_in(__name__, __path__)

Shared = Literal["goals-and-times", "goals", "nothing"]


class Aligner(Pluggable):
    """Says which states of two robots correspond, and what the VAEs minimise on them.

    As it stands it pairs by time and minimises equation 4.6. Override either.
    """

    #: What the robots' recordings share: `goals-and-times`, `goals` alone, or `nothing`.
    shared: ClassVar[Shared] = "goals-and-times"
    #: What it needs in words, for the `methods` table, where the usual ones will not do.
    data_needed: ClassVar[str | None] = None
    #: Whether `pair` trains VAEs, and so depends on the `bases` settings.
    trains_vaes: ClassVar[bool] = False
    #: A guess at the seconds that it adds to a fit, for the time remaining.
    cost: float = 0.0
    _choices = {"shared": get_args(Shared)}
    #: The set-up of the robots that it is aligning.
    setup: Setup = THESIS

    def pair(self, first: Recording, second: Recording, vaes: VaePair | None) -> Pairs:
        """The states that correspond. `vaes` are given only with `trains_vaes`."""
        from pipelines.alignment.pairing import pair_by_time

        return pair_by_time(first, second)

    def loss(self, vaes: VaePair, states: list[Tensor]) -> Tensor:
        """What to minimise, for a batch of each robot's normalised states, paired by row."""
        return vaes.paired_loss(states)

    def train(self, vaes: VaePair, data: Recorded) -> None:
        """Train the `latent` method's bases: find the pairs, then minimise `loss` on them."""
        vaes.train_on(data.pair_with(vaes), vaes.settings.steps)

    def record(self, robot: Robot, settings: RecordSettings, seed: int, tools: bool) -> Recording:
        """Where recordings share `nothing`: a simulated log, with the tool's poses if `tools`."""
        raise NotImplementedError(f"{type(self).__name__} shares nothing, so it must define record")
