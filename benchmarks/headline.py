"""The summary figures of a run's manipulation tasks, as the docs quote them.

    python benchmarks/headline.py RUN

Each cell is averaged over its seeds first.
"""

import sys

import numpy as np

from orchestrator.api import load_results

GROUP = ["method", "alignment", "stage", "delay_mode", "delay_s"]


def main(run: str) -> None:
    results = load_results(run).query("task != 'gutter'")
    cells = results.groupby([*GROUP, "task", "source", "target"], as_index=False)[
        "success_rate"
    ].mean()
    cells["on"] = np.where(cells["source"] == cells["target"], "source", "transfer")
    percent = 100 * cells.set_index([*GROUP, "on"])["success_rate"]
    print(percent.groupby([*GROUP, "on"]).agg(["count", "mean", "min"]).round(2).to_string())
    print(
        f"seeds: {results['seed'].nunique()}; steps for a module:"
        f" {results['train_steps'].mean():,.0f} on average,"
        f" {results['train_steps'].max():,} at most"
    )


if __name__ == "__main__":
    main(sys.argv[1])
