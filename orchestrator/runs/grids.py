"""Finds a run's grids.

Each is recorded in `grids/NAME/grid.json`, or by format 1 in `grids/DIGEST.json`. The run's own
`grid.json` is a copy of the one last asked for.
"""

import re

from pydantic import ValidationError

from orchestrator.errors import BadInputError, choose
from orchestrator.runs.grid_record import GridRecord
from orchestrator.store.steps import Store, check_format

RECORD = "grid.json"
_RECORD_PATH = re.compile(rf"[^/]+/{re.escape(RECORD)}|[0-9a-f]{{20}}\.json")


def read_record(store: Store, path: str) -> GridRecord | None:
    """None where the file is missing, or is no record."""
    content = store.storage.read(path) or b""
    check_format(content, store.storage.location)
    try:
        return GridRecord.model_validate_json(content)
    except ValidationError:
        return None


def records_by_path(store: Store) -> dict[str, GridRecord | None]:
    """Every record under `grids/`, with None for a damaged one."""
    paths = [f"grids/{n}" for n in store.storage.files("grids") if _RECORD_PATH.fullmatch(n)]
    records = store.storage.map(lambda path: read_record(store, path), paths)
    return dict(zip(paths, records, strict=True))


def readable_grids(store: Store) -> list[GridRecord]:
    """The grids whose records can be read, newest first. There may be none."""
    records = sorted(filter(None, records_by_path(store).values()), key=lambda r: r.asked_at)
    by_name = {record.name: record for record in records}
    if latest := read_record(store, RECORD):
        by_name[latest.name] = by_name.pop(latest.name, latest)
    return list(by_name.values())[::-1]


def recorded_grids(store: Store) -> list[GridRecord]:
    """A run's grids, newest first."""
    if not (records := readable_grids(store)):
        _check_latest(store)
        raise BadInputError(f"{store.storage.location} holds no run; give what was given as --out")
    return records


def find_grid(store: Store, name: str | None = None) -> GridRecord:
    """The grid of that name, or else the one last asked for."""
    if name is None:
        if latest := read_record(store, RECORD):
            return latest
        _check_latest(store)
        return recorded_grids(store)[0]
    by_name = {record.name: record for record in recorded_grids(store)}
    return by_name[choose("grid", name, by_name)]


def _check_latest(store: Store) -> None:
    if store.storage.read(RECORD) is not None:
        raise damaged(store, RECORD)


def damaged(store: Store, path: str) -> BadInputError:
    return BadInputError(f"{path} in {store.storage.location} is damaged; run that grid again")
