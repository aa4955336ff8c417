"""Seconds to plan a grid and to give its status, at about 1,000 and 10,000 cells.

    python benchmarks/planning_scale.py SCRATCH_FOLDER_OR_S3_PREFIX

Every step is marked as done with an empty file, since neither command opens one.
"""

import sys
import time
from functools import partial

from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.recording import record_grid
from orchestrator.runs.status import status_of
from orchestrator.store.steps import Store
from orchestrator.transfer.plan import Plan
from orchestrator.transfer.results import Run
from orchestrator.transfer.settings import Experiment


def main(scratch: str) -> None:
    for seeds in (4, 43):
        start = time.perf_counter()
        plan = Plan(Experiment(seeds=seeds))
        planning = time.perf_counter() - start
        store = Store(f"{scratch}/{seeds}")
        record_grid(store, GridRecord.of(plan, []), [])
        store.storage.map(
            partial(store.storage.write, content=b""), [f"steps/{k}.json" for k in plan.steps]
        )
        start = time.perf_counter()
        done = status_of(Run.open(store.storage.location))["done"]
        status = time.perf_counter() - start
        print(
            f"{len(plan.cells)} cells, {done} steps: plan {planning:.2f} s, status {status:.2f} s"
        )


if __name__ == "__main__":
    main(sys.argv[1])
