"""What the store holds of one grid's steps."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from orchestrator.runs.grid_record import GridRecord
from orchestrator.store.steps import Manifest, Store
from orchestrator.store.tables import from_parquet

if TYPE_CHECKING:
    import pandas as pd


class StoredSteps:
    def __init__(self, store: Store, record: GridRecord) -> None:
        self.store = store
        self.record = record
        self._ancestors: dict[str, list[str]] = {}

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

    def table(self, key: str, name: str) -> "pd.DataFrame":
        """One of a finished step's Parquet files."""
        return from_parquet(self.store.read(self.manifests[key], f"{name}.parquet"))

    def ancestors(self, key: str) -> list[str]:
        """The finished steps that a finished step was made from, directly or not."""
        if key not in self._ancestors:
            inputs = [k for k in self.manifests[key].inputs.values() if k in self.manifests]
            found = (k for parent in inputs for k in (*self.ancestors(parent), parent))
            self._ancestors[key] = list(dict.fromkeys(found))
        return self._ancestors[key]

    def is_training(self, key: str) -> bool:
        return "curve.parquet" in self.manifests[key].files

    def versions(self) -> dict[str, Counter[str]]:
        """For each package, how many of the finished steps each version of it made."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for manifest in self.manifests.values():
            for package, version in manifest.versions.items():
                found[package][version] += 1
        return found
