"""Plots that any study has: a quantity against one axis, and performance profiles."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from orchestrator.report.style import Plot, add_legend, line_styles, panels, slug
from orchestrator.runs.columns import Design, Quantity, groups, value_text, varying
from orchestrator.runs.estimates import over_seeds, with_all_problems
from orchestrator.runs.stored_run import StoredRun

_MOST_LINES = 12
#: Positive values that span this ratio get a logarithmic axis.
_LOGARITHMIC = 10


def hold(rows: pd.DataFrame, names: Sequence[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows at the first value of each of those columns that vary, and those values."""
    held: dict[str, Any] = {}
    for name in varying(rows, names):
        first, rows = groups(rows, [name])[0]
        held |= first
    return rows, held


def with_lines(
    rows: pd.DataFrame, design: Design, names: Sequence[str]
) -> tuple[pd.DataFrame, str]:
    """The rows with a `line` label, made of those of `names` that vary. Where that makes too many
    lines, the last of them are held at their first values, and a sentence says so.
    """
    names, held = varying(rows, names), dict[str, Any]()
    while len(names) > 1 and len(rows.drop_duplicates(names)) > _MOST_LINES:
        rows, first = hold(rows, [names.pop()])
        held |= first
    if not names:
        return rows.assign(line="mean"), ""
    labels = [design.describe(line) for line in rows[names].drop_duplicates().to_dict("records")]
    numbers = rows.groupby(names, sort=False, dropna=False).ngroup()
    return rows.assign(line=np.array(labels)[numbers]), held_text(design, held)


def held_text(design: Design, held: dict[str, Any]) -> str:
    return f" Only for {design.describe(held)}." if held else ""


def trend(
    rows: pd.DataFrame,
    design: Design,
    quantity: Quantity,
    across: str,
    panel: str,
    lines: Sequence[str],
    label: str = "",
    remark: str = "",
) -> Iterator[Plot]:
    """`quantity` against the column `across`, which people know as `label`. It has a panel for
    each value of `panel` and a line for each combination of `lines`, and is none for one value.
    """
    rows, label = rows.dropna(subset=[quantity.name, across]), label or across
    lines = [name for name in lines if name != across]
    if others := [name for name in lines if name in design.added]:
        # A sweep that varies one setting at a time has points that lie on no line along this one.
        rows = rows[rows.groupby(others, dropna=False)[across].transform("nunique") > 1]
    if rows[across].nunique() < 2:
        return
    rows, held = with_lines(rows, design, lines)
    estimates = over_seeds(rows, [panel, "line", across], quantity)
    values = estimates[across].unique().tolist()
    numeric = is_numeric_dtype(rows[across]) and not is_bool_dtype(rows[across])
    places = {value: value if numeric else i for i, value in enumerate(values)}
    estimates = estimates.assign(x=[places[value] for value in estimates[across]])
    styles, by_panel = line_styles(estimates["line"]), groups(estimates, [panel])
    figure, axes_list = panels(len(by_panel), 2 if len(by_panel) == 4 else 3)
    for axes, (title, of_panel) in zip(axes_list, by_panel, strict=True):
        name = design.describe(title).removeprefix(f"{panel}=")
        axes.set(title=name, xlabel=label, ylabel=quantity.heading)
        _mark_values(axes, places, numeric)
        for line, points in of_panel.groupby("line", sort=False):
            points = points.sort_values("x")
            x, scale = points["x"].to_numpy(float), 100 if quantity.rate else 1
            mean, low, high = scale * points[["mean", "low", "high"]].to_numpy().T
            axes.plot(x, mean, marker="o", markersize=4, label=line, **styles[line])
            axes.fill_between(x, low, high, color=styles[line]["color"], alpha=0.13, lw=0)
    if quantity.rate:
        # One scale for all the panels, close enough to tell high rates apart.
        bottom = min(95, 100 * estimates[["mean", "low"]].min(axis=None))
        for axes in axes_list:
            axes.set_ylim(bottom - 0.04 * (100 - bottom), 100 + 0.04 * (100 - bottom))
    if len(styles) > 1:
        add_legend(figure)
    band = "Each band is the 95% interval of that mean over the seeds."
    if estimates["seeds"].max() < 2:
        band = "One seed is too few for a band."
    caption = f"Mean {quantity.label} against {label}.{remark}{held} {band}"
    yield Plot(slug(quantity.name, "against", label.partition(" (")[0]), caption, figure)


def _mark_values(axes: Axes, places: dict[Any, Any], numeric: bool) -> None:
    if numeric and 0 < _LOGARITHMIC * min(places) <= max(places):
        axes.set_xscale("log")
    if not numeric or len(places) <= 8:
        texts = list(map(value_text, places))
        slanted: dict[str, Any] = (
            {"rotation": 30, "ha": "right"} if len("".join(texts)) > 26 else {}
        )
        axes.set_xticks(list(places.values()), texts, **slanted)
        axes.minorticks_off()


def sweep_plots(run: StoredRun, held: Sequence[str] = ()) -> Iterator[Plot]:
    """The score and the metrics against each swept setting, at the first values of `held`."""
    design = run.design
    for key in run.record.sweep:
        if key not in design.conditions:
            continue
        rows, first = hold(run.scored, [name for name in held if name != key])
        remark = held_text(design, first)
        for quantity in (design.score, *run.metrics):
            # Only the score means the same in every problem.
            everywhere = quantity == design.score
            shown = with_all_problems(rows, design, design.conditions) if everywhere else rows
            yield from trend(
                shown, design, quantity, key, design.problem, design.conditions, remark=remark
            )


def profile_plots(rows: pd.DataFrame, design: Design, remark: str = "") -> Iterator[Plot]:
    """For two or more sets of conditions: the share of their cells above each score."""
    score = design.score
    rows, held = with_lines(rows.dropna(subset=score.name), design, design.conditions)
    styles = line_styles(rows["line"])
    if len(styles) < 2:
        return
    figure, (axes,) = panels(1)
    figure.set_size_inches(5, 3)
    axes.set(xlabel=score.heading, ylabel="cells above it (%)", ylim=(-3, 103))
    scale = 100 if score.rate else 1
    low, high = scale * rows[score.name].min(), scale * rows[score.name].max()
    for line, scores in rows.groupby("line", sort=False)[score.name]:
        x = [low - 0.05 * (high - low) - 0.5, *np.sort(scale * scores)]
        axes.step(x, np.linspace(100, 0, len(x)), where="post", label=line, **styles[line])
    add_legend(figure)
    caption = (
        f"Performance profiles: the share of all cells and seeds above each {score.label}."
        f" A line that lies above another is better throughout.{remark}{held}"
    )
    yield Plot("performance-profiles", caption, figure)
