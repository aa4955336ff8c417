"""An `identify` grid's columns and tables. A new column of the results is a line in `DESIGN`."""

from functools import cached_property

import pandas as pd

from orchestrator.identify.layouts import RETURN, figure_texts, relevance_texts
from orchestrator.identify.study import IDENTIFY
from orchestrator.runs.columns import Column, Design, value_text
from orchestrator.runs.stored_run import BUILT_IN_METRICS, StoredRun
from orchestrator.runs.table import Table
from orchestrator.runs.text_table import TextTable

#: A column is filled from the cell's axis, or its step's figure, of the same name.
DESIGN = Design(
    problem="env",
    conditions=("method", "embedding_dim", "n_params", "n_dummies", "simulator"),
    robots=(),
    training=("env", "method", "embedding_dim", "n_params", "n_dummies", "seed"),
    score=RETURN,
    columns=(
        Column("env", "str"),
        Column("method", "str"),
        Column("n_params", "int64", ", {} parameters"),
        Column("n_dummies", "int64", " ({} without effect)", usual=0),
        Column("embedding_dim", "Int64", " {}"),
        Column("simulator", "str", ", in {}"),
        Column("seed", "int64"),
        Column("osi_round", "Int64"),
        Column("status", "str"),
        Column("episodes", "Int64"),
        Column("mean_return"),
        Column("osi_error"),
        Column("success_rate"),
        BUILT_IN_METRICS,
        Column("train_steps", "Int64"),
        Column("preset", "str"),
        Column("error", "str"),
        Column("grid", "str"),
        Column("key", "str"),
    ),
)
_RELEVANCE = [
    Column("env", "str"),
    Column("n_params", "int64"),
    Column("parameter", "str"),
    *(Column(name, "int64") for name in ("embedding_dim", "component", "seed")),
    *map(Column, ("relevance", "told_return", "return_lost")),
    Column("grid", "str"),
    Column("key", "str"),
    Column("profile", "object"),
]


class IdentifyRun(StoredRun):
    """Its `cells` hold every round of every identifier, and its `results` only the last."""

    study = IDENTIFY
    declared = DESIGN

    @cached_property
    def results(self) -> pd.DataFrame:
        last = {}
        for cell in sorted(self.record.cells, key=lambda cell: cell["osi_round"] or 0):
            last[value_text([cell[axis] for axis in self.design.axes])] = cell["key"]
        return self.cells[self.cells["key"].isin(list(last.values()))].reset_index(drop=True)

    @property
    def rounds(self) -> pd.DataFrame:
        return self.cells.dropna(subset="osi_round").reset_index(drop=True)

    @cached_property
    def relevance(self) -> pd.DataFrame:
        """With each row's `profile`."""
        rows = [
            cell | row
            for cell in self.record.details["relevance"]
            if cell["key"] in self.manifests
            for row in self.table(cell["key"], "relevance").to_dict("records")
        ]
        return self.frame(rows, _RELEVANCE)

    def own_tables(self) -> dict[str, Table]:
        return {
            "results": Table(lambda: self.results, lambda: figure_texts(self, self.results)),
            "relevance": Table(
                lambda: self.relevance.drop(columns="profile"),
                lambda: relevance_texts(self, self.relevance),
            ),
            "identifier": Table(
                lambda: self.rounds, lambda: figure_texts(self, self.rounds, "osi_round")
            ),
        }

    def highlights(self) -> list[TextTable]:
        if self.record.sweep:
            return []
        return [*figure_texts(self, self.results), *relevance_texts(self, self.relevance)]
