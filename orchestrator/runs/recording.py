"""Adds a grid to a run, without losing an earlier grid or a file that is not the run's."""

from collections.abc import Sequence

from orchestrator.errors import BadInputError, plain
from orchestrator.runs.grid_names import numbered, readable_name
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.grids import RECORD, read_record, readable_grids, records_by_path
from orchestrator.store.steps import Store
from orchestrator.store.tables import from_parquet, is_our_table, to_parquet


def record_grid(store: Store, record: GridRecord, top_level: Sequence[str]) -> GridRecord:
    """Store the record, and return it with its name. `top_level` are the files that a run may
    write or delete at its top.

    An unnamed grid that is there already keeps its name. Where another grid has the name that was
    given, that one becomes `NAME.1`, so a name always means what was last asked for under it.
    """
    earlier = readable_grids(store)
    if not earlier:
        check_unused(store, top_level)
    _keep_format_1_files(store, top_level)
    names, identity = [other.name for other in earlier], record.identity
    name = record.name or next((r.name for r in earlier if r.identity == identity), "")
    if not name and (name := readable_name(identity)) in names:
        name = numbered(name, names)
    for other in earlier:
        if plain(other.name) == plain(name):
            name = other.name
            if other.identity != identity:
                _rename(store, other, numbered(name, names))
    record = record.model_copy(update={"name": name})
    _write(store, f"{record.folder}/{RECORD}", record)
    # As a later command will read it, with lists where the plan had tuples.
    return GridRecord.model_validate_json(record.model_dump_json())


def make_latest(store: Store, record: GridRecord) -> None:
    _write(store, RECORD, record)


def _write(store: Store, path: str, record: GridRecord) -> None:
    store.storage.write(path, record.model_dump_json().encode())


def check_unused(store: Store, top_level: Sequence[str]) -> None:
    """Refuse a place that is no run, if a run there would replace a file."""
    # Manifests show that it is a run whose records are all damaged.
    if records_by_path(store) and store.manifests(sorted(store.committed())[:10]):
        return
    clashes = [name for name in (RECORD, *top_level) if store.storage.exists(name)]
    clashes += ["grids/"] * any(not n.endswith(".partial") for n in store.storage.files("grids"))
    # Another driver may have begun the run meanwhile.
    if clashes and not readable_grids(store):
        raise BadInputError(
            f"{store.storage.location} is not a run, and a run there would replace your"
            f" {', '.join(clashes)}; give --out a new folder"
        )


def _keep_format_1_files(store: Store, top_level: Sequence[str]) -> None:
    """Format 1 kept the latest grid's tables and report only at the top of the run."""
    latest = read_record(store, RECORD)
    kept = store.storage.files(latest.folder) if latest else {}
    if latest and RECORD not in kept:
        for name in top_level:
            if name not in kept and (content := store.storage.read(name)) is not None:
                store.storage.write(f"{latest.folder}/{name}", content)


def _rename(store: Store, record: GridRecord, name: str) -> None:
    """Everything is copied before anything is deleted."""
    storage, renamed = store.storage, record.model_copy(update={"name": name})
    files = [file for file in storage.files(record.folder) if file != RECORD]
    for file in files:
        content = storage.read(f"{record.folder}/{file}") or b""
        if is_our_table(content) and "grid" in (rows := from_parquet(content)):
            content = to_parquet(rows.assign(grid=name))
        storage.write(f"{renamed.folder}/{file}", content)
    _write(store, f"{renamed.folder}/{RECORD}", renamed)
    if (latest := read_record(store, RECORD)) and latest.name == record.name:
        make_latest(store, renamed)
    for file in files:
        storage.delete(f"{record.folder}/{file}")
