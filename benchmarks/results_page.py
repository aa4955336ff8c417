"""Measures the results page again: runs the grids in `results/`, and rewrites the page's tables.

    python benchmarks/results_page.py RUN [GRID...] [--tables-only]

A table stands between `<!-- GRID KIND [AXIS] -->` and `<!-- end -->` in any page of `docs/`. The
kinds are the functions in `KINDS`. A grid that RUN lacks keeps its table. The current folder must
hold the makers' descriptions of Kinova's Gen3 and the SO-101, as `gen3.urdf` and `so101.urdf`.
"""

import argparse
import re
import sys
from pathlib import Path

import pandas as pd
from identify_tables import relevance, returns, rounds
from markdown_table import markdown

from orchestrator.api import list_grids, load_results, run_grid, run_identify
from orchestrator.report.style import STYLE, add_legend, line_styles, panels
from orchestrator.studies import open_run

ROOT = Path(__file__).parent.parent
CONFIGS = Path(__file__).with_name("results")
TABLE = re.compile(r"(<!-- (?!end)([\w-]+) (\w+) ?([\w. -]*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def percent(rate: float) -> str:
    return f"{min(100 * rate, 99.9 if rate < 1 else 100):.1f}"


def estimate(mean: float, low: float, high: float, seeds: float) -> str:
    return percent(mean) + (f" [{percent(low)}, {percent(high)}]" if seeds > 1 else "")


def estimates(run: str, grid: str) -> pd.DataFrame:
    """The grid's summary, with each row's success and interval as `text`."""
    summary = load_results(run, "summary", grid=grid)
    parts = summary[["success_rate", "ci_low", "ci_high", "seeds"]].to_numpy(float)
    return summary.assign(text=[estimate(*row) for row in parts])


def overview(run: str, grid: str, *axes: str) -> str:
    """A row for each task and value of `axes`: its transfers, and its sources on themselves."""
    axes, table = ["task", *axes], estimates(run, grid)
    results = load_results(run, grid=grid)
    own = results[results["source"] == results["target"]]
    own = pd.concat([own, own.assign(task="all")]).groupby(axes)
    table = table.join(own.agg(source=("success_rate", "min"), steps=("train_steps", "mean")), axes)
    figures = {
        "transfers": table["text"],
        "weakest transfer": table["weakest"].map(percent),
        "weakest source, any seed": table["source"].map(percent),
        "steps for a module": table["steps"].round(-3).map("{:,.0f}".format),
    }
    return markdown(table[axes].assign(**figures), len(axes))


def crossed(run: str, grid: str, across: str, *down: str) -> str:
    """The transfers' success, with a column for each value of `across`."""
    table = estimates(run, grid)
    if "task" in down:
        table = table[table["task"] != "all"]  # Its tasks may differ from column to column.
    wide = table.pivot_table("text", list(down), across, aggfunc="first", sort=False)
    return markdown(wide.reset_index(), len(down))


def changes(run: str, grid: str, across: str) -> str:
    """For a sweep of one setting at a time: a row for each change from the first values."""
    table, sweep = estimates(run, grid), open_run(run, grid).record.sweep
    table["change"] = [
        next((f"`{k}={str(row[k]).lower()}`" for k in sweep if row[k] != sweep[k][0]), "none")
        for row in table.to_dict("records")
    ]
    wide = table.pivot_table("text", "change", across, aggfunc="first", sort=False)
    return markdown(wide.reset_index(), 1)


def moves(run: str, grid: str) -> str:
    """For a sweep of one setting over two values: the means, and the most that one cell moves."""
    (key,) = open_run(run, grid).record.sweep
    cells = load_results(run, grid=grid).pivot_table(
        "success_rate", ["task", "source", "target", "seed"], key, sort=False
    )
    table = cells.groupby("task", sort=False).mean().map(percent).add_prefix(f"{key}=")
    moved = cells.diff(axis=1).abs().max(axis=1).groupby("task").max()
    return markdown(table.assign(**{"largest move of a cell": moved.map(percent)}).reset_index(), 1)


def costs(run: str, *grids: str) -> str:
    """A row for each method and alignment of the grids, over all their tasks."""
    rows = pd.concat([load_results(run, "methods", grid=grid) for grid in grids])
    rows = rows[rows["task"] == "all"].drop_duplicates(["method", "alignment"])

    def success(name: str) -> list[str]:
        parts = rows[[f"{name}_{part}" for part in ("mean", "low", "high", "seeds")]]
        return ["" if row[-1] == 0 else estimate(*row) for row in parts.to_numpy(float)]

    def whole(column: str, digits: int = 0) -> list[str]:
        return ["" if pd.isna(n) else f"{round(n, digits):,.0f}" for n in rows[column]]

    figures = {
        "zero-shot": success("zero_shot"),
        "after training on the target": success("final"),
        "steps on the target": whole("target_steps", -3),
        "of those, to 95%": whole("steps_to_95_mean", -3),
        "bases, CPU s": whole("bases_cpu_s"),
        "training, CPU s": whole("training_cpu_s"),
    }
    return markdown(rows[["method", "alignment", "needs"]].assign(**figures), 3)


def curves(run: str, grid: str, lines: str) -> str:
    """For such a sweep: a picture with a panel for each setting."""
    import matplotlib

    table, sweep = estimates(run, grid), open_run(run, grid).record.sweep
    styles = line_styles(table[lines])
    with matplotlib.rc_context(STYLE):
        figure, axes_list = panels(len(sweep), columns=3)
        for axes, key in zip(axes_list, sweep, strict=True):
            others = [table[other] == values[0] for other, values in sweep.items() if other != key]
            axes.set(xlabel=key, ylabel="success (%)", ylim=(-3, 103))
            for line, points in table[pd.concat(others, axis=1).all(axis=1)].groupby(lines):
                mean, low, high = 100 * points[["success_rate", "ci_low", "ci_high"]].to_numpy().T
                axes.plot(points[key], mean, marker="o", label=line, **styles[line])
                axes.fill_between(
                    points[key], low, high, color=styles[line]["color"], alpha=0.12, lw=0
                )
        add_legend(figure)
        figure.savefig(ROOT / "docs" / "images" / f"{grid}.png", dpi=90)
    return f"![Success against each swept setting, by {lines}](images/{grid}.png)\n"


def tracking(run: str, grid: str) -> str:
    """The gutter's tracking error on the targets, with a column for each delay."""
    cells = load_results(run, grid=grid).query("task == 'gutter' and source != target")
    errors = cells.pivot_table("tracking_error", "delay_mode", "delay_s", sort=False)
    return markdown(errors.map("{:.3f}".format).reset_index(), 1)


def targets(run: str, grid: str) -> str:
    """On one seed: a row for each task and source, and a column for each target."""
    cells = load_results(run, grid=grid)
    rates = cells.pivot_table(
        "success_rate", ["task", "source", "train_steps"], "target", sort=False
    )
    table = rates.map(percent).reset_index()
    steps = table.pop("train_steps").map("{:,}".format)
    return markdown(table.assign(steps=steps), 2)


KINDS = {
    kind.__name__: kind
    for kind in (
        overview,
        crossed,
        changes,
        moves,
        costs,
        curves,
        tracking,
        targets,
        returns,
        rounds,
        relevance,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("grids", nargs="*", default=sorted(p.stem for p in CONFIGS.glob("*.yaml")))
    parser.add_argument("--tables-only", action="store_true")
    arguments = parser.parse_args()
    sys.path.append(str(ROOT / "examples"))
    for grid in () if arguments.tables_only else arguments.grids:
        start = run_identify if grid.startswith("identify") else run_grid
        start(config=CONFIGS / f"{grid}.yaml", name=grid, out=arguments.run)
    measured = set(list_grids(arguments.run)["name"]) & set(arguments.grids)

    def rewritten(match: re.Match) -> str:
        opening, grid, kind, axes, end = match.groups()
        if grid not in measured:
            return match[0]
        return opening + KINDS[kind](arguments.run, grid, *axes.split()) + end

    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(TABLE.sub(rewritten, page.read_text()))


if __name__ == "__main__":
    main()
