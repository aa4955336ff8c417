"""The `alignments` table: how well each robot's bases fit, on held-out states."""

from typing import Any

import pandas as pd

from orchestrator.runs.columns import Column, Quantity
from orchestrator.runs.estimates import estimate_text, interval_note, over_seeds
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.text_table import TextTable, labelled_table

_SPREAD = "share of the states' spread"
ERRORS = (
    Quantity("cross_decoding_error", "cross-decoding error", _SPREAD, least=0),
    Quantity("reconstruction_error", "reconstruction error", _SPREAD, least=0),
)
_COLUMNS = (
    Column("robot", "str"),
    Column("alignment", "str"),
    Column("seed", "int64"),
    Column("latent_size", "Int64"),
    *(Column(error.name) for error in ERRORS),
    *(Column(name, "str") for name in ("side", "key", "method", "grid")),
)


def alignment_rows(run: StoredRun, entries: list[dict[str, Any]] | None = None) -> pd.DataFrame:
    """A row for each robot, method, alignment and seed, with every scalar figure of its step.

    A figure that the step has for each of its two sides is the robot's own.
    """
    rows, columns = [], list(_COLUMNS)
    for entry in run.record.details["bases"] if entries is None else entries:
        if manifest := run.manifests.get(entry["key"]):
            figures = {
                name: value.get(entry["side"]) if isinstance(value, dict) else value
                for name, value in manifest.figures.items()
            }
            scalars = {name: v for name, v in figures.items() if isinstance(v, int | float)}
            rows.append(scalars | entry)
            columns += [Column(name, "str") for name in ("setup",) if name in entry]
            columns += [Column(name) for name in scalars if name not in entry]
    return run.frame(rows, list(dict.fromkeys(columns)))


def alignment_axes(run: StoredRun, rows: pd.DataFrame) -> list[str]:
    """The columns that tell bases apart, but for the seed. Swept settings that change none of the
    bases, such as the evaluation's, are not among them.
    """
    swept = [key for key in run.record.sweep if key != "seed"]
    every = set(rows["key"])
    changing = [
        key
        for key in swept
        if any(set(keys) != every for _, keys in rows.groupby(key, dropna=False)["key"])
    ]
    own = [name for name in ("robot", "method", "alignment", "setup") if name in rows]
    return list(dict.fromkeys([*own, *changing]))


def alignment_texts(run: StoredRun) -> list[TextTable]:
    rows = alignment_rows(run)
    if rows.empty:
        return []
    axes = alignment_axes(run, rows)
    known = {*(column.name for column in _COLUMNS), *axes, *run.record.sweep}
    others = [
        Quantity(name, name.replace("_", " "), form="{:z,.3g}")
        for name in rows
        if name not in known
    ]
    figures = {}
    for quantity in (*ERRORS, *others):
        estimates = over_seeds(rows, axes, quantity)
        if quantity in others:
            estimates["seeds"] = estimates["seeds"].clip(upper=1)
        figures[quantity.label] = [estimate_text(row, quantity) for row in estimates.itertuples()]
    note = f"Errors are on held-out states, as a {_SPREAD}."
    note += f" {interval_note(pd.Series(rows['seed'].nunique()))}"
    return [labelled_table("The bases", run.design, estimates[axes], figures, note)]
