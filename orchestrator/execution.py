"""Runs a planned grid to its tables and report."""

import contextlib
from pathlib import Path

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.plan import Plan
from orchestrator.engine.progress import show_progress
from orchestrator.engine.step import Output
from orchestrator.errors import BadInputError, StoreError
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.publishing import publish, save_tables
from orchestrator.runs.recording import make_latest, record_grid
from orchestrator.runs.stored_run import StoredRun
from orchestrator.store.steps import Store
from orchestrator.studies import run_of
from orchestrator.study_list import PUBLISHED

#: An output found damaged while the grid runs is rebuilt in another round, up to this many.
_ROUNDS = 3


def run_plan(plan: Plan, store: Store, address: str | None, command: list[str]) -> StoredRun:
    """Compute the steps that the store lacks. Ray is not started if there are none."""
    record = _record(store, GridRecord.of(plan, command))
    for key, files in plan.uploads.items():
        store.commit(plan.steps[key].manifest({}, Output(files, {})), files)
    frontier = Frontier(plan.steps, store)
    if frontier.finished:
        make_latest(store, record)
    else:
        from orchestrator.engine.cluster import connect

        with connect(address, store) as scratch:
            make_latest(store, record)
            try:
                _run_rounds(frontier, store, scratch)
            except KeyboardInterrupt:
                with contextlib.suppress(StoreError):
                    save_tables(run_of(store, record))
                raise
    return _publish(store, record)


def add_finished_grid(store: Store, record: GridRecord) -> StoredRun:
    """Record a grid whose steps have all ended, as the latest, and write its tables and report."""
    record = _record(store, record)
    make_latest(store, record)
    return _publish(store, record)


def _record(store: Store, record: GridRecord) -> GridRecord:
    try:
        return record_grid(store, record, PUBLISHED)
    except StoreError as error:
        raise BadInputError(str(error)) from None


def _publish(store: Store, record: GridRecord) -> StoredRun:
    run = run_of(store, record)
    publish(run, _draw, PUBLISHED)
    return run


def _draw(run: StoredRun) -> bytes:
    from orchestrator.report.page import Report

    return Report(run).html().encode()


def _run_rounds(frontier: Frontier, store: Store, scratch: Path) -> None:
    from orchestrator.engine.scheduler import run_steps

    for round_number in range(_ROUNDS):
        if round_number:
            frontier = Frontier(frontier.steps, store)
        with show_progress(frontier):
            run_steps(frontier, store, scratch, meanwhile=["orchestrator.report.page"])
        if not any(outcome.damaged for outcome in frontier.outcomes.values()):
            return
