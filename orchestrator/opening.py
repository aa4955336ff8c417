"""Opens a run as the study that it is of."""

from pathlib import Path

from orchestrator.grid_record import GridRecord
from orchestrator.identify.run import IdentifyRun
from orchestrator.run import Run
from orchestrator.store import Store


def run_of(store: Store, record: GridRecord) -> Run | IdentifyRun:
    return Run(store, record) if record.study == "full-grid" else IdentifyRun(store, record)


def open_run(location: str | Path) -> Run | IdentifyRun:
    store = Store(location)
    return run_of(store, GridRecord.load(store))
