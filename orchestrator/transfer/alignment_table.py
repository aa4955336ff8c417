"""The `alignments` table: how well each robot's bases fit, on held-out states."""

from typing import Any

import pandas as pd
from pandas.api.types import is_string_dtype

from orchestrator.runs.columns import Column, Quantity
from orchestrator.runs.estimates import estimate_text, interval_note, over_seeds
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import labelled_table
from orchestrator.runs.text_table import MISSING, TextTable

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
    declared = {*(column.name for column in columns), *run.record.sweep, "preset"}
    for entry in run.record.details["bases"] if entries is None else entries:
        if manifest := run.manifests.get(entry["key"]):
            figures = {
                name: value.get(entry["side"]) if isinstance(value, dict) else value
                for name, value in manifest.figures.items()
            }
            scalars = {name: v for name, v in figures.items() if isinstance(v, int | float)}
            rows.append(scalars | entry)
            columns += [Column(name, "str") for name in entry if name not in declared]
            columns += [Column(name) for name in scalars if name not in entry]
    return run.frame(rows, list(dict.fromkeys(columns)))


def alignment_axes(run: StoredRun, rows: pd.DataFrame) -> list[str]:
    """The columns that tell bases apart, but for the seed. Swept settings that change none of the
    bases, such as the evaluation's, are not among them.
    """
    # Whatever else the plan says of the bases in words, such as their set-up.
    declared = {*(column.name for column in _COLUMNS), *run.record.sweep}
    words = [name for name in rows if name not in declared and is_string_dtype(rows[name])]
    own = ["robot", "method", "alignment", *words]
    swept = [key for key in run.record.sweep if key in run.design.conditions]

    def changes_bases(key: str) -> bool:
        others = [*own, "seed", *(other for other in swept if other != key)]
        return bool((rows.groupby(others, dropna=False)["key"].nunique() > 1).any())

    return [*own, *filter(changes_bases, swept)]


def alignment_texts(run: StoredRun) -> list[TextTable]:
    rows = alignment_rows(run)
    if rows.empty:
        return []
    axes = alignment_axes(run, rows)
    known = {*(column.name for column in _COLUMNS), *axes, *run.record.sweep}
    figures, bases = {}, rows.groupby(axes, sort=False, dropna=False)
    for error in ERRORS:
        if rows[error.name].notna().any():
            estimates = over_seeds(rows, axes, error).itertuples()
            figures[error.label] = [estimate_text(row, error) for row in estimates]
    for name in rows.columns.difference(list(known), sort=False):
        ranges = bases[name].agg(["min", "max"]).to_numpy()
        figures[name.replace("_", " ")] = [_range_text(*ends) for ends in ranges]
    note = f"Errors are on held-out states, as a {_SPREAD}."
    note += f" {interval_note(pd.Series(rows['seed'].nunique()))}"
    note += " Other figures run from the lowest seed to the highest." * (rows["seed"].nunique() > 1)
    return [
        labelled_table("The bases", run.design, rows.drop_duplicates(axes)[axes], figures, note)
    ]


def _range_text(low: float, high: float) -> str:
    ends = dict.fromkeys(
        f"{end:z,.0f}" if abs(end) >= 100 else f"{end:z.3g}" for end in (low, high)
    )
    return MISSING if pd.isna(low) else " to ".join(ends)
