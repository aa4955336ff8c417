"""Picks cells of a run by what a user names, for the commands that work on one policy."""

from dataclasses import dataclass

import pandas as pd

from orchestrator.errors import BadInputError, choose, unknown
from orchestrator.transfer.results import Run

_MOST_AWARE_FIRST = ["history", "aware", "unaware"]


@dataclass(frozen=True)
class Selection:
    """Whatever is None is the grid's first choice. So is the delay mode when there is no delay;
    with a delay, it is the most aware one.
    """

    task: str
    source: str
    target: str | None = None
    method: str | None = None
    alignment: str | None = None
    delay_s: float | None = None
    delay_mode: str | None = None
    stage: str | None = None
    seed: int | None = None

    def cells(self, run: Run) -> pd.DataFrame:
        """A finished cell for the target, or for each target if none is named."""
        cells = run.cells
        if cells.empty:
            raise BadInputError(f"no cell of {run.store.storage.location} has ended yet")
        axes = [
            "task",
            "source",
            "target",
            "method",
            "alignment",
            "delay_s",
            "delay_mode",
            "stage",
            "seed",
        ]
        for axis in sorted(axes, key=lambda axis: getattr(self, axis) is None):
            wanted, choices = getattr(self, axis), cells[axis].unique().tolist()
            if wanted is None and axis == "target":
                continue
            if isinstance(wanted, str):
                wanted = choose(axis.replace("_", " "), wanted, choices)
            elif wanted is None:
                delayed = axis == "delay_mode" and self.delay_s
                wanted = min(choices, key=_MOST_AWARE_FIRST.index) if delayed else choices[0]
            elif wanted not in choices:
                raise unknown(axis.removesuffix("_s"), wanted, choices)
            cells = cells[cells[axis] == wanted]
        if (cells["status"] != "ok").all():
            raise BadInputError(f"that cell failed: {cells['error'].iloc[0]}")
        return cells[cells["status"] == "ok"]
