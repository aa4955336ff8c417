"""Runs a planned grid to its table."""

import contextlib
from pathlib import Path

from orchestrator.errors import BadInputError, StoreError
from orchestrator.frontier import Frontier
from orchestrator.grid_record import GridRecord
from orchestrator.plan import Plan
from orchestrator.progress import show_progress
from orchestrator.report.page import report_html
from orchestrator.run import Run
from orchestrator.store import Manifest, Store
from orchestrator.tensorboard import save_curves

#: An output found damaged while the grid runs is rebuilt in another round, up to this many.
_ROUNDS = 3


def run_plan(plan: Plan, store: Store, address: str | None, command: list[str]) -> Run:
    """Compute the steps that the store lacks. Ray is not started if there are none."""
    record = GridRecord.of(plan, command)
    try:
        record.keep(store)
    except StoreError as error:
        raise BadInputError(str(error)) from None
    for key, parquet in plan.spaces.imports.items():
        files = {"reaching.parquet": parquet}
        store.commit(Manifest.of(plan.steps[key], {}, files, {}), files)
    frontier = Frontier(plan.steps, store)
    if frontier.finished:
        record.make_latest(store)
    else:
        from orchestrator.cluster import connect

        with connect(address, store) as scratch:
            record.make_latest(store)
            for outdated in ("results.parquet", "report.html"):
                store.storage.delete(outdated)
            try:
                _run_rounds(frontier, store, scratch)
            except KeyboardInterrupt:
                with contextlib.suppress(StoreError):
                    Run(store, record).save_tables()
                raise
    run = Run(store, record)
    run.save_tables()
    save_curves(run)
    store.storage.write("report.html", report_html(run).encode())
    return run


def _run_rounds(frontier: Frontier, store: Store, scratch: Path) -> None:
    from orchestrator.scheduler import run_steps

    for round_number in range(_ROUNDS):
        if round_number:
            frontier = Frontier(frontier.steps, store)
        with show_progress(frontier):
            run_steps(frontier, store, scratch)
        if not any(outcome.damaged for outcome in frontier.outcomes.values()):
            return
