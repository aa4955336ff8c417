"""Whether a grid gains as much from a second core as two independent processes do.

    python benchmarks/two_cores.py FOLDER [OPTIONS OF full-grid]

It runs the grid on two cores, and then two copies at once on one core each. If one core alone takes
T, the grid's speed-up is T / (its time) and the copies' is 2 T / (theirs), so T drops out of their
ratio and is not measured. FOLDER must be new, and keeps the three runs.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from commands import ORCHESTRATE, timed

from orchestrator.api import load_results


def grid(out: Path, cores: list[int], options: list[str]) -> float:
    seconds, _, driver_mb, _ = timed(
        [ORCHESTRATE, "full-grid", *options, "--out", str(out)], cores=cores
    )
    steps = pd.read_parquet(out / "steps.parquet")
    outside = 1 - steps["wall_s"].sum() / (len(cores) * seconds)
    print(
        f"{out.name}: {seconds:.0f} s, {outside:.1%} of it outside stages;"
        f" driver {driver_mb:.0f} MB, worker {steps['peak_mb'].max():.0f} MB",
        flush=True,
    )
    return seconds


def main(folder: Path, options: list[str]) -> None:
    first, second, *_ = sorted(os.sched_getaffinity(0))
    folder.mkdir()
    together = grid(folder / "two-cores", [first, second], options)
    with ThreadPoolExecutor() as pool:
        apart = sum(pool.map(lambda c: grid(folder / f"core-{c}", [c], options), (first, second)))
    print(f"the grid's speed-up is {apart / 4 / together:.0%} of the independent copies'")
    tables = [load_results(run)["successes"] for run in folder.iterdir()]
    same = all(table.equals(tables[0]) for table in tables)
    print(f"the three tables have {'the same' if same else 'DIFFERENT'} counts")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
