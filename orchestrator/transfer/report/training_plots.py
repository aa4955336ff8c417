"""Plots of what the steps stored besides the table: curves, latents and traces."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from envs.workspace import CONTROL_PERIOD
from orchestrator.report.style import Plot, add_legend, line_styles, panels, slug
from orchestrator.transfer.matrices import method_name
from orchestrator.transfer.results import Run

_STEPS = "control steps (thousands)"


def _curves(name: str, caption: str, points: list[pd.DataFrame], label: str) -> Iterator[Plot]:
    """`points` have a `panel`, a `line`, `steps` and a `rate`; a line's seeds are averaged."""
    if not points:
        return
    frame = pd.concat(points).dropna(subset="rate")
    styles, by_panel = line_styles(frame["line"]), frame.groupby("panel", sort=False)
    figure, axes_list = panels(by_panel.ngroups)
    for axes, (panel, of_panel) in zip(axes_list, by_panel, strict=True):
        axes.set(title=panel, xlabel=_STEPS, ylabel=label, ylim=(-3, 103))
        for line, of_line in of_panel.groupby("line", sort=False):
            # A run that stopped early keeps its last value.
            rates = of_line.pivot_table("rate", "steps", "key").ffill().mean(axis=1)
            axes.plot(rates.index / 1000, 100 * rates, marker=".", label=line, **styles[line])
        axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
    add_legend(figure)
    yield Plot(name, caption, figure)


def learning_curves(run: Run) -> Iterator[Plot]:
    points: dict[tuple[str, str], dict[str, pd.DataFrame]] = {}
    for cell in run.cells[run.cells["status"] == "ok"].itertuples():
        key = run.manifests[cell.key].inputs["module"]
        stage = run.manifests[key].stage if key in run.manifests else ""
        variant = method_name(cell.method, cell.alignment)
        if stage in ("train", "finetune") and key not in points.setdefault((stage, variant), {}):
            curve = run.table(key, "curve").rename(columns={"validation_success": "rate"})
            line = cell.source if stage == "train" else f"to {cell.target}"
            points[stage, variant][key] = curve.assign(
                panel=f"{cell.task}, {cell.delay_mode}", line=line, key=key
            )
    for (stage, variant), curves in points.items():
        what = "Learning on each source" if stage == "train" else "Fine-tuning on each target"
        caption = f"{what}, {variant}: validation episodes, averaged over the runs."
        yield from _curves(slug(stage, variant), caption, list(curves.values()), "success (%)")


def along_training(run: Run) -> Iterator[Plot]:
    points: dict[tuple[str, str], list[pd.DataFrame]] = {}
    for cell in run.record.details["along_training"]:
        if cell["key"] in run.manifests:
            frame = run.table(cell["key"], "success").rename(columns={"success_rate": "rate"})
            panel = f"{cell['task']}, trained on {cell['source']}"
            variant = method_name(cell["method"], cell["alignment"])
            frame = frame.assign(panel=panel, line=f"on {cell['target']}", key=cell["key"])
            points.setdefault((variant, cell["delay_mode"]), []).append(frame)
    for (variant, mode), frames in points.items():
        caption = (
            f"Source against targets along training, {variant}, {mode}. No module is chosen by it."
        )
        yield from _curves(slug("along-training", variant, mode), caption, frames, "success (%)")


def latent_plots(run: Run) -> Iterator[Plot]:
    for alignment, fitted in run.alignments().groupby("alignment", sort=False):
        fitted = fitted[fitted["seed"] == fitted["seed"].min()]
        latents = {}
        for robot in fitted.itertuples():
            table = run.table(robot.key, "latents")
            latents[robot.robot] = (
                table[table["side"] == robot.side].drop(columns="side").to_numpy()
            )
        pooled = np.vstack(list(latents.values()))
        components = np.linalg.svd(pooled - pooled.mean(axis=0), full_matrices=False).Vh[:2]
        figure, (axes,) = panels(1)
        figure.set_size_inches(5, 4)
        axes.set(xlabel="first component (latent units)", ylabel="second component (latent units)")
        for i, (name, style) in enumerate(line_styles(latents).items()):
            x, y = components @ (latents[name] - pooled.mean(axis=0)).T
            marker = "o+x1234"[i % 7]
            axes.plot(x, y, marker, color=style["color"], label=name, mfc="none", ms=5, mew=0.6)
        add_legend(figure)
        caption = (
            f"Held-out states in the shared space ({alignment}-aligned, first seed), by PCA."
            " Where the robots' marks coincide, their bases agree."
        )
        yield Plot(slug("latents", alignment), caption, figure)


def latent_size_plots(run: Run) -> Iterator[Plot]:
    errors = run.alignments(run.record.details.get("latent_sizes", []))
    if errors.empty:
        return
    errors["line"] = errors["robot"] + " (" + errors["alignment"] + ")"
    figure, (axes,) = panels(1)
    axes.set(xlabel="latent size (dimensions)", ylabel="error (share of the states' spread)")
    axes.set_xticks(errors["latent_size"].unique())
    for line, style in line_styles(errors["line"]).items():
        mean = errors[errors["line"] == line].groupby("latent_size")["reconstruction_error"].mean()
        axes.plot(mean, marker="o", label=line, **style)
    add_legend(figure)
    yield Plot("latent-size", "Held-out reconstruction error against the latent size.", figure)


def gutter_plots(run: Run) -> Iterator[Plot]:
    cells = run.cells[(run.cells["task"] == "gutter") & (run.cells["status"] == "ok")]
    if cells.empty:
        return
    across = cells[cells["source"] != cells["target"]]
    first = (across if len(across) else cells).iloc[0]
    same = ["method", "alignment", "source", "target", "stage", "seed"]
    cells = cells[(cells[same] == first[same]).all(axis=1)]
    styles, by_delay = line_styles(cells["delay_mode"]), cells.groupby("delay_s")
    figure, axes_list = panels(by_delay.ngroups)
    for axes, (delay, of_delay) in zip(axes_list, by_delay, strict=True):
        axes.set(title=f"delay {delay:g} s", xlabel="time (s)", ylabel="ball (gutter lengths)")
        for cell in of_delay.itertuples():
            episode = run.table(cell.key, "episodes").iloc[0]
            trace = episode["ball_trace"]
            times = CONTROL_PERIOD * np.arange(len(trace))
            axes.plot(times, trace, label=cell.delay_mode, **styles[cell.delay_mode])
        axes.axhline(episode["y"], color="black", linestyle=":", linewidth=1, label="goal")
        axes.set_ylim(0, 1)
    add_legend(figure)
    caption = (
        f"The ball in the gutter's first episode, {first['source']} to {first['target']}."
        " A line ends where the ball falls off."
    )
    yield Plot("gutter-trajectories", caption, figure)
