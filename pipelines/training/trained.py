"""What training produces, whether finished or not."""

from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, Self, TypeVar

from torch import Tensor

from rllib_models.ppo.actor_critic import ActorCritic

Module = TypeVar("Module", bound=ActorCritic)


@dataclass
class Trained(Generic[Module]):
    """A module, and how it got there. It is always the last one: nothing is selected."""

    module: Module
    #: A row for each update: `steps` and `mean_return`; for a task module also `success_rate` and
    #: `validation_success` (NaN between checks). Validation steps teach nothing, and don't count.
    curve: list[dict[str, float]] = field(default_factory=list)
    #: The module's weights at each check, less the critic's, by the steps used.
    snapshots: dict[int, dict[str, Tensor]] = field(default_factory=dict)
    #: Adam's state, by parameter number.
    optimizer: dict[int, dict[str, Tensor]] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return int(self.curve[-1]["steps"]) if self.curve else 0

    def followed_by(self, later: Self) -> Self:
        """Both as one training. `later` went on from this one, and counted its steps from 0."""
        curve = [row | {"steps": row["steps"] + self.steps} for row in later.curve]
        snapshots = {steps + self.steps: weights for steps, weights in later.snapshots.items()}
        return replace(later, curve=self.curve + curve, snapshots=self.snapshots | snapshots)

    def steps_to(self, success_rate: float) -> int | None:
        """The steps used by the first check that reached `success_rate`."""
        reached = (row for row in self.curve if row["validation_success"] >= success_rate)
        return next((int(row["steps"]) for row in reached), None)


class Checkpoints(Protocol):
    """Somewhere to keep unfinished training. A run that resumes ends as an unbroken one would."""

    def load(self) -> Trained | None: ...

    def offer(self, progress: Trained) -> None: ...
