"""What ten times the episodes, the cells or a dataset's rows cost, in time and in memory.

    python benchmarks/scaling.py

Each line runs one command at two sizes. Start-up is in both times, so a grid's line also has the
seconds of its evaluation steps alone.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

COMMAND = Path(sys.executable).with_name("orchestrate")
RECORDER = Path(__file__).parent.parent / "examples" / "pretend_recordings.py"
GRID = "full-grid --preset smoke --tasks ball-catch --delay-modes unaware --out run"
DELAYS = ",".join(f"0.{tenths}" for tenths in range(10))
CASES = {
    "episodes": ((3000, 30_000), GRID + " --robots panda --delays 0 --episodes {}"),
    "seeds of 40 cells": (
        (1, 10),
        GRID + f" --robots panda,braccio --delays {DELAYS} --seeds {{}}",
    ),
    "reaches": ((600, 6000), "dataset import reaches.csv --robot ur10 --output set --count {}"),
}


def measure(arguments: str, size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        if arguments.startswith("dataset"):
            subprocess.check_call(
                [sys.executable, RECORDER, "ur10", "reaches.csv", str(size)], cwd=folder
            )
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        command = [COMMAND, *arguments.format(size).split()]
        with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as driver:
            peak = 0
            while not os.waitid(os.P_PID, driver.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                _, _, after = Path(f"/proc/{driver.pid}/status").read_text().partition("VmHWM:")
                peak = int(after.split()[0]) if after else peak
                time.sleep(0.05)
        if driver.returncode:
            raise RuntimeError(f"{command} failed")
        text = f"{size:,}: {time.perf_counter() - start:.1f} s, driver {peak / 1024:.0f} MB"
        if (steps := Path(folder, "run", "steps.parquet")).exists():
            costs = pd.read_parquet(steps)
            seconds = costs.loc[costs["stage"] == "evaluate", "wall_s"].sum()
            text += f", worker {costs['peak_mb'].max():.0f} MB, evaluating {seconds:.1f} s"
        return text


if __name__ == "__main__":
    for name, (sizes, arguments) in CASES.items():
        print(name, *(measure(arguments, size) for size in sizes), sep=" | ", flush=True)
