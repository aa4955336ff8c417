"""The results as tables for people: source-by-target matrices, and a comparison of the methods."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from orchestrator.runs.intervals import bootstrap_interval
from orchestrator.runs.text_table import MISSING, TextTable

#: The columns that tell one matrix from another.
MATRIX_AXES = ["task", "method", "alignment", "stage", "delay_mode", "delay_s"]


class Entry(NamedTuple):
    """One cell over its seeds. The interval is Wilson's for one seed, else a bootstrap's."""

    mean: float
    low: float
    high: float
    seeds: int
    failed: int


def entries(matrix: pd.DataFrame, column: str) -> dict[tuple[str, str], Entry]:
    """The entries of one matrix, by source and target."""
    values, lows, highs = (matrix[name].to_numpy(float) for name in (column, "ci_low", "ci_high"))
    found = {}
    for pair, rows in matrix.groupby(["source", "target"], sort=False).indices.items():
        ok = rows[~np.isnan(values[rows])]
        low = high = np.nan
        if len(ok) > 1:
            low, high = bootstrap_interval(values[ok])
        elif len(ok) and column == "success_rate":
            low, high = lows[ok[0]], highs[ok[0]]
        mean = values[ok].mean() if len(ok) else np.nan
        found[pair] = Entry(mean, low, high, len(ok), len(rows) - len(ok))
    return found


def method_name(method: str, alignment: str) -> str:
    return f"{method} ({alignment})" if alignment else method


def percent(rate: float) -> str:
    """To one decimal, and 100.0 only if no episode failed."""
    return f"{min(100 * rate, 99.9 if rate < 1 else 100):.1f}"


def entry_text(entry: Entry | None, column: str) -> str:
    if entry is None:
        return MISSING
    if not entry.seeds:
        return "failed"
    number = percent if column == "success_rate" else "{:.3f}".format
    text = number(entry.mean)
    if entry.seeds > 1:
        text += f" [{number(entry.low)}, {number(entry.high)}]"
    return text + (f" ({entry.failed} failed)" if entry.failed else "")


def matrix_title(
    task: str, method: str, alignment: str, stage: str, mode: str, delay: float
) -> str:
    return f"{task}, {method_name(method, alignment)}, {stage}, {mode}, delay {delay:g} s"


def matrix_axes(matrix: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The sources and the targets."""
    sources, targets = (list(matrix[axis].unique()) for axis in ("source", "target"))
    # Fine-tuned matrices have no diagonal, which would otherwise put the first robot last.
    targets.sort(key=lambda name: sources.index(name) if name in sources else len(sources))
    return sources, targets


def matrix_tables(results: pd.DataFrame) -> Iterator[TextTable]:
    for axes_values, matrix in results.groupby(MATRIX_AXES, sort=False):
        title, (sources, targets) = matrix_title(*axes_values), matrix_axes(matrix)
        for column, what in (("success_rate", "success (%)"), ("tracking_error", "tracking error")):
            if column == "success_rate" or matrix[column].notna().any():
                found = entries(matrix, column)
                rows = [
                    [s, *(entry_text(found.get((s, t)), column) for t in targets)] for s in sources
                ]
                yield TextTable(f"{title}: {what}", ["source \\ target", *targets], rows)


def method_table(results: pd.DataFrame) -> TextTable | None:
    """The methods side by side, over the transfers (for `scratch`, over the targets), at the
    shortest delay. None where there is one method and no fine-tuning.
    """
    ok = results[results["status"] == "ok"]
    if ok.groupby(["method", "alignment", "stage"]).ngroups < 2:
        return None
    ok = ok[(ok["source"] != ok["target"]) | (ok["method"] == "scratch")]
    delay = ok["delay_s"].min()
    rows = []
    groups = ok[ok["delay_s"] == delay].groupby(
        ["task", "delay_mode", "method", "alignment"], sort=False
    )
    for (task, mode, method, alignment), cells in groups:
        before, after = (cells[cells["stage"] == stage] for stage in ("zero-shot", "fine-tuned"))
        zero_shot, final = (None, before) if method == "scratch" else (before, after)
        row = [task, mode, method_name(method, alignment), _mean_rate(zero_shot), _mean_rate(final)]
        rows.append([*row, _mean_steps(final["steps_to_95"])])
    header = ["task", "delay mode", "method", "zero-shot (%)", "final (%)", "target steps to 95%"]
    return TextTable(f"Methods on the target, delay {delay:g} s", header, rows, 3) if rows else None


def _mean_rate(cells: pd.DataFrame | None) -> str:
    return MISSING if cells is None or cells.empty else percent(cells["success_rate"].mean())


def _mean_steps(steps: pd.Series) -> str:
    if steps.isna().all():
        return "never" if len(steps) else MISSING
    never = f" ({steps.isna().sum()} of {len(steps)} never)" if steps.isna().any() else ""
    return f"{steps.mean():,.0f}{never}"


def result_tables(results: pd.DataFrame) -> list[TextTable]:
    comparison = method_table(results)
    return [*matrix_tables(results), *([comparison] if comparison else [])]


def alignment_tables(alignments: pd.DataFrame) -> list[TextTable]:
    errors = alignments.groupby(["robot", "alignment"], sort=False)
    means = errors[["cross_decoding_error", "reconstruction_error"]].mean()
    rows = [[*names, *(f"{error:.3f}" for error in row)] for names, row in means.iterrows()]
    title = "Held-out error, as a share of the states' spread"
    header = ["robot", "alignment", "cross-decoding", "reconstruction"]
    return [TextTable(title, header, rows, 2)] if rows else []
