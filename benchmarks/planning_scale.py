"""CPU seconds to plan a grid and to read it, at about 1,000 and 10,000 cells.

    python benchmarks/planning_scale.py SCRATCH_FOLDER_OR_S3_PREFIX

Nothing is trained: every step gets a manifest, with random figures and no files. Each command's
time includes starting Python.
"""

import resource
import subprocess
import sys
import time

import numpy as np

from orchestrator.engine.step import Output
from orchestrator.inputs.configuration import Request
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.planning import plan_grid
from orchestrator.runs.recording import make_latest, record_grid
from orchestrator.store.steps import Store
from orchestrator.transfer.study import TRANSFER

COMMANDS = (
    "status",
    "list",
    "export --format csv",
    "export --format md",
    "export --table summary",
    "compare --by delay_mode",
)


def command_seconds(command: str, run: str) -> float:
    name, *options = command.split()
    main = [sys.executable, "-c", "from orchestrator.cli import main; main()"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*main, name, run, *options], check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(scratch: str) -> None:
    rng = np.random.default_rng(0)
    for seeds in (4, 43):
        start = time.process_time()
        plan = plan_grid(TRANSFER, Request({"seeds": seeds}, None, (), ()))
        print(f"{len(plan.cells)} cells, {len(plan.steps)} steps")
        print(f"  plan: {time.process_time() - start:.1f} s")
        run = f"{scratch}/{seeds}"
        store = Store(run)
        make_latest(store, record_grid(store, GridRecord.of(plan, []), []))
        for step in plan.steps.values():
            figures = {"episodes": 1000, "successes": int(rng.integers(950, 1001))}
            store.commit(step.manifest({}, Output({}, figures)), {})
        for command in COMMANDS:
            print(f"  {command}: {command_seconds(command, run):.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
