"""Plots of an `identify` run: Fournier's figures 7 to 9, 11 and 12, and the learning curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from orchestrator.identify.layouts import strongest_component, variants
from orchestrator.identify.results import IdentifyRun
from orchestrator.report.style import HEAT_COLOURS, Plot, add_legend, line_styles, panels, slug
from orchestrator.report.trends import held_text, hold

#: The most parameters whose planes are drawn.
_PLANES = 6
_MEASURES = {"osi_error": "identifier error (1 = guessing)", "mean_return": "return"}


def _first_point(run: IdentifyRun, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of a sweep's first point, and a sentence that says so."""
    rows, held = hold(rows, ["env", *run.design.added])
    return rows, held_text(run.design, held)


def learning_curves(run: IdentifyRun) -> Iterator[Plot]:
    cells, held = _first_point(run, run.cells[run.cells["status"] == "ok"])
    cells = cells.assign(
        line=variants(cells).replace("up-osi", "oracle"),
        module=[run.manifests[key].inputs["module"] for key in cells["key"]],
    ).drop_duplicates("module")
    cells = cells[cells["module"].isin(list(run.manifests))]
    if cells.empty:
        return
    styles, by_count = line_styles(cells["line"]), cells.groupby("n_params")
    figure, axes_list = panels(by_count.ngroups)
    for axes, (count, of_count) in zip(axes_list, by_count, strict=True):
        axes.set(title=f"{count} parameters", xlabel="control steps (millions)", ylabel="return")
        for line, keys in of_count.groupby("line", sort=False)["module"]:
            curve = pd.concat(run.table(key, "curve") for key in keys).groupby("steps").mean()
            smooth = curve["mean_return"].rolling(len(curve) // 30 + 1, min_periods=1).mean()
            axes.plot(smooth.index / 1e6, smooth, label=line, **styles[line])
    add_legend(figure)
    caption = f"Training episodes, with exploration. Those of nominal are all in mid-range.{held}"
    yield Plot("learning", caption, figure)


def identifier_plots(run: IdentifyRun) -> Iterator[Plot]:
    cells, held = _first_point(run, run.rounds[run.rounds["status"] == "ok"])
    cells = cells.assign(line=variants(cells))
    styles = line_styles(cells["line"])
    for simulator, rows in cells.groupby("simulator", sort=False):
        counts = sorted(rows["n_params"].unique())
        views = [(rows[rows["n_params"] == n], "osi_round", f"{n} parameters") for n in counts]
        if len(counts) > 1:
            last = rows[rows["osi_round"] == rows["osi_round"].max()]
            views.insert(0, (last, "n_params", "after the last round"))
        figure, axes_list = panels(2 * len(views))
        for i, axes in enumerate(axes_list):
            (view, across, title), (column, label) = views[i // 2], list(_MEASURES.items())[i % 2]
            name = "parameters" if across == "n_params" else "rounds of identifier training"
            axes.set(
                title=title, xlabel=name, ylabel=label, xticks=view[across].unique().astype(int)
            )
            for line, of_line in view.groupby("line", sort=False):
                means = of_line.groupby(across)[column].mean()
                axes.plot(means.index.astype(int), means, marker="o", label=line, **styles[line])
            axes.set_ylim(0, 1.1 * max(view[column].max(), 1))
        add_legend(figure)
        number = 11 if simulator == "mujoco" else 12
        caption = f"On the identifier's estimates in {simulator}, as in Fournier's figure {number}."
        yield Plot(slug("identifier", simulator), caption + held, figure)


def relevance_plots(run: IdentifyRun) -> Iterator[Plot]:
    relevance, held = _first_point(run, strongest_component(run, run.relevance))
    for count, rows in relevance.groupby("n_params"):
        names, sizes = list(rows["parameter"].unique()), rows["embedding_dim"].unique()
        figure, axes_list = panels(2)
        figure.set_figheight(1.4 + 0.14 * len(names) * (len(sizes) + 0.5))
        labels = {"relevance": "Wasserstein distance", "return_lost": "return lost when told wrong"}
        styles = line_styles(f"embedding of size {size}" for size in sizes)
        for axes, (column, label) in zip(axes_list, labels.items(), strict=True):
            axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
            axes.set_yticks(range(len(names)), names)
            for i, (size, (line, style)) in enumerate(zip(sizes, styles.items(), strict=True)):
                seeds = rows[rows["embedding_dim"] == size].groupby("parameter", sort=False)[column]
                mean, height = seeds.mean(), 0.8 / len(sizes)
                spread = np.abs([mean - seeds.min(), seeds.max() - mean])
                places = np.arange(len(names)) - 0.4 + (i + 0.5) * height
                axes.barh(places, mean, height, xerr=spread, color=style["color"], label=line)
        add_legend(figure)
        caption = (
            f"Relevance among {count} parameters, as in Fournier's figure 9, beside the direct"
            f" check. Each bar is the mean over the seeds, and its black line their range.{held}"
        )
        yield Plot(slug("relevance", count), caption, figure)


def embedding_plots(run: IdentifyRun) -> Iterator[Plot]:
    """Of the smallest embedding's first seed."""
    relevance, held = _first_point(run, run.relevance)
    for count, rows in relevance.groupby("n_params"):
        rows = rows[rows["key"] == rows.sort_values(["embedding_dim", "seed"])["key"].iloc[0]]
        component = rows.loc[rows["relevance"].idxmax(), "component"]
        rows = rows[rows["component"] == component]
        rows = rows.loc[rows["relevance"].nlargest(_PLANES).index.sort_values()]
        examples, names = run.table(rows["key"].iloc[0], "examples"), list(rows["parameter"])
        side = 1.05 * len(names) + 0.8
        figure = Figure((side + 0.9, side), layout="constrained")
        grid = figure.subplots(len(names), len(names), squeeze=False)
        colours = examples[f"z{component}"]
        for (i, j), axes in np.ndenumerate(grid):
            axes.set(xticks=[], yticks=[], xlim=(-1, 1))
            if i == j:
                profile = rows["profile"].iloc[i]
                axes.stairs(profile, np.linspace(-1, 1, len(profile) + 1), fill=True, color="#999")
                axes.set_ylim(0, 1.05 * np.stack(rows["profile"]).max())
            else:
                x, y = examples[names[j]], examples[names[i]]
                dots = axes.scatter(x, y, 6, colours, cmap=HEAT_COLOURS, lw=0, rasterized=True)
        for name, left, bottom in zip(names, grid[:, 0], grid[-1], strict=True):
            left.set_ylabel(name, fontsize=7)
            bottom.set_xlabel(name, fontsize=7)
        if len(names) > 1:
            figure.colorbar(dots, ax=grid, label="embedding", shrink=0.6)
        caption = (
            f"The embedding over each pair of the {len(names)} most relevant of {count} parameters,"
            " each across its range, as in Fournier's figures 7 and 8. The diagonal shows its"
            f" mean magnitude, which is flat where a parameter does not matter.{held}"
        )
        yield Plot(slug("embedding", count), caption, figure)
