"""The `methods` table: each method and alignment at the shortest delay, with what it costs."""

from collections import defaultdict

import numpy as np
import pandas as pd

from orchestrator.runs.columns import ALL_PROBLEMS, SUCCESS, Quantity
from orchestrator.runs.estimates import estimate_text, interval_note, over_seeds, with_all_problems
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.table import labelled_table
from orchestrator.runs.text_table import MISSING, TextTable

_STEPS = Quantity("steps_to_95", "target steps to 95%", form="{:,.0f}", least=0)
#: The estimates, by how their columns begin: over which cells each is, and of what.
_ESTIMATES = {
    "zero_shot": (True, SUCCESS._replace(label="zero-shot")),
    "final": (False, SUCCESS._replace(label="final")),
    "steps_to_95": (False, _STEPS),
}
_PARTS = ("mean", "low", "high", "seeds", "failed")


def _axes(run: StoredRun) -> list[str]:
    return [run.design.problem, *(name for name in run.design.conditions if name != "stage")]


def method_rows(run: StoredRun) -> pd.DataFrame:
    """`final` is after training on the target. CPU seconds are a seed's, for all its robots."""
    axes, cells = _axes(run), run.scored
    cells = with_all_problems(
        cells[cells["delay_s"] == cells["delay_s"].min()], run.design, axes[1:]
    )
    cells["row"] = cells.groupby(axes, sort=False, dropna=False).ngroup()
    rows = cells.drop_duplicates("row").set_index("row")[[*axes, "grid"]]
    # A cell that was later fine-tuned is not its method's final one.
    tuned = cells["stage"] == "fine-tuned"
    final = ~cells["zero_shot"] & (tuned | ~tuned.groupby(cells["row"]).transform("any"))
    for name, (zero_shot, quantity) in _ESTIMATES.items():
        chosen = cells[cells["zero_shot"] if zero_shot else final]
        found = over_seeds(chosen, ["row"], quantity).set_index("row").reindex(rows.index)
        found = found.fillna({"seeds": 0, "failed": 0}).astype({"seeds": int, "failed": int})
        rows = rows.join(found.add_prefix(f"{name}_"))
    trained = cells[final & (cells["status"] == "ok")]
    steps = trained["finetune_steps"].where(trained["finetune_steps"] > 0, trained["train_steps"])
    by_row = trained["steps_to_95"].isna().groupby(trained["row"])
    methods = run.record.details["methods"]
    alignments = run.record.details.get("alignments", {})
    return (
        rows.assign(
            trained_cells=by_row.size().reindex(rows.index, fill_value=0),
            never_95=by_row.sum().reindex(rows.index, fill_value=0),
            target_steps=steps.astype(float).groupby(trained["row"]).mean(),
            needs=[
                (alignments.get(alignment) or methods.get(method, {})).get("needs", MISSING)
                for method, alignment in zip(rows["method"], rows["alignment"], strict=True)
            ],
        )
        .fillna({"target_steps": 0})
        .join(_cpu_seconds(run, cells[cells["status"] == "ok"]))
        .reset_index(drop=True)
    )


def _cpu_seconds(run: StoredRun, cells: pd.DataFrame) -> pd.DataFrame:
    """By row: of the trainings that its cells rest on, and of the other steps before them."""
    steps: dict[tuple[int, int], set[str]] = defaultdict(set)
    for row, seed, key in zip(cells["row"], cells["seed"], cells["key"], strict=True):
        steps[row, seed].update(run.ancestors(key))
    seconds = np.zeros((len(steps), 2))
    for totals, keys in zip(seconds, steps.values(), strict=True):
        for key in sorted(keys):
            totals[int(run.is_training(key))] += run.manifests[key].cpu_s
    frame = pd.DataFrame(seconds, [row for row, _ in steps], ["bases_cpu_s", "training_cpu_s"])
    return frame.groupby(level=0).mean()


def method_texts(run: StoredRun, always: bool = False) -> list[TextTable]:
    """None where there is one method and no fine-tuning, unless `always`."""
    variants = len(run.scored.drop_duplicates(["method", "alignment", "stage"]))
    if variants < (1 if always else 2):
        return []
    rows, axes = method_rows(run), _axes(run)
    note = interval_note(rows[["zero_shot_seeds", "final_seeds"]].max())
    note += " Final is after training on the target."
    figures = _estimate_texts(rows)
    counts = zip(figures[_STEPS.label], rows["never_95"], rows["trained_cells"], strict=True)
    figures[_STEPS.label] = [
        "never" if 0 < never == cells else text + (f" ({never} of {cells} never)" if never else "")
        for text, never, cells in counts
    ]
    by_task = labelled_table("Methods on the target", run.design, rows[axes], figures, note)
    # Each set of conditions has its row over all tasks first, if it has one.
    rows = rows.sort_values("task", key=lambda tasks: tasks != ALL_PROBLEMS, kind="stable")
    rows = rows.drop_duplicates(axes[1:])
    figures = _estimate_texts(rows)
    del figures[_STEPS.label]
    for heading, column in (
        ("steps on the target", "target_steps"),
        ("bases (CPU s)", "bases_cpu_s"),
        ("training (CPU s)", "training_cpu_s"),
    ):
        figures[heading] = [MISSING if np.isnan(v) else f"{v:,.0f}" for v in rows[column]]
    note += " CPU time is one seed's, for all its robots; that of the bases includes recording."
    needs = {"needs": list(rows["needs"])}
    return [
        by_task,
        labelled_table("What each method needs", run.design, rows[axes], figures, note, needs),
    ]


def _estimate_texts(rows: pd.DataFrame) -> dict[str, list[str]]:
    texts = {}
    for name, (_, quantity) in _ESTIMATES.items():
        estimates = rows[[f"{name}_{part}" for part in _PARTS]].set_axis(_PARTS, axis=1)
        texts[quantity.heading] = [estimate_text(e, quantity) for e in estimates.itertuples()]
    return texts
