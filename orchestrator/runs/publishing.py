"""Writes a grid's tables and report into its folder, and a finished grid's to the run's top."""

import json
from collections.abc import Callable, Sequence

from orchestrator.runs.grids import find_grid
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.study import REPORT
from orchestrator.store.digests import digest, json_digest
from orchestrator.store.steps import FORMAT_VERSION
from orchestrator.store.tables import from_parquet, is_our_table, to_parquet

#: What a finished grid's files were made from, and their checksums.
RECEIPT = "published.json"


def save_tables(run: StoredRun) -> dict[str, bytes]:
    """Write the tables as they stand into the grid's folder, and return those files."""
    tables = run.tables()
    frames = {name: tables[name].rows for name in run.study.stored_tables}
    frames["steps"] = run.step_costs()
    files = {f"{name}.parquet": to_parquet(frame) for name, frame in frames.items()}
    for name, content in files.items():
        run.store.storage.write(f"{run.record.folder}/{name}", content)
    return files


def publish(run: StoredRun, draw: Callable[[StoredRun], bytes], top_level: Sequence[str]) -> None:
    """Files that are up to date are left alone. Other grids' files of `top_level` go."""
    storage, folder = run.store.storage, run.record.folder
    files = {name: storage.read(f"{folder}/{name}") or b"" for name in run.study.published_files}
    if storage.read(f"{folder}/{RECEIPT}") != _receipt(run, files):
        files = save_tables(run)
        # The tables come first, so that a fault in a plot cannot cost them.
        _copy_to_top(run, files, top_level)
        files[REPORT] = draw(run)
        storage.write(f"{folder}/{REPORT}", files[REPORT])
        storage.write(f"{folder}/{RECEIPT}", _receipt(run, files))
    _copy_to_top(run, files, top_level)


def save_report(run: StoredRun, page: bytes) -> str:
    """Write it into the grid's folder, and to the run's top unless the tables there are another
    grid's. Return the shortest path to it within the run.
    """
    storage, own = run.store.storage, f"{run.record.folder}/{REPORT}"
    storage.write(own, page)
    if is_our_table(content := storage.read("results.parquet") or b""):
        # Format 1's have no such column, and are of the grid last asked for.
        names = from_parquet(content).get("grid", [find_grid(run.store).name])
        if set(names) != {run.record.name}:
            return own
    storage.write(REPORT, page)
    return REPORT


def _copy_to_top(run: StoredRun, files: dict[str, bytes], top_level: Sequence[str]) -> None:
    storage = run.store.storage
    for name in top_level:
        there = storage.read(name)
        if name in files and there != files[name]:
            # Format 1 had no summary, so a table of that name may be the user's.
            if name != "summary.parquet" or there is None or is_our_table(there):
                storage.write(name, files[name])
        elif name not in files and there is not None and (name == REPORT or is_our_table(there)):
            storage.delete(name)


def _receipt(run: StoredRun, files: dict[str, bytes]) -> bytes:
    sources = [
        run.record.model_dump(mode="json", exclude={"asked_at"}),
        {key: manifest.fingerprint for key, manifest in run.manifests.items()},
        run.failures,
    ]
    receipt = {
        "format_version": FORMAT_VERSION,
        "made_from": json_digest(sources),
        "files": {name: digest(content) for name, content in files.items()},
    }
    return json.dumps(receipt, indent=1, sort_keys=True).encode()
