"""Plots of what the steps stored besides the table: curves and traces."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from envs.workspace import CONTROL_PERIOD
from orchestrator.report.style import Plot, add_legend, line_styles, panels, slug
from orchestrator.report.trends import held_text, hold, with_lines
from orchestrator.runs.columns import SUCCESS, Column, groups
from orchestrator.transfer.results import Run

_VARIANT = ["method", "alignment"]
_TRAININGS = {"train": "Learning on each source", "finetune": "Fine-tuning on each target"}


def _curves(run: Run, name: str, caption: str, points: pd.DataFrame, panel: list[str]) -> Plot:
    """`points` have a `line`, `steps`, a `rate` and a `key`. A line's keys are averaged."""
    styles, by_panel = line_styles(points["line"]), groups(points, panel)
    figure, axes_list = panels(len(by_panel))
    for axes, (title, of_panel) in zip(axes_list, by_panel, strict=True):
        axes.set(title=run.design.describe(title), ylabel=SUCCESS.heading, ylim=(-3, 103))
        axes.set_xlabel("control steps (thousands)")
        for line, of_line in of_panel.groupby("line", sort=False):
            # A run that stopped early keeps its last value.
            rates = of_line.pivot_table("rate", "steps", "key").ffill().mean(axis=1)
            axes.plot(rates.index / 1000, 100 * rates, marker=".", label=line, **styles[line])
        axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
    add_legend(figure)
    return Plot(name, caption, figure)


def _settings(run: Run) -> list[str]:
    """The conditions that a learning curve's panel and title do not give."""
    return [name for name in run.design.conditions if name in ("setup", *run.record.sweep)]


def learning_curves(run: Run) -> Iterator[Plot]:
    points = run.tables()["curves"].rows.rename(columns={"validation_success": "rate"})
    if "rate" not in points:
        return
    for axes, rows in groups(points.dropna(subset="rate"), ["training", *_VARIANT]):
        stage = axes.pop("training")
        variant, robot = run.design.describe(axes), "source" if stage == "train" else "target"
        swept = [name for name in _settings(run) if rows[name].nunique() > 1]
        rows, held = with_lines(rows, run.design, swept or [robot])
        if rows["line"].nunique() == 1:
            rows["line"] = rows[robot].fillna(rows["source"])
        caption = (
            f"{_TRAININGS.get(stage, stage)}, {variant}: validation episodes, averaged over the"
            f" {'robots and ' if swept else ''}seeds.{held}"
        )
        yield _curves(run, slug(stage, variant), caption, rows, ["task", "delay_mode"])


def along_training(run: Run) -> Iterator[Plot]:
    cells = [c for c in run.record.details.get("along_training", ()) if c["key"] in run.manifests]
    names = ["task", *_VARIANT, "source", "target", "delay_mode", "key"]
    rows = run.frame(cells, [Column(name, "str") for name in names])
    rows, held = hold(rows, [key for key in run.record.sweep if key not in (*names, "seed")])
    for axes, of_variant in groups(rows, [*_VARIANT, "delay_mode"]):
        points = pd.concat(
            run.table(cell.key, "success")
            .rename(columns={"success_rate": "rate"})
            .assign(task=cell.task, source=f"trained on {cell.source}")
            .assign(line=f"on {cell.target}", key=cell.key)
            for cell in of_variant.itertuples()
        )
        variant = run.design.describe(axes)
        caption = (
            f"Source against targets along training, {variant}. No module is chosen by it."
            f"{held_text(run.design, held)}"
        )
        yield _curves(run, slug("along-training", variant), caption, points, ["task", "source"])


def gutter_plots(run: Run) -> Iterator[Plot]:
    cells = run.scored[(run.scored["task"] == "gutter") & (run.scored["status"] == "ok")]
    if cells.empty:
        return
    shown = ("delay_s", "delay_mode")
    cells, held = hold(cells, [name for name in run.design.axes if name not in shown])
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
        "The ball in the gutter's first episode. A line ends where the ball falls off."
        f"{held_text(run.design, held)}"
    )
    yield Plot("gutter-trajectories", caption, figure)
