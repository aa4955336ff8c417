"""`compare`: the values of one axis against a baseline, across grids or runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from orchestrator.errors import BadInputError, choose, unknown
from orchestrator.runs.columns import ALL_PROBLEMS, Quantity, flatten, percent, value_text
from orchestrator.runs.differences import TOO_FEW, differences
from orchestrator.runs.estimates import with_all_problems
from orchestrator.runs.joining import joined_rows
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import Table, labelled_table, name_cells
from orchestrator.runs.text_table import TextTable

_RATE_THRESHOLDS = (0.0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99)


class Comparison:
    def __init__(
        self,
        grids: dict[str, StoredRun],
        by: str,
        baseline: Any = None,
        measure: str | None = None,
    ) -> None:
        """`grids` are by their labels. The baseline is by default the axis's first value."""
        runs = list(grids.values())
        if len(studies := dict.fromkeys(run.study.name for run in runs)) > 1:
            raise BadInputError(f"grids of {' and '.join(studies)} cannot be compared; give --grid")
        design = runs[0].design.with_conditions(key for run in runs for key in run.record.sweep)
        self.by = _axis(by, [*design.conditions, "grid"], runs)
        quantities = {q.name: q for run in runs for q in (design.score, *run.measures)}
        self.quantity = quantities[choose("measure", measure or design.score.name, quantities)]
        frames = [run.scored.assign(grid=label) for label, run in grids.items()]
        rows = joined_rows(runs, frames, [self.by]).dropna(subset=[self.quantity.name, self.by])
        rows = rows[rows[self.by].astype(object) != ""]
        # A cell that two grids share counts once, and two results for one cell stay apart.
        cell = list(dict.fromkeys([*design.axes, self.by]))
        distinct = rows.drop_duplicates([*cell, "key"])
        if distinct.duplicated(cell).any():
            design, distinct = design.with_conditions(["grid"]), rows
        self.design = replace(
            design, conditions=tuple(c for c in design.conditions if c != self.by)
        )
        self.rows, self._titles = distinct, design
        self.values = self.rows[self.by].unique().tolist()
        if len(self.values) < 2:
            found = f"only {value_text(self.values[0])}" if self.values else "none"
            raise BadInputError(
                f"comparing by {self.by} needs finished cells with two values of it, and there is"
                f" {found}; give more runs, or --grid"
            )
        self.baseline = self.values[0] if baseline is None else self._value(value_text(baseline))

    def _value(self, typed: str) -> Any:
        column, by_text = self.rows[self.by], {value_text(value): value for value in self.values}
        if not is_numeric_dtype(column) or is_bool_dtype(column):
            listed = f"[{typed.strip('[] ').replace(' ', '')}]"
            classes = [text for text in by_text if text.partition(":")[2] == typed]
            typed = classes[0] if len(classes) == 1 and typed not in by_text else typed
            return by_text[listed if listed in by_text else choose("baseline", typed, by_text)]
        if (number := pd.to_numeric(typed, errors="coerce")) not in self.values:
            raise unknown("baseline", typed, by_text)
        return self.values[self.values.index(number)]

    @cached_property
    def differences(self) -> pd.DataFrame:
        sides = dict(list(self.rows.groupby(self.by, sort=False)))
        baseline = sides.pop(self.baseline)
        rows = [
            {self.by: value, "baseline": self.baseline} | row
            for value, side in sides.items()
            for row in differences(side, baseline, self.design, self.quantity)
        ]
        if not rows:
            raise BadInputError(
                f"nothing ran under the same {self.design.problem} and conditions as"
                f" {value_text(self.baseline)}, so there is nothing to compare"
            )
        name = self.quantity.name
        return pd.DataFrame(rows).rename(
            columns={"mean": name, "baseline_mean": f"baseline_{name}"}
        )

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The share of the cells, over transfers and seeds, that score above each threshold."""
        design, name = self.design, self.quantity.name
        rows = with_all_problems(self.rows, design, [self.by, *design.conditions])
        scores = rows[name].astype(float)
        quantiles = np.unique(self.rows[name].astype(float).quantile(np.linspace(0, 0.9, 7)))
        thresholds = _RATE_THRESHOLDS if self.quantity.rate else quantiles
        above = pd.DataFrame({threshold: scores > threshold for threshold in thresholds})
        axes = [rows[axis] for axis in (self.by, design.problem, *design.conditions)]
        shares = above.groupby(axes, sort=False, dropna=False).mean()
        return shares.rename_axis(columns="threshold").stack().rename("share").reset_index()

    def tables(self) -> dict[str, Table]:
        return {
            "differences": Table(
                lambda: self.differences, lambda: [self._difference_text(), self._profile_text()]
            ),
            "profiles": Table(lambda: self.profiles, lambda: [self._profile_text()]),
        }

    def _difference_text(self) -> TextTable:
        rows, quantity = self.differences, self.quantity
        baseline = value_text(self.baseline)
        words = {"verdict": list(rows["verdict"])}
        if (rows["baseline_conditions"] != "").any():
            apart = [text for (text,) in name_cells(rows, ["baseline_conditions"])]
            words = {"baseline's": apart} | words
        figures = {
            quantity.heading: list(map(quantity.text, rows[quantity.name])),
            "baseline": list(map(quantity.text, rows[f"baseline_{quantity.name}"])),
            "difference": [_difference(row, quantity) for row in rows.itertuples()],
            "P(improvement)": [f"{p:.2f}" for p in rows["probability_of_improvement"]],
            "seeds": [f"{r.seeds}{'' if r.paired else ' unpaired'}" for r in rows.itertuples()],
        }
        note = (
            "Brackets hold 95% intervals of the difference, paired by seed, each for its own row."
            " P(improvement) is the chance that a seed scores higher than a seed of the baseline."
        )
        if (rows["verdict"] == TOO_FEW).any():
            note += " Where there are too few seeds to tell, run more with --seeds."
        axes = rows[[self.by, self.design.problem, *self.design.conditions]]
        return labelled_table(f"Against {baseline}", self._titles, axes, figures, note, words)

    def _profile_text(self) -> TextTable:
        rows, problem = self.profiles, self.design.problem
        if ALL_PROBLEMS in set(rows[problem]):
            rows = rows[rows[problem] == ALL_PROBLEMS]
        columns = list(rows.groupby("threshold")["share"])
        figures = {f"> {self.quantity.text(at)}": list(map(percent, s)) for at, s in columns}
        axes = rows.loc[columns[0][1].index, [self.by, problem, *self.design.conditions]]
        note = (
            f"The percentage of cells and seeds whose {self.quantity.heading} is above each value."
        )
        return labelled_table("Performance profiles", self._titles, axes, figures, note)


def _axis(by: str, axes: list[str], runs: Sequence[StoredRun]) -> str:
    """Any setting is an axis too, since it may differ between the grids."""
    settings = {key for run in runs for key in flatten(run.record.settings)}
    return by if by in settings and len(runs) > 1 else choose("axis", by, axes)


def _difference(row: Any, quantity: Quantity) -> str:
    def signed(value: float) -> str:
        text = f"{100 * value:z.1f}" if quantity.rate else quantity.text(value)
        return text if text.startswith("-") else f"+{text}"

    interval = "" if np.isnan(row.ci_low) else f" [{signed(row.ci_low)}, {signed(row.ci_high)}]"
    return signed(row.difference) + interval
