"""A run as later commands and notebooks see it: the grid last asked for, and what is stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

from orchestrator.errors import BadInputError
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.grids import find_grid, recorded_grids
from orchestrator.runs.study import Study
from orchestrator.runs.text_table import TextTable
from orchestrator.store.steps import Manifest, Store
from orchestrator.store.tables import from_parquet


class Table(NamedTuple):
    rows: pd.DataFrame
    #: Arranges the rows for people.
    layout: Callable[[pd.DataFrame], list[TextTable]]

    def texts(self) -> list[TextTable]:
        return self.layout(self.rows)


class StoredRun(ABC):
    study: ClassVar[Study]

    def __init__(self, store: Store, record: GridRecord) -> None:
        self.store = store
        self.record = record

    @classmethod
    def open(cls, location: str | Path, grid: str | None = None) -> Self:
        """The grid of that name, or else this study's latest."""
        return cls.open_all(location, grid)[0]

    @classmethod
    def open_all(cls, location: str | Path, grid: str | None = None) -> list[Self]:
        """This study's grids, newest first, or only the one of that name."""
        store = Store(location)
        records = recorded_grids(store) if grid is None else [find_grid(store, grid)]
        if not (runs := [cls(store, r) for r in records if r.study == cls.study.name]):
            where, other = location if grid is None else f"the grid {grid}", records[0].study
            raise BadInputError(f"{where} holds an {other} run, and no {cls.study.name} one")
        return runs

    @abstractmethod
    def tables(self) -> dict[str, Table]:
        """By the name of their file. The first is `results`."""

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

    def ended_cells(self) -> list[dict[str, Any]]:
        """Each with its step's figures, or its error."""
        rows, preset = [], {"preset": self.record.settings["preset"]}
        for cell in self.record.cells:
            if manifest := self.manifests.get(cell["key"]):
                rows.append(cell | manifest.figures | {"status": "ok", "error": ""} | preset)
            elif cell["key"] in self.failures:
                rows.append(
                    cell | {"status": "failed", "error": self.failures[cell["key"]]} | preset
                )
        return rows

    def table(self, key: str, name: str) -> pd.DataFrame:
        """One of a finished step's Parquet files."""
        return from_parquet(self.store.read(self.manifests[key], f"{name}.parquet"))

    def step_costs(self) -> pd.DataFrame:
        columns = ["key", "stage", "label", "wall_s", "cpu_s", "peak_mb"]
        rows = [
            [getattr(manifest, name) for name in columns] for manifest in self.manifests.values()
        ]
        return pd.DataFrame(rows, columns=columns)
