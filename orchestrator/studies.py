"""The studies, and opening a grid as the study that it is of."""

from pathlib import Path

from orchestrator.errors import BadInputError
from orchestrator.identify.study import IDENTIFY
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.grids import find_grid, recorded_grids
from orchestrator.runs.publishing import published_files
from orchestrator.runs.stored_run import StoredRun
from orchestrator.store.steps import Store
from orchestrator.transfer.study import TRANSFER

STUDIES = {study.name: study for study in (TRANSFER, IDENTIFY)}
#: The tables and the report that a grid of any study may write.
PUBLISHED = sorted({name for study in STUDIES.values() for name in published_files(study)})


def run_of(store: Store, record: GridRecord) -> StoredRun:
    if record.study not in STUDIES:
        raise BadInputError(f"the grid {record.name} is of an unknown study, {record.study!r}")
    return STUDIES[record.study].run_class(store, record)


def open_run(location: str | Path, grid: str | None = None) -> StoredRun:
    """The grid of that name, or else the one last asked for."""
    store = Store(location)
    return run_of(store, find_grid(store, grid))


def open_all(location: str | Path) -> list[StoredRun]:
    """Every grid of a run, newest first."""
    store = Store(location)
    return [run_of(store, record) for record in recorded_grids(store)]
