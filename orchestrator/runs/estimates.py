"""A quantity's mean over seeds, with its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from orchestrator.runs.columns import ALL_PROBLEMS, Design, Quantity
from orchestrator.runs.intervals import mean_interval, rate_interval
from orchestrator.runs.text_table import MISSING


def over_seeds(rows: pd.DataFrame, by: Sequence[str], quantity: Quantity) -> pd.DataFrame:
    """A row for each combination of `by`, in their order: those columns, then `mean`, `low`,
    `high`, `seeds`, and `failed`, the rows of failed cells. A seed's own rows are averaged first.
    """
    by = list(by)
    figures = pd.DataFrame(
        {
            "group": rows.groupby(by, sort=False, dropna=False).ngroup(),
            "seed": rows["seed"],
            "value": rows[quantity.name].astype(float),
            # The robots of a seed play the same episodes, so theirs do not add up.
            "episodes": rows["episodes"].astype(float) if quantity.rate else 0.0,
            "failed": rows["status"] == "failed" if "status" in rows else False,
        }
    )
    each = figures.groupby(["group", "seed"]).agg(
        {"value": "mean", "episodes": "max", "failed": "sum"}
    )
    together = each.groupby("group")
    mean, variance, seeds = together["value"].agg(["mean", "var", "count"]).to_numpy(float).T
    if quantity.rate:
        low, high = rate_interval(mean, variance, seeds, together["episodes"].min().to_numpy())
    else:
        low, high = mean_interval(mean, variance, seeds)
    first_rows = np.unique(figures["group"], return_index=True)[1]
    return (
        rows[by]
        .iloc[first_rows]
        .reset_index(drop=True)
        .assign(
            mean=mean,
            low=np.maximum(low, quantity.least),
            high=high,
            seeds=seeds.astype(int),
            failed=together["failed"].sum().to_numpy(int),
        )
    )


def with_all_problems(
    rows: pd.DataFrame, design: Design, conditions: Sequence[str]
) -> pd.DataFrame:
    """The rows by problem, after a copy under the problem `all` of those that share their
    conditions with another problem's. `own_problem` keeps each row's own.
    """
    rows = rows.assign(own_problem=rows[design.problem])
    problems = rows.groupby(list(conditions), dropna=False)["own_problem"].transform("nunique")
    together = rows[problems > 1].assign(**{design.problem: ALL_PROBLEMS})
    order = np.argsort(pd.factorize(rows["own_problem"])[0], kind="stable")
    return pd.concat([together, rows.iloc[order]], ignore_index=True)


def interquartile_mean(values: np.ndarray) -> float:
    """The mean of the middle half, as rliable takes it. NaNs are left out."""
    values = np.sort(values[~np.isnan(values)])
    cut = len(values) // 4
    return float(values[cut : len(values) - cut].mean()) if len(values) else np.nan


def estimate_text(estimate: Any, quantity: Quantity) -> str:
    """One row of `over_seeds`, such as `97.5 [93.1, 99.8]`."""
    if estimate is None or not (estimate.seeds or estimate.failed):
        return MISSING
    if not estimate.seeds:
        return "failed"
    text = quantity.text(estimate.mean)
    if estimate.seeds > 1:
        text += f" [{quantity.text(estimate.low)}, {quantity.text(estimate.high)}]"
    return text + (f" ({estimate.failed} failed)" if estimate.failed else "")


def interval_note(seeds: pd.Series) -> str:
    if seeds.max() > 1:
        return "Brackets hold 95% intervals over the seeds."
    return "One seed is too few for an interval over seeds."
