"""Finds the files of a run that no recorded grid uses. Files that are not ours are never listed."""

import re
import time
from collections.abc import Sequence

from orchestrator.errors import BadInputError
from orchestrator.runs.grids import damaged, find_grid, records_by_path
from orchestrator.runs.publishing import RECEIPT
from orchestrator.store.steps import Store

_KEY = r"(?P<key>[a-z-]+-[0-9a-f]{20})"
#: How the name of a step's file begins, by folder. Manifests come first, so that an interrupted
#: removal leaves no step committed without its files.
_STEP_FILES = {
    "steps": rf"{_KEY}\.json",
    "failures": rf"{_KEY}\.json",
    "files": rf"{_KEY}/",
    "checkpoints": rf"{_KEY}/",
    "tensorboard": rf"([^/]*\.)?{_KEY}/",
}
#: Seconds after which a half-written file cannot be a live writer's.
_ABANDONED = 3600


def find_garbage(
    store: Store, published: Sequence[str], only_latest: bool = False, forget: Sequence[str] = ()
) -> dict[str, int]:
    """The size of each file to remove, in the order to remove them in. `published` names the
    tables and the report that a grid's folder may hold.
    """
    storage = store.storage
    # A grid is recorded before any of its steps, so reading the grids last is safe during a run.
    step_files = {folder: storage.files(folder) for folder in _STEP_FILES}
    latest = find_grid(store)
    names = {find_grid(store, name).name for name in forget}
    if latest.name in names:
        raise BadInputError(f"{latest.name} is the grid last asked for, and cannot be forgotten")
    wanted, forgotten = set(latest.steps), []
    for path, record in records_by_path(store).items():
        if record is None:
            if not only_latest:
                raise damaged(store, path)
            forgotten.append(path)
        elif record.name in names or (only_latest and record.name != latest.name):
            forgotten += [path, *(f"{record.folder}/{name}" for name in (*published, RECEIPT))]
        else:
            wanted |= record.steps.keys()
    sizes = {f"grids/{name}": info.size for name, info in storage.files("grids").items()}
    garbage = {path: sizes[path] for path in forgotten if path in sizes}
    for folder, files in step_files.items():
        for name, info in files.items():
            abandoned = name.endswith(".partial") and time.time() - info.mtime_ns / 1e9 > _ABANDONED
            ours = re.match(_STEP_FILES[folder], name)
            if ours and (abandoned or ours["key"] not in wanted):
                garbage[f"{folder}/{name}"] = info.size
    return garbage
