"""An `identify` run's tables."""

from functools import cached_property

import pandas as pd

from orchestrator.identify.layouts import identifier_tables, relevance_tables, return_tables
from orchestrator.identify.study import IDENTIFY
from orchestrator.runs.stored_run import StoredRun, Table

#: The columns of the results, and their types.
COLUMNS = {
    **{"env": "str", "method": "str", "n_params": "int64", "n_dummies": "int64"},
    **{"embedding_dim": "Int64", "simulator": "str", "seed": "int64", "osi_round": "Int64"},
    **{"status": "str", "episodes": "Int64"},
    **dict.fromkeys(["mean_return", "osi_error", "success_rate", "tracking_error"], "float64"),
    **{"train_steps": "Int64", "preset": "str", "error": "str"},
}
RELEVANCE_COLUMNS = {
    "env": "str",
    "n_params": "int64",
    "parameter": "str",
    **dict.fromkeys(["embedding_dim", "component", "seed"], "int64"),
    **dict.fromkeys(["relevance", "told_return", "return_lost"], "float64"),
}


class IdentifyRun(StoredRun):
    study = IDENTIFY

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every round of every identifier too, with the `key` of each row's step."""
        return pd.DataFrame(self.ended_cells(), columns=[*COLUMNS, "key"]).astype(COLUMNS)

    @property
    def results(self) -> pd.DataFrame:
        last = self.record.settings["identifier"]["rounds"]
        final = self.cells[self.cells["osi_round"].fillna(last) == last]
        return final[list(COLUMNS)].reset_index(drop=True)

    @cached_property
    def relevance(self) -> pd.DataFrame:
        """With each row's `profile`, and the `key` of its step."""
        rows = [
            cell | row
            for cell in self.record.details["relevance"]
            if cell["key"] in self.manifests
            for row in self.table(cell["key"], "relevance").to_dict("records")
        ]
        columns = [*RELEVANCE_COLUMNS, "profile", "key"]
        return pd.DataFrame(rows, columns=columns).astype(RELEVANCE_COLUMNS)

    def tables(self) -> dict[str, Table]:
        rounds = self.cells.dropna(subset="osi_round")[list(COLUMNS)].reset_index(drop=True)
        return {
            "results": Table(self.results, return_tables),
            "relevance": Table(self.relevance[list(RELEVANCE_COLUMNS)], relevance_tables),
            "identifier": Table(rounds, identifier_tables),
        }
