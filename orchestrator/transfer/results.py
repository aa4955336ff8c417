"""A `full-grid` run's tables."""

from functools import cached_property
from typing import Any

import pandas as pd

from orchestrator.runs.intervals import wilson_interval
from orchestrator.runs.stored_run import StoredRun, Table
from orchestrator.transfer.matrices import alignment_tables, result_tables
from orchestrator.transfer.study import TRANSFER

#: The columns of the results, and their types.
COLUMNS = {
    **dict.fromkeys(["task", "method", "alignment", "source", "target"], "str"),
    "delay_s": "float64",
    "delay_mode": "str",
    "seed": "int64",
    "stage": "str",
    "status": "str",
    **dict.fromkeys(["episodes", "successes"], "Int64"),
    **dict.fromkeys(
        ["success_rate", "ci_low", "ci_high", "mean_return", "tracking_error"], "float64"
    ),
    **dict.fromkeys(["train_steps", "finetune_steps", "steps_to_95", "steps_to_98"], "Int64"),
    "preset": "str",
    "error": "str",
}


class Run(StoredRun):
    study = TRANSFER

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The results so far, with the `key` of each row's step."""
        frame = pd.DataFrame(self.ended_cells(), columns=[*COLUMNS, "key"])
        successes, episodes = frame[["successes", "episodes"]].to_numpy(float).T
        frame["success_rate"] = successes / episodes
        frame["ci_low"], frame["ci_high"] = wilson_interval(successes, episodes)
        return frame.astype(COLUMNS)

    @property
    def results(self) -> pd.DataFrame:
        return self.cells[list(COLUMNS)]

    def alignments(self, fitted: list[dict[str, Any]] | None = None) -> pd.DataFrame:
        """The held-out errors of each robot's bases, for each alignment and seed."""
        names = ["cross_decoding_error", "reconstruction_error"]
        rows = [
            entry | {name: manifest.figures[name][entry["side"]] for name in names}
            for entry in (self.record.details["bases"] if fitted is None else fitted)
            if (manifest := self.manifests.get(entry["key"]))
        ]
        columns = ["robot", "alignment", "seed", "latent_size", *names, "side", "key"]
        return pd.DataFrame(rows, columns=columns)

    def tables(self) -> dict[str, Table]:
        return {
            "results": Table(self.results, result_tables),
            "alignments": Table(self.alignments(), alignment_tables),
        }
