"""A table's rows for programs, and their arrangement for people."""

from collections.abc import Callable, Sequence
from functools import cached_property

import pandas as pd

from orchestrator.runs.columns import Design, value_text, varying
from orchestrator.runs.text_table import MISSING, TextTable


class Table:
    """Neither its rows nor its texts are worked out until they are asked for."""

    def __init__(
        self, rows: Callable[[], pd.DataFrame], texts: Callable[[], list[TextTable]] | str
    ) -> None:
        """`texts` arranges it for people, or is the title under which its rows are shown as is."""
        self._rows, self._texts = rows, texts

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self._rows()

    def texts(self) -> list[TextTable]:
        if not isinstance(self._texts, str):
            return self._texts()
        header = list(self.rows)
        return [TextTable(self._texts, header, name_cells(self.rows, header), len(header))]


def name_cells(rows: pd.DataFrame, columns: Sequence[str]) -> list[list[str]]:
    return [
        [MISSING if pd.isna(value) or value == "" else value_text(value) for value in row]
        for row in rows[list(columns)].to_numpy(object)
    ]


def labelled_table(
    title: str,
    design: Design,
    axes: pd.DataFrame,
    figures: dict[str, list[str]],
    note: str = "",
    words: dict[str, list[str]] | None = None,
) -> TextTable:
    """A row for each row of `axes`. The axes that vary are its first columns, and the title gives
    the others. Then come the columns of `words` and of `figures`, by their headings.
    """
    shown = varying(axes, axes.columns) or [axes.columns[0]]
    fixed = design.describe(axes.drop(columns=shown).iloc[0].to_dict())
    rest = (words or {}) | figures
    lines = zip(name_cells(axes, shown), *rest.values(), strict=True)
    header = [name if "." in name else _heading(name) for name in shown]
    return TextTable(
        f"{title}: {fixed}" if fixed else title,
        [*header, *rest],
        [[*names, *texts] for names, *texts in lines],
        len(shown) + len(words or ()),
        note,
    )


def _heading(column: str) -> str:
    words = column.replace("_", " ")
    return f"{words.removesuffix(' s')} (s)" if words.endswith(" s") else words
