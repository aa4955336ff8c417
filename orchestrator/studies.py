"""Reading a run's grids, each as the study that it is of."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from orchestrator.errors import BadInputError, choose, plain
from orchestrator.runs.comparison import Comparison
from orchestrator.runs.grid_names import ALL
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.grids import find_grid, recorded_grids
from orchestrator.runs.joining import joined_table
from orchestrator.runs.listing import grid_list
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import Table
from orchestrator.store.steps import Store
from orchestrator.study_list import STUDIES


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


def open_table(
    location: str | Path, table: str, grid: str | None = None
) -> tuple[Table, list[StoredRun]]:
    """A table, and the grids that it is of. `all` gives all that have it, oldest first."""
    every = grid is not None and plain(grid) == ALL
    runs = open_all(location)[::-1] if every else [open_run(location, grid)]
    name = choose("table", table, (name for run in runs for name in run.tables()))
    runs = [run for run in runs if name in run.tables()]
    return joined_table(runs, name) if every else runs[0].tables()[name], runs


def load_table(
    location: str | Path, table: str = "results", grid: str | None = None
) -> pd.DataFrame:
    return open_table(location, table, grid)[0].rows


def list_grids(location: str | Path) -> pd.DataFrame:
    return pd.DataFrame(grid_list(Store(location)))


def open_comparison(
    locations: Sequence[str | Path],
    by: str,
    baseline: Any = None,
    grids: Sequence[str] = (),
    measure: str | None = None,
) -> Comparison:
    """Of the named `grids` in those runs. By default it is each run's latest grid, and when one
    run is compared by grid, all its grids of one study.

    With several runs, a grid's label is its run, followed by `:NAME` if the run gives several.
    """
    found = {location: open_all(location) for location in map(str, locations)}
    every = ALL in map(plain, grids) or (not grids and len(found) == 1 and plain(by) == "grid")
    names = [run.record.name for runs in found.values() for run in runs]
    order = [choose("grid", name, names) for name in grids if not every]
    chosen: dict[str, StoredRun] = {}
    for location, runs in found.items():
        if every:
            # The study with the most grids; of two with as many, the latest one's.
            studies = [run.study for run in runs]
            runs = [run for run in runs[::-1] if run.study == max(studies, key=studies.count)]
        elif order:
            runs = [run for name in order for run in runs if run.record.name == name]
        else:
            runs = runs[:1]
        if not runs:
            raise BadInputError(f"{location} has no grid named {' or '.join(order)}")
        for run in runs:
            label = location if len(runs) == 1 else f"{location}:{run.record.name}"
            chosen[run.record.name if len(found) == 1 else label] = run
    by_name = [label for label, run in chosen.items() if run.record.name == baseline]
    if plain(by) == "grid" and len(by_name) == 1:
        baseline = by_name[0]
    return Comparison(chosen, by, baseline, measure)


def compare(
    locations: Sequence[str | Path] | str | Path,
    by: str,
    baseline: Any = None,
    grids: Sequence[str] | str = (),
    table: str = "differences",
    measure: str | None = None,
) -> pd.DataFrame:
    locations = [locations] if isinstance(locations, str | Path) else locations
    grids = [grids] if isinstance(grids, str) else grids
    tables = open_comparison(locations, by, baseline, grids, measure).tables()
    return tables[choose("table", table, tables)].rows
