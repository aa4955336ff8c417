"""Plots of the results table."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from orchestrator.report.style import (
    HEAT_COLOURS,
    HEAT_STEPS,
    Plot,
    add_legend,
    heat_ink,
    heat_place,
    line_styles,
    panels,
    slug,
)
from orchestrator.report.trends import held_text, hold, profile_plots, trend
from orchestrator.runs.columns import SUCCESS, percent
from orchestrator.runs.estimates import over_seeds
from orchestrator.transfer.results import Run


def heat_maps(run: Run) -> Iterator[Plot]:
    for matrix in run.matrices:
        sources, targets, found = matrix.sources, matrix.targets, matrix.entries[SUCCESS]
        rates = np.array(
            [[found[s, t].mean if (s, t) in found else np.nan for t in targets] for s in sources]
        )
        figure = Figure((2.2 + 0.6 * len(targets), 1.3 + 0.5 * len(sources)), layout="constrained")
        axes = figure.add_subplot(xlabel="target", ylabel="source")
        image = axes.imshow(heat_place(rates), HEAT_COLOURS, vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(targets)), targets, rotation=30, ha="right")
        axes.set_yticks(range(len(sources)), sources)
        for i, j in np.argwhere(~np.isnan(rates)):
            rate = rates[i, j]
            axes.text(j, i, percent(rate), ha="center", va="center", color=heat_ink(rate))
        bar = figure.colorbar(image, label=SUCCESS.heading)
        bar.set_ticks(list(heat_place(HEAT_STEPS)), labels=[f"{100 * s:g}" for s in HEAT_STEPS])
        named = (
            value for name, value in matrix.axes.items() if (name, value) != ("setup", "thesis")
        )
        yield Plot(slug("matrix", *named), matrix.title, figure)


def delay_plots(run: Run) -> Iterator[Plot]:
    cells, design = run.scored[run.scored["stage"] == "zero-shot"], run.design
    for quantity in (SUCCESS, *run.metrics):
        yield from trend(cells, design, quantity, "delay_s", "task", design.conditions, "delay (s)")


def method_plots(run: Run) -> Iterator[Plot]:
    design, cells = run.design, run.shown[run.shown["status"] == "ok"]
    variant = ["method", "alignment", "stage"]
    cells, held = hold(
        cells.sort_values("delay_s", kind="stable"),
        [name for name in design.conditions if name not in variant],
    )
    if len(cells.drop_duplicates(variant)) < 2:
        return
    labels = [design.describe(row) for row in cells[variant].to_dict("records")]
    estimates = over_seeds(cells.assign(line=labels), ["task", "line"], SUCCESS)
    styles, by_task = line_styles(estimates["line"]), estimates.groupby("task", sort=False)
    figure, axes_list = panels(by_task.ngroups)
    for axes, (task, of_task) in zip(axes_list, by_task, strict=True):
        axes.set(title=task, xlabel="method", ylabel=SUCCESS.heading, xticks=[], ylim=(0, 112))
        for i, bar in enumerate(of_task.itertuples()):
            axes.bar(i, 100 * bar.mean, color=styles[bar.line]["color"], label=bar.line)
            axes.vlines(i, 100 * bar.low, 100 * bar.high, color="#333", linewidth=1)
            top = 100 * np.fmax(bar.mean, bar.high) + 1
            axes.text(i, top, percent(bar.mean), ha="center", va="bottom", fontsize=7)
    add_legend(figure)
    remark = held_text(design, held)
    caption = f"Mean success on the targets.{remark}"
    if estimates["seeds"].max() > 1:
        caption += " Each black line is the 95% interval over the seeds."
    yield Plot("methods", caption, figure)
    yield from profile_plots(cells, design, remark)
