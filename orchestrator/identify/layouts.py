"""An `identify` grid's rows as tables for people."""

import pandas as pd

from orchestrator.runs.columns import SUCCESS, Quantity, groups
from orchestrator.runs.estimates import estimate_text, interval_note, over_seeds
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import name_cells
from orchestrator.runs.text_table import TextTable

RETURN = Quantity("mean_return", "return", form="{:z,.0f}")
IDENTIFIER_ERROR = Quantity("osi_error", "identifier error", "1 = guessing", form="{:.2f}", least=0)
RELEVANCE = Quantity("relevance", "relevance", "Wasserstein distance", form="{:.4f}", least=0)
RETURN_LOST = Quantity("return_lost", "return lost when told wrong", form="{:z,.1f}")


def variants(rows: pd.DataFrame) -> pd.Series:
    """Each row's method, with the size of its embedding."""
    sizes = rows["embedding_dim"].astype("str").radd(" ").fillna("")
    return rows["method"] + sizes


def _table(title: str, rows: pd.DataFrame, by: dict[str, str], shown: list[Quantity]) -> TextTable:
    """A line for each combination of the columns `by`, which have those headings."""
    found = [over_seeds(rows, list(by), quantity) for quantity in shown]
    columns = [
        [estimate_text(row, quantity) for row in estimates.assign(failed=0).itertuples()]
        for quantity, estimates in zip(shown, found, strict=True)
    ]
    first = found[0]
    seeds = [
        f"{e.seeds} ({e.failed} failed)" if e.failed else f"{e.seeds}" for e in first.itertuples()
    ]
    lines = zip(name_cells(first, list(by)), *columns, seeds, strict=True)
    headings = [quantity.heading if quantity.rate else quantity.label for quantity in shown]
    return TextTable(
        title,
        [*by.values(), *headings, "seeds"],
        [[*names, *texts] for names, *texts in lines],
        len(by),
        interval_note(first["seeds"]),
    )


def figure_texts(run: StoredRun, rows: pd.DataFrame, rounds: str | None = None) -> list[TextTable]:
    """The methods side by side, for each set of parameters and simulator. With `rounds`, the name
    of that column, each round has a line.
    """
    others = (IDENTIFIER_ERROR, SUCCESS, *run.metrics)
    shown = [RETURN, *(quantity for quantity in others if rows[quantity.name].notna().any())]
    by = {"variant": "method"} | {key: key for key in run.design.added}
    by |= {rounds: "round"} if rounds else {}
    return [
        _table(run.design.describe(axes), table, by, shown)
        for axes, table in groups(
            rows.assign(variant=variants(rows)), ["env", "n_params", "simulator"]
        )
    ]


def strongest_component(run: StoredRun, relevance: pd.DataFrame) -> pd.DataFrame:
    """A row for each parameter and seed. Seeds do not number their components alike."""
    each = ["env", "n_params", "embedding_dim", *run.design.added, "parameter", "seed"]
    return relevance.groupby(each, sort=False, as_index=False)[["relevance", "return_lost"]].max()


def relevance_texts(run: StoredRun, relevance: pd.DataFrame) -> list[TextTable]:
    tables, rows = [], strongest_component(run, relevance)
    for axes, table in groups(rows, ["env", "n_params", *run.design.added, "embedding_dim"]):
        size = axes.pop("embedding_dim")
        title = f"{run.design.describe(axes)}: relevance in an embedding of size {size}"
        tables.append(_table(title, table, {"parameter": "parameter"}, [RELEVANCE, RETURN_LOST]))
    return tables
