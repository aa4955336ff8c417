"""An `identify` run's rows as tables for people."""

import pandas as pd

from orchestrator.runs.intervals import bootstrap_interval
from orchestrator.runs.text_table import MISSING, TextTable

#: Each figure's heading, and how it is written.
_FIGURES = {
    "mean_return": ("return", "{:,.0f}"),
    "osi_error": ("identifier error", "{:.2f}"),
    "success_rate": ("success", "{:.3f}"),
    "tracking_error": ("tracking error", "{:.3f}"),
}


def variants(rows: pd.DataFrame) -> pd.Series:
    """Each row's method, with the size of its embedding."""
    sizes = rows["embedding_dim"].astype("str").radd(" ").fillna("")
    return rows["method"] + sizes


def _over_seeds(values: pd.Series, form: str) -> str:
    found = values.dropna().to_numpy(float)
    if len(found) < 2:
        return form.format(found[0]) if len(found) else MISSING
    return f"{form} [{form}, {form}]".format(found.mean(), *bootstrap_interval(found))


def _figure_tables(rows: pd.DataFrame, by: list[str], names: list[str]) -> list[TextTable]:
    rows, tables = rows.assign(variant=variants(rows)), []
    figures = {name: shown for name, shown in _FIGURES.items() if rows[name].notna().any()}
    header = [*names, *(heading for heading, _ in figures.values()), "seeds"]
    for (env, count, simulator), table in rows.groupby(
        ["env", "n_params", "simulator"], sort=False
    ):
        lines = []
        for keys, seeds in table.groupby(by, sort=False):
            failed = (seeds["status"] == "failed").sum()
            texts = [_over_seeds(seeds[name], form) for name, (_, form) in figures.items()]
            counted = f"{len(seeds) - failed}" + (f" ({failed} failed)" if failed else "")
            lines.append([*map(str, keys), *texts, counted])
        tables.append(TextTable(f"{env}, {count} parameters, in {simulator}", header, lines))
    return tables


def return_tables(results: pd.DataFrame) -> list[TextTable]:
    return _figure_tables(results, ["variant"], ["method"])


def identifier_tables(rounds: pd.DataFrame) -> list[TextTable]:
    return _figure_tables(rounds, ["variant", "osi_round"], ["method", "round"])


def strongest_component(relevance: pd.DataFrame) -> pd.DataFrame:
    """A row for each parameter and seed. Seeds do not number their components alike."""
    each = ["env", "n_params", "embedding_dim", "parameter", "seed"]
    return relevance.groupby(each, sort=False, as_index=False)[["relevance", "return_lost"]].max()


def relevance_tables(relevance: pd.DataFrame) -> list[TextTable]:
    tables, header = [], ["parameter", "relevance", "return lost when told wrong"]
    groups = strongest_component(relevance).groupby(
        ["env", "n_params", "embedding_dim"], sort=False
    )
    for (env, count, size), table in groups:
        lines = [
            [
                name,
                _over_seeds(seeds["relevance"], "{:.4f}"),
                _over_seeds(seeds["return_lost"], "{:z,.1f}"),
            ]
            for name, seeds in table.groupby("parameter", sort=False)
        ]
        title = f"{env}, {count} parameters: relevance in an embedding of size {size}"
        tables.append(TextTable(title, header, lines))
    return tables
