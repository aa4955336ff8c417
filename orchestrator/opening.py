"""Opens a run as the study that it is of."""

from pathlib import Path

from orchestrator.identify.results import IdentifyRun
from orchestrator.runs.grid_record import GridRecord
from orchestrator.store.steps import Store
from orchestrator.transfer.results import Run


def run_of(store: Store, record: GridRecord) -> Run | IdentifyRun:
    return Run(store, record) if record.study == "full-grid" else IdentifyRun(store, record)


def open_run(location: str | Path) -> Run | IdentifyRun:
    store = Store(location)
    return run_of(store, GridRecord.load(store))
