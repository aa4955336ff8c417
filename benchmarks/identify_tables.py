"""The kinds of table that `results_page.py` makes of `identify`'s grids."""

import pandas as pd
from markdown_table import markdown

from orchestrator.api import load_results


def _spread(values: pd.Series, digits: int) -> str:
    """The mean over the seeds, with the lowest and the highest."""
    mean, low, high = (f"{x:,.{digits}f}" for x in values.agg(["mean", "min", "max"]))
    return "" if values.isna().all() else f"{mean} [{low}, {high}]"


def _with_variants(rows: pd.DataFrame) -> pd.DataFrame:
    sizes = rows["embedding_dim"].astype("string").radd(", size ").fillna("")
    return rows.assign(method="`" + rows["method"] + "`" + sizes)


def returns(run: str, grid: str) -> str:
    """A row for each method. On an arm, it has the success and the tracking error too."""
    methods = _with_variants(load_results(run, grid=grid)).groupby("method", sort=False)
    means = methods["mean_return"].mean()
    figures = {
        "return": methods["mean_return"].agg(_spread, 0),
        "of `oracle`'s": (means / means["`oracle`"]).map("{:.0%}".format),
        "identifier error": methods["osi_error"].agg(_spread, 2),
    }
    if methods["success_rate"].count().any():
        figures["success"] = methods["success_rate"].mean().map("{:.0%}".format)
        figures["tracking error"] = methods["tracking_error"].agg(_spread, 2)
    return markdown(pd.DataFrame(figures).reset_index(), 1)


def rounds(run: str, grid: str) -> str:
    """On one seed: each identifier's first round and its last, in each simulator."""
    rows = _with_variants(load_results(run, "identifier", grid=grid)).sort_values("osi_round")
    cells = rows.groupby(["n_params", "method", "simulator"])

    def change(column: str, digits: int) -> pd.DataFrame:
        first, last = (
            x.map(f"{{:,.{digits}f}}".format) for x in (cells[column].first(), cells[column].last())
        )
        return (
            (first + " → " + last)
            .unstack()[["mujoco", "dart"]]
            .set_axis(["MuJoCo", "DART"], axis=1)
        )

    parts = (
        change("mean_return", 0).add_prefix("return, "),
        change("osi_error", 2).add_prefix("error, "),
    )
    return markdown(pd.concat(parts, axis=1).rename_axis(["parameters", "method"]).reset_index(), 2)


def relevance(run: str, grid: str) -> str:
    """For an embedding of size 1: a row for each parameter."""
    parameters = load_results(run, "relevance", grid=grid).groupby("parameter", sort=False)
    figures = {
        "relevance": parameters["relevance"].agg(_spread, 3),
        "return lost when told wrong": parameters["return_lost"].agg(_spread, 0),
    }
    return markdown(pd.DataFrame(figures).reset_index(), 1)
