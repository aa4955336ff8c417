"""Finds the files of a run that no recorded grid uses. Files that are not ours are never listed."""

import re
import time

from orchestrator.runs.grid_record import GridRecord
from orchestrator.engine.step import STAGE_VERSIONS
from orchestrator.store.steps import Store

#: Manifests come first, so that an interrupted removal leaves no step committed without its files.
_FOLDERS = ("steps", "failures", "files", "checkpoints", "tensorboard")
_KEY = re.compile(rf"({'|'.join(STAGE_VERSIONS)})-[0-9a-f]{{20}}")
#: Seconds after which a half-written file cannot be a live writer's.
_ABANDONED = 3600


def find_garbage(store: Store, only_latest: bool) -> dict[str, int]:
    """The size of each file to remove, in the order to remove them in."""
    storage = store.storage
    # A grid is recorded before any of its steps, so reading the grids last is safe during a run.
    files = {f"{f}/{name}": info for f in _FOLDERS for name, info in storage.files(f).items()}
    latest = GridRecord.load(store)
    wanted, garbage = set(latest.steps), {}
    for name, info in storage.files("grids").items():
        if name.endswith(".json") and f"grids/{name}" != latest.name:
            if only_latest:
                garbage[f"grids/{name}"] = info.size
            else:
                wanted |= GridRecord.load(store, f"grids/{name}").steps.keys()
    for name, info in files.items():
        abandoned = name.endswith(".partial") and time.time() - info.mtime_ns / 1e9 > _ABANDONED
        if (key := _KEY.search(name)) and (abandoned or key.group() not in wanted):
            garbage[name] = info.size
    return garbage
