"""Picks cells of a run by what a user names, for the commands that work on one policy."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from orchestrator.errors import BadInputError, choose, plain, unknown
from orchestrator.inputs.user_yaml import parse_yaml
from orchestrator.runs.columns import value_text
from orchestrator.runs.grid_record import stage_of
from orchestrator.transfer.results import Run

_AXES = (
    *("task", "source", "target", "method", "alignment"),
    *("delay_s", "delay_mode", "stage", "seed"),
)
_MOST_AWARE_FIRST = ["history", "aware", "unaware"]


@dataclass(frozen=True)
class Selection:
    """Whatever is None is the grid's first choice. So is the delay mode when there is no delay;
    with a delay, it is the most aware one.
    """

    task: str
    source: str | None
    target: str | None = None
    method: str | None = None
    alignment: str | None = None
    delay_s: float | None = None
    delay_mode: str | None = None
    stage: str | None = None
    seed: int | None = None
    #: A value of each swept setting that should not have its first, by its dotted key.
    sweep: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, task: str, source: str | None, **choices: Any) -> Self:
        """From a caller's keywords, which may be misspelt."""
        known = [each.name for each in fields(cls)][2:]
        return cls(
            task, source, **{choose("choice", name, known): v for name, v in choices.items()}
        )

    def find(self, location: str | Path, grid: str | None = None) -> Run:
        """The grid of that name, or else the latest one that has the policy."""
        runs = Run.open_all(location, grid)
        reasons: dict[str, str] = {}
        for run in runs:
            try:
                self.cells(run)
            except BadInputError as error:
                reasons.setdefault(str(error), run.record.name)
            else:
                return run
        if len(reasons) == 1:
            raise BadInputError(*reasons)
        lines = "".join(f"\n  {name}: {reason}" for reason, name in reasons.items())
        raise BadInputError(f"no grid of {location} has that policy{lines}")

    def cells(self, run: Run) -> pd.DataFrame:
        """A finished cell for the target, or for each target if none is named."""
        cells = run.cells
        if cells.empty:
            raise BadInputError(f"no cell of {run.store.storage.location} has ended yet")
        wanted = dict.fromkeys(run.record.sweep) | {axis: getattr(self, axis) for axis in _AXES}
        for key, value in self.sweep.items():
            if not run.record.sweep:
                raise BadInputError(f"{key} is not swept in this grid, and nothing else is")
            key = choose("swept setting", key, run.record.sweep)
            cells = cells[cells[key] == _swept_value(key, value, cells[key].unique())]
        for axis in sorted(wanted, key=lambda axis: wanted[axis] is None):
            if axis != "target" or self.target is not None:
                choice = self._choose(axis, wanted[axis], cells[axis].unique().tolist())
                cells = cells[cells[axis].isin([choice])]
        if (cells["status"] != "ok").all():
            raise BadInputError(f"that cell failed: {cells['error'].iloc[0]}")
        if stage_of(cells["key"].iloc[0]) == "own-policy":
            raise BadInputError(
                f"{cells['method'].iloc[0]} was trained elsewhere, so the run holds its results"
                " but not the policy"
            )
        return cells[cells["status"] == "ok"].drop_duplicates("target")

    def _choose(self, axis: str, wanted: Any, choices: list[Any]) -> Any:
        if isinstance(wanted, str):
            return choose(axis.replace("_", " "), wanted, choices)
        if wanted is None:
            delayed = axis == "delay_mode" and self.delay_s
            return min(choices, key=_MOST_AWARE_FIRST.index) if delayed else choices[0]
        if wanted not in choices:
            raise unknown(axis.removesuffix("_s"), wanted, choices)
        return wanted


def _swept_value(key: str, value: Any, choices: Iterable[Any]) -> Any:
    """The one of a swept column's values that `value` is, or spells as the command line would."""
    meanings = [value]
    if isinstance(value, str):
        meanings += [parse_yaml(text, f"the value of {key}") for text in (value, f"[{value}]")]
        with suppress(ValueError):
            meanings.append(float(value))
    spellings = {plain(value_text(meaning)) for meaning in meanings}
    for choice in choices:
        if plain(value_text(choice)) in spellings:
            return choice
    raise unknown(key, value, map(value_text, choices))
