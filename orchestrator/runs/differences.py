"""The difference between two sets of results: paired by seed, with rliable's measures beside it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orchestrator.runs.columns import ALL_PROBLEMS, Design, Quantity, value_text
from orchestrator.runs.estimates import interquartile_mean
from orchestrator.runs.intervals import difference_margin

TOO_FEW = "too few seeds to tell"
#: With fewer seeds, an interval that includes zero says more about their number than the methods.
_ENOUGH_SEEDS = 5


class _Side(NamedTuple):
    #: The axes of each unit: a transfer under one set of conditions.
    units: pd.DataFrame
    #: (units, seeds), with NaN where a seed lacks the unit.
    scores: np.ndarray
    episodes: np.ndarray


def differences(
    rows: pd.DataFrame, baseline: pd.DataFrame, design: Design, quantity: Quantity
) -> Iterator[dict[str, Any]]:
    """`rows` less `baseline`, for each problem and set of conditions, over what both have.

    A condition on which the two have no value in common, as one method's alignments and another's
    lack of any, cannot be matched. Each of the baseline's values is then compared with in turn.
    """

    def shared(names: list[str]) -> bool:
        return not rows[names].drop_duplicates().merge(baseline[names].drop_duplicates()).empty

    conditions = list(design.conditions)
    unmatched = [name for name in conditions if not shared([name])]
    # Methods with different sources, or with none, are matched by their targets.
    choices = (list(design.robots[first:]) for first in range(len(design.robots)))
    robots = next(filter(shared, choices), [])
    axes, seeds = [design.problem, *conditions, *robots], np.union1d(rows["seed"], baseline["seed"])
    ours, theirs = (_side(side, axes, seeds, quantity) for side in (rows, baseline))
    pairs = ours.units.assign(ours=np.arange(len(ours.units))).merge(
        theirs.units.assign(theirs=np.arange(len(theirs.units))),
        on=[name for name in axes if name not in unmatched],
        suffixes=("", " of the baseline"),
    )
    others = [f"{name} of the baseline" for name in unmatched]
    pairs["set"] = pairs.groupby([*conditions, *others], sort=False, dropna=False).ngroup()
    together = pairs[pairs.groupby("set")[design.problem].transform("nunique") > 1]
    pairs = pd.concat([together.assign(**{design.problem: ALL_PROBLEMS}), pairs], ignore_index=True)
    places = pairs.groupby([design.problem, "set"]).indices
    first, second = pairs["ours"].to_numpy(), pairs["theirs"].to_numpy()
    for head in pairs.drop_duplicates([design.problem, "set"]).to_dict("records"):
        at = places[head[design.problem], head["set"]]
        episodes = min(ours.episodes[first[at]].min(), theirs.episodes[second[at]].min())
        theirs_only = ((name, head[other]) for name, other in zip(unmatched, others, strict=True))
        apart = [f"{name}={value_text(v)}" for name, v in theirs_only if pd.notna(v) and v != ""]
        yield (
            {name: head[name] for name in (design.problem, *conditions)}
            | {"baseline_conditions": ", ".join(apart), "matched": len(at)}
            | _measures(ours.scores[first[at]], theirs.scores[second[at]], quantity, episodes)
        )


def _side(rows: pd.DataFrame, axes: list[str], seeds: np.ndarray, quantity: Quantity) -> _Side:
    unit = rows.groupby(axes, sort=False, dropna=False).ngroup().rename("unit")
    scores = rows[quantity.name].astype(float).groupby([unit, rows["seed"]]).mean().unstack()
    return _Side(
        rows.loc[~unit.duplicated(), axes],
        scores.reindex(columns=seeds).to_numpy(float),
        rows["episodes"].groupby(unit).min().to_numpy(float),
    )


def _measures(
    ours: np.ndarray, theirs: np.ndarray, quantity: Quantity, episodes: float
) -> dict[str, Any]:
    """Of scores (units, seeds). Seeds are paired unless the two have fewer than two in common."""
    both = ~np.isnan(ours + theirs)
    most = min((~np.isnan(side)).any(axis=0).sum() for side in (ours, theirs))
    paired = bool(both.any(axis=0).sum() >= min(2, most))
    if paired:
        ours, theirs = (np.where(both, side, np.nan)[both.any(axis=1)] for side in (ours, theirs))
    first, second = (
        np.nanmean(side[:, ~np.isnan(side).all(axis=0)], axis=0) for side in (ours, theirs)
    )
    difference, seeds = first.mean() - second.mean(), min(len(first), len(second))
    margin = difference_margin(first, second, paired, episodes if quantity.rate else None)
    verdict = TOO_FEW if seeds < _ENOUGH_SEEDS else "no clear difference"
    if abs(difference) > margin:
        verdict = "higher" if difference > 0 else "lower"
    limit = 1 if quantity.rate else np.inf
    return {
        "seeds": seeds,
        "paired": paired,
        "mean": first.mean(),
        "baseline_mean": second.mean(),
        "difference": difference,
        "ci_low": np.maximum(difference - margin, -limit),
        "ci_high": np.minimum(difference + margin, limit),
        "iqm": interquartile_mean(ours.ravel()),
        "baseline_iqm": interquartile_mean(theirs.ravel()),
        "probability_of_improvement": probability_of_improvement(ours, theirs),
        "verdict": verdict,
    }


def probability_of_improvement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The chance that one of our seeds scores more than one of theirs, on a unit drawn at random.
    A tie counts half. Scores are (units, seeds).
    """
    signs = np.sign(ours[:, :, None] - theirs[:, None, :])
    return float((np.nanmean(signs, axis=(1, 2)).mean() + 1) / 2)
