"""A run as later commands and notebooks see it: the grid last asked for, and what is stored."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from orchestrator.grid_record import GridRecord
from orchestrator.intervals import wilson_interval
from orchestrator.store import Manifest, Store
from orchestrator.tables import from_parquet, to_parquet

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


class Run:
    def __init__(self, store: Store, record: GridRecord) -> None:
        self.store = store
        self.record = record

    @staticmethod
    def open(location: str | Path) -> "Run":
        store = Store(location)
        return Run(store, GridRecord.load(store))

    @cached_property
    def manifests(self) -> dict[str, Manifest]:
        """Of the grid's finished steps, by key."""
        return self.store.manifests(list(self.record.steps))

    @cached_property
    def failures(self) -> dict[str, str]:
        """The error of each of the grid's failed steps, by key."""
        failed = self.store.failed() - self.store.committed()
        keys = [key for key in self.record.steps if key in failed]
        return dict(zip(keys, self.store.storage.map(self.store.failure, keys), strict=True))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The results, with the `key` of each row's step. Cells that have not ended are left out."""
        rows = []
        for cell in self.record.cells:
            if manifest := self.manifests.get(cell["key"]):
                rows.append(cell | manifest.figures | {"status": "ok", "error": ""})
            elif cell["key"] in self.failures:
                rows.append(cell | {"status": "failed", "error": self.failures[cell["key"]]})
        frame = pd.DataFrame(rows, columns=[*COLUMNS, "key"])
        successes, episodes = frame[["successes", "episodes"]].to_numpy(float).T
        frame["success_rate"] = successes / episodes
        frame["ci_low"], frame["ci_high"] = wilson_interval(successes, episodes)
        frame["preset"] = self.record.settings["preset"]
        return frame.astype(COLUMNS)

    @property
    def results(self) -> pd.DataFrame:
        return self.cells[list(COLUMNS)]

    def table(self, key: str, name: str) -> pd.DataFrame:
        """One of a finished step's Parquet files."""
        return from_parquet(self.store.read(self.manifests[key], f"{name}.parquet"))

    def alignments(self, fitted: list[dict[str, Any]] | None = None) -> pd.DataFrame:
        """The held-out errors of each robot's bases, for each alignment and seed."""
        names = ["cross_decoding_error", "reconstruction_error"]
        rows = [
            entry | {name: manifest.figures[name][entry["side"]] for name in names}
            for entry in (self.record.bases if fitted is None else fitted)
            if (manifest := self.manifests.get(entry["key"]))
        ]
        columns = ["robot", "alignment", "seed", "latent_size", *names, "side", "key"]
        return pd.DataFrame(rows, columns=columns)

    def step_costs(self) -> pd.DataFrame:
        columns = ["key", "stage", "label", "wall_s", "cpu_s", "peak_mb"]
        rows = [
            [getattr(manifest, name) for name in columns] for manifest in self.manifests.values()
        ]
        return pd.DataFrame(rows, columns=columns)

    def save_tables(self) -> None:
        self.store.storage.write("results.parquet", to_parquet(self.results))
        self.store.storage.write("alignments.parquet", to_parquet(self.alignments()))
        self.store.storage.write("steps.parquet", to_parquet(self.step_costs()))
