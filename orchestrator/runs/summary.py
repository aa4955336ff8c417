"""The `summary` table: a grid's score for each problem and condition, with its interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from orchestrator.runs.columns import Design, Quantity
from orchestrator.runs.estimates import (
    estimate_text,
    interquartile_mean,
    interval_note,
    over_seeds,
    with_all_problems,
)
from orchestrator.runs.table import labelled_table
from orchestrator.runs.text_table import MISSING, TextTable


def _estimates(scored: pd.DataFrame, design: Design) -> pd.DataFrame:
    """`over_seeds`, with `transfers`, `iqm` and `weakest`."""
    axes, score = [design.problem, *design.conditions], design.score.name
    rows = with_all_problems(scored, design, design.conditions)
    rows["group"] = rows.groupby(axes, sort=False, dropna=False).ngroup()
    values, places = rows[score].to_numpy(float), rows.groupby("group").indices
    # Without robots to average over, the weakest is a seed.
    units = rows.groupby(["group", "own_problem", *(design.robots or ["seed"])])[score].mean()
    robots = units.index.to_frame()[list(design.robots)].to_numpy()
    crossing = units.notna() & (robots != robots[:, :1]).any(axis=1)
    return over_seeds(rows, axes, design.score).assign(
        transfers=crossing.groupby("group").sum().to_numpy(int),
        iqm=np.array([interquartile_mean(values[places[group]]) for group in range(len(places))]),
        weakest=units.groupby("group").min().to_numpy(float),
    )


def summary_rows(scored: pd.DataFrame, design: Design, grid: str) -> pd.DataFrame:
    names = {"mean": design.score.name, "low": "ci_low", "high": "ci_high"}
    axes = [design.problem, *design.conditions, "grid"]
    counts = ["transfers", "seeds"] if design.robots else ["seeds"]
    estimates = _estimates(scored, design).assign(grid=grid)
    return estimates[[*axes, *counts, *names, "iqm", "weakest"]].rename(columns=names)


def summary_texts(
    scored: pd.DataFrame, design: Design, others: Sequence[Quantity] = ()
) -> list[TextTable]:
    """`others` are shown beside the score."""
    if scored.empty:
        return []
    estimates, score = _estimates(scored, design), design.score
    axes = [design.problem, *design.conditions]
    figures = {score.heading: [estimate_text(row, score) for row in estimates.itertuples()]}
    for heading, column in (("IQM", "iqm"), ("weakest", "weakest")):
        figures[heading] = [MISSING if np.isnan(v) else score.text(v) for v in estimates[column]]
    for quantity in others:
        found = estimates[axes].merge(over_seeds(scored, axes, quantity), "left", axes)
        found = found.fillna({"seeds": 0}).assign(failed=0)
        figures[quantity.label] = [estimate_text(row, quantity) for row in found.itertuples()]
    note = f"{interval_note(estimates['seeds'])} IQM is the mean of the middle half."
    if design.robots:
        figures["transfers"] = list(map(str, estimates["transfers"]))
        note += " The weakest is a transfer's mean over the seeds."
        if not estimates["transfers"].all():
            note += " A row without transfers is of each robot's own module."
    figures["seeds"] = list(map(str, estimates["seeds"]))
    return [labelled_table("Summary", design, estimates[axes], figures, note)]


def measure_texts(
    scored: pd.DataFrame, design: Design, measures: Sequence[Quantity]
) -> list[TextTable]:
    """A table for each problem, of the measures that it has."""
    tables, axes = [], [design.problem, *design.conditions]
    for _, rows in scored.groupby(design.problem, sort=False):
        found = {q: over_seeds(rows, axes, q) for q in measures if rows[q.name].notna().any()}
        if found:
            first = next(iter(found.values()))
            figures = {
                quantity.heading: [estimate_text(row, quantity) for row in estimates.itertuples()]
                for quantity, estimates in found.items()
            }
            note = interval_note(first["seeds"])
            tables.append(labelled_table("Measures", design, first[axes], figures, note))
    return tables
