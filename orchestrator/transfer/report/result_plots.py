"""Plots of the results table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from orchestrator.report.style import SUCCESS_COLOURS, Plot, add_legend, line_styles, panels, slug
from orchestrator.transfer.matrices import (
    MATRIX_AXES,
    entries,
    matrix_axes,
    matrix_title,
    method_name,
    percent,
)


def transfers(results: pd.DataFrame) -> pd.DataFrame:
    """The finished cells whose target is not their source, or all where there are no others."""
    ok = results[results["status"] == "ok"]
    across = ok[(ok["source"] != ok["target"]) | (ok["method"] == "scratch")]
    chosen = across if len(across) else ok
    names = map(method_name, chosen["method"], chosen["alignment"])
    return chosen.assign(variant=pd.array(list(names), "str"))


def heat_maps(results: pd.DataFrame) -> Iterator[Plot]:
    for axes_values, matrix in results.groupby(MATRIX_AXES, sort=False):
        (sources, targets), found = matrix_axes(matrix), entries(matrix, "success_rate")
        rates = np.array(
            [[found[s, t].mean if (s, t) in found else np.nan for t in targets] for s in sources]
        )
        figure = Figure((2.2 + 0.6 * len(targets), 1.3 + 0.5 * len(sources)), layout="constrained")
        axes = figure.add_subplot(xlabel="target", ylabel="source")
        image = axes.imshow(100 * rates, SUCCESS_COLOURS, vmin=0, vmax=100, aspect="auto")
        axes.set_xticks(range(len(targets)), targets, rotation=30, ha="right")
        axes.set_yticks(range(len(sources)), sources)
        for i, j in np.argwhere(~np.isnan(rates)):
            ink = "black" if rates[i, j] > 0.5 else "white"
            axes.text(j, i, percent(rates[i, j]), ha="center", va="center", color=ink)
        figure.colorbar(image, label="success (%)")
        yield Plot(slug("matrix", *axes_values), matrix_title(*axes_values), figure)


def delay_plots(results: pd.DataFrame) -> Iterator[Plot]:
    cells = transfers(results[results["stage"] == "zero-shot"])
    if cells["delay_s"].nunique() < 2:
        return
    cells["line"] = cells["delay_mode"]
    if cells["variant"].nunique() > 1:
        cells["line"] = cells["variant"] + ", " + cells["delay_mode"]
    styles = line_styles(cells["line"])
    for column, factor, label in (
        ("success_rate", 100, "success (%)"),
        ("tracking_error", 1, "tracking error (gutter lengths · s)"),
    ):
        by_task = cells.dropna(subset=column).groupby("task", sort=False)
        if not by_task.ngroups:
            continue
        figure, axes_list = panels(by_task.ngroups)
        for axes, (task, of_task) in zip(axes_list, by_task, strict=True):
            axes.set(title=task, xlabel="delay (s)", ylabel=label)
            for line, of_line in of_task.groupby("line", sort=False):
                spread = factor * of_line.groupby("delay_s")[column].agg(["mean", "min", "max"])
                axes.plot(spread["mean"], marker="o", label=line, **styles[line])
                colour = styles[line]["color"]
                axes.fill_between(
                    spread.index, spread["min"], spread["max"], color=colour, alpha=0.15, lw=0
                )
            axes.set_ylim(*((-3, 103) if factor == 100 else (0, None)))
        add_legend(figure)
        caption = (
            f"Zero-shot {label.partition(' (')[0]} against delay: the mean over the transfers and"
            " seeds, and their range."
        )
        yield Plot(slug(column, "against-delay"), caption, figure)


def method_plots(results: pd.DataFrame) -> Iterator[Plot]:
    cells = transfers(results)
    stages = cells["stage"].where(cells["method"] != "scratch", "trained on the target")
    cells["bar"] = cells["variant"] + ", " + stages
    if cells["bar"].nunique() < 2:
        return
    delay, mode = cells["delay_s"].min(), cells["delay_mode"].iloc[0]
    cells = cells[(cells["delay_s"] == delay) & (cells["delay_mode"] == mode)]
    if cells.empty:
        return
    styles, by_task = line_styles(cells["bar"]), cells.groupby("task", sort=False)
    figure, axes_list = panels(by_task.ngroups)
    for axes, (task, of_task) in zip(axes_list, by_task, strict=True):
        axes.set(title=task, xlabel="method", ylabel="success (%)", xticks=[], ylim=(0, 112))
        for i, (bar, rates) in enumerate(of_task.groupby("bar", sort=False)["success_rate"]):
            drawn = axes.bar(i, 100 * rates.mean(), color=styles[bar]["color"], label=bar)
            axes.bar_label(drawn, [percent(rates.mean())], fontsize=7)
    add_legend(figure)
    caption = f"Mean success on the targets, for {mode} modules at {delay:g} s of delay."
    yield Plot("methods", caption, figure)
