"""Plots of the robots' bases: their shared states, and their errors against swept settings."""

from collections.abc import Iterator

import numpy as np

from orchestrator.report.style import Plot, add_legend, line_styles, panels, slug
from orchestrator.report.trends import held_text, hold, trend
from orchestrator.runs.columns import groups
from orchestrator.transfer.alignment_table import ERRORS, alignment_axes, alignment_rows
from orchestrator.transfer.results import Run


def shared_state_plots(run: Run) -> Iterator[Plot]:
    rows = alignment_rows(run)
    rows = rows.loc[["latents.parquet" in run.manifests[key].files for key in rows["key"]]]
    own = ["robot", "method", "alignment"]
    for variant, fitted in groups(rows, own[1:]):
        fitted, held = hold(fitted, alignment_axes(run, fitted)[len(own) :])
        states = {}
        for robot in hold(fitted, ["seed"])[0].drop_duplicates("robot").itertuples():
            table = run.table(robot.key, "latents")
            states[robot.robot] = table[table["side"] == robot.side].drop(columns="side").to_numpy()
        pooled = np.vstack(list(states.values()))
        if min(pooled.shape) < 2 or not np.isfinite(pooled).all():
            continue
        components = np.linalg.svd(pooled - pooled.mean(axis=0), full_matrices=False).Vh[:2]
        figure, (axes,) = panels(1)
        figure.set_size_inches(5, 4)
        axes.set(xlabel="first component", ylabel="second component")
        for i, (name, style) in enumerate(line_styles(states).items()):
            x, y = components @ (states[name] - pooled.mean(axis=0)).T
            marker = "o+x1234"[i % 7]
            axes.plot(x, y, marker, color=style["color"], label=name, mfc="none", ms=5, mew=0.6)
        add_legend(figure)
        caption = (
            f"Held-out states in the shared space of {run.design.describe(variant)}, by PCA, for"
            f" the first seed.{held_text(run.design, held)} Where the robots' marks coincide, their"
            " bases agree."
        )
        method = "" if variant["method"] == "latent" else variant["method"]
        yield Plot(slug("latents", method, variant["alignment"]), caption, figure)


def error_plots(run: Run) -> Iterator[Plot]:
    """Against each swept setting that changes the bases."""
    rows = alignment_rows(run)
    axes = alignment_axes(run, rows)
    swept = [key for key in axes if key in run.record.sweep]
    if sizes := run.record.details.get("latent_sizes"):
        # Format 1 varied the size of the founders' bases alone, outside the results.
        rows, swept = alignment_rows(run, sizes), ["latent_size"]
    lines = [name for name in axes if name != "robot"]
    for key in swept:
        for error in ERRORS:
            short = error._replace(unit="")
            remark = f" It is on held-out states, as a {error.unit}."
            yield from trend(rows, run.design, short, key, "robot", lines, remark=remark)
