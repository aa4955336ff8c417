"""What ten times the input costs each command, in time and in memory.

    python benchmarks/scaling.py

Each row runs one command at two sizes, after the rows above it that have the same input. Start-up
is in both times, so a command that runs steps also has the seconds of those alone.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from commands import ORCHESTRATE, timed
from markdown_table import markdown

RECORDER = Path(__file__).parent.parent / "examples" / "pretend_recordings.py"
GRID = "full-grid --out run --preset smoke --tasks ball-catch --delay-modes unaware"
DELAYS = ",".join(f"0.{tenths}" for tenths in range(10))
CELLS = f"{GRID} --robots panda,braccio --delays {DELAYS} --seeds {{seeds}}"
POLICY = "run --task ball-catch --source panda --target panda"
#: Each input's smaller size, and its commands by name.
CASES = {
    "episodes": (
        3000,
        {
            "full-grid": GRID + " --robots panda --delays 0 --episodes {size}",
            "export --table episodes": "export run --table episodes --format csv",
            "render": f"render {POLICY} --width 128 --output film.mp4 --episode {{last}}",
        },
    ),
    "cells": (
        40,
        {
            "full-grid": CELLS,
            "full-grid, finished": CELLS,
            "--dry-run": f"{CELLS} --dry-run",
            "status": "status run",
            "list": "list run",
            "export": "export run",
            "compare": "compare run --by delay_s",
            "report": "report run --output report.html",
            "policy export": f"policy export {POLICY} --output policy",
            "gc": "gc run",
        },
    ),
    "recorded reaches": (
        2500,
        {"full-grid": GRID + " --robots panda --delays 0 --set record.trajectories={size}"},
    ),
    "Hopper episodes": (
        100,
        {"identify": "identify --out run --preset smoke --methods up-osi --episodes {size}"},
    ),
    "imported reaches": (
        600,
        {
            "dataset goals": "dataset goals --robot ur10 --count {size}",
            "dataset import": "dataset import reaches.csv --robot ur10 --output set --count {size}",
        },
    ),
}


def measure(commands: dict[str, str], size: int) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        if "dataset import" in commands:
            recorder = [sys.executable, RECORDER, "ur10", "reaches.csv", str(size)]
            subprocess.run(recorder, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for name, arguments in commands.items():
            words = arguments.format(size=size, last=size - 1, seeds=size // 40).split()
            seconds, _, driver_mb, _ = timed([ORCHESTRATE, *words], folder)
            row = {"s": f"{seconds:.1f}", "MB": f"{driver_mb:.0f}"}
            if name in ("full-grid", "identify"):
                steps = pd.read_parquet(Path(folder, "run", "steps.parquet"))
                row["its steps, s"] = f"{steps['wall_s'].sum():.1f}"
                row["worker, MB"] = f"{steps['peak_mb'].max():.0f}"
            yield row


def main() -> None:
    rows = []
    for noun, (size, commands) in CASES.items():
        small, large = (list(measure(commands, count)) for count in (size, 10 * size))
        for name, before, after in zip(commands, small, large, strict=True):
            figures = {key: f"{before[key]} → {after[key]}" for key in before}
            rows.append({"ten times": f"{size:,} {noun}", "command": f"`{name}`"} | figures)
    print(markdown(pd.DataFrame(rows).fillna(""), 2))


if __name__ == "__main__":
    main()
