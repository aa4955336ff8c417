"""Runs a planned grid to its table."""

import contextlib
from pathlib import Path

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.plan import Planned
from orchestrator.engine.progress import show_progress
from orchestrator.errors import BadInputError, StoreError
from orchestrator.opening import run_of
from orchestrator.report.page import report_html
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.stored_run import StoredRun
from orchestrator.runs.tensorboard import save_curves
from orchestrator.store.steps import Manifest, Store

#: An output found damaged while the grid runs is rebuilt in another round, up to this many.
_ROUNDS = 3
_SUMMARIES = (
    "results.parquet",
    "report.html",
    "alignments.parquet",
    "relevance.parquet",
    "identifier.parquet",
)


def run_plan(plan: Planned, store: Store, address: str | None, command: list[str]) -> StoredRun:
    """Compute the steps that the store lacks. Ray is not started if there are none."""
    record = GridRecord.of(plan, command)
    try:
        record.keep(store)
    except StoreError as error:
        raise BadInputError(str(error)) from None
    for key, parquet in plan.imports.items():
        files = {"reaching.parquet": parquet}
        store.commit(Manifest.of(plan.steps[key], {}, files, {}), files)
    frontier = Frontier(plan.steps, store)
    if frontier.finished:
        record.make_latest(store)
    else:
        from orchestrator.engine.cluster import connect

        with connect(address, store) as scratch:
            record.make_latest(store)
            for outdated in _SUMMARIES:
                store.storage.delete(outdated)
            try:
                _run_rounds(frontier, store, scratch)
            except KeyboardInterrupt:
                with contextlib.suppress(StoreError):
                    run_of(store, record).save_tables()
                raise
    run = run_of(store, record)
    run.save_tables()
    save_curves(run)
    store.storage.write("report.html", report_html(run).encode())
    return run


def _run_rounds(frontier: Frontier, store: Store, scratch: Path) -> None:
    from orchestrator.engine.scheduler import run_steps

    for round_number in range(_ROUNDS):
        if round_number:
            frontier = Frontier(frontier.steps, store)
        with show_progress(frontier):
            run_steps(frontier, store, scratch)
        if not any(outcome.damaged for outcome in frontier.outcomes.values()):
            return
