"""What ten times the episodes, the cells or a dataset's rows cost, in time and in memory.

    python benchmarks/scaling.py

Each line runs one command at two sizes. Start-up is in both times, so a grid's line also has the
seconds of its steps alone.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from commands import ORCHESTRATE, timed

RECORDER = Path(__file__).parent.parent / "examples" / "pretend_recordings.py"
GRID = "full-grid --preset smoke --tasks ball-catch --delay-modes unaware --out run"
DELAYS = ",".join(f"0.{tenths}" for tenths in range(10))
CASES = {
    "episodes": ((3000, 30_000), GRID + " --robots panda --delays 0 --episodes {}"),
    "seeds of 40 cells": (
        (1, 10),
        GRID + f" --robots panda,braccio --delays {DELAYS} --seeds {{}}",
    ),
    "recorded reaches": (
        (2500, 25_000),
        GRID + " --robots panda --delays 0 --set record.trajectories={}",
    ),
    "imported reaches": (
        (600, 6000),
        "dataset import reaches.csv --robot ur10 --output set --count {}",
    ),
}


def measure(arguments: str, size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        if arguments.startswith("dataset"):
            subprocess.check_call(
                [sys.executable, RECORDER, "ur10", "reaches.csv", str(size)], cwd=folder
            )
        seconds, _, driver_mb, _ = timed([ORCHESTRATE, *arguments.format(size).split()], folder)
        text = f"{size:,}: {seconds:.1f} s, driver {driver_mb:.0f} MB"
        if (steps := Path(folder, "run", "steps.parquet")).exists():
            costs = pd.read_parquet(steps)
            text += f", worker {costs['peak_mb'].max():.0f} MB, steps {costs['wall_s'].sum():.1f} s"
        return text


if __name__ == "__main__":
    for name, (sizes, arguments) in CASES.items():
        print(name, *(measure(arguments, size) for size in sizes), sep=" | ", flush=True)
