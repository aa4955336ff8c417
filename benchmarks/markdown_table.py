"""A table as the docs write it."""

import pandas as pd


def markdown(table: pd.DataFrame, names: int) -> str:
    """The first `names` columns stand to the left, and the figures to the right."""
    rule = ["---"] * names + ["--:"] * (table.shape[1] - names)
    rows = [table.columns, *table.fillna("").astype(str).to_numpy()]
    header, *body = (f"| {' | '.join(map(str, row))} |\n" for row in rows)
    return "".join([header, f"|{'|'.join(rule)}|\n", *body])
