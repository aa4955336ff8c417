"""How far a grid has come. It lists the store and opens no step, so it is quick on large grids."""

from collections import Counter
from typing import Any

from orchestrator.engine.frontier import BLOCKED
from orchestrator.runs.export import plain_text
from orchestrator.runs.grid_record import stage_of
from orchestrator.runs.stored_steps import StoredSteps
from orchestrator.runs.text_table import MISSING, TextTable
from orchestrator.store.tables import parquet_rows

_STATES = ("done", "failed", "pending")


def status_of(run: StoredSteps) -> dict[str, Any]:
    committed = run.store.committed()
    stages: dict[str, dict[str, Any]] = {}
    for key in run.record.steps:
        state = "done" if key in committed else "failed" if key in run.failures else "pending"
        stages.setdefault(stage_of(key), dict.fromkeys(_STATES, 0))[state] += 1
    read = run.store.storage.read
    # Format 1 had the costs only at the top of the run.
    if content := read(f"{run.record.folder}/steps.parquet") or read("steps.parquet"):
        for step in parquet_rows(content):
            if step["key"] in run.record.steps:
                stage = stages[step["stage"]]
                for name, combine in (("wall_s", sum), ("cpu_s", sum), ("peak_mb", max)):
                    stage[name] = combine((stage.get(name, 0.0), step[name]))
    stages = {name: {k: round(v, 1) for k, v in stage.items()} for name, stage in stages.items()}
    failures = [
        {"key": key, "stage": stage_of(key), "label": run.record.steps[key], "error": error}
        for key, error in run.failures.items()
    ]
    counts = {state: sum(stage[state] for stage in stages.values()) for state in _STATES}
    grid = {"grid": run.record.name, "asked_at": run.record.asked_at}
    return counts | grid | {"stages": stages, "failures": failures}


def status_text(status: dict[str, Any]) -> str:
    costs = {"wall_s": "wall (s)", "cpu_s": "CPU (s)", "peak_mb": "peak (MB)"}
    rows = [
        [name, *(f"{stage[c]:,.0f}" if c in stage else MISSING for c in (*_STATES, *costs))]
        for name, stage in status["stages"].items()
    ]
    title = f"{status['grid']}: " + ", ".join(f"{status[state]} {state}" for state in _STATES)
    table = plain_text(TextTable(title, ["stage", *_STATES, *costs.values()], rows))
    return table + failure_text(status["failures"])


def causes(failures: list[dict[str, str]]) -> list[dict[str, str]]:
    """Those of the failed steps that did not merely wait on another."""
    return [failure for failure in failures if not failure["error"].startswith(BLOCKED)]


def failure_text(failures: list[dict[str, str]]) -> str:
    """What failed and why. Steps that only waited on those are counted, not listed."""
    lines = [f"failed: {f['stage']} {f['label']}\n  {f['error']}\n" for f in causes(failures)]
    blocked = Counter(f["stage"] for f in failures) - Counter(f["stage"] for f in causes(failures))
    if blocked:
        counts = ", ".join(f"{count} {stage}" for stage, count in blocked.items())
        lines.append(f"could not start without those: {counts}\n")
    return "".join(lines)
