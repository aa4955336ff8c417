"""Runs a planned grid to its table."""

import contextlib
from pathlib import Path

from orchestrator.errors import BadInputError, StoreError
from orchestrator.frontier import Frontier
from orchestrator.grid_record import GridRecord
from orchestrator.plan import Plan
from orchestrator.progress import show_progress
from orchestrator.run import Run
from orchestrator.store import Store

#: An output found damaged while the grid runs is rebuilt in another round, up to this many.
_ROUNDS = 3


def run_plan(plan: Plan, store: Store, address: str | None, command: list[str]) -> Run:
    """Compute the steps that the store lacks. Ray is not started if there are none."""
    record = GridRecord.of(plan, command)
    try:
        store.storage.write("write-check", b"")
        store.storage.delete("write-check")
    except StoreError as error:
        raise BadInputError(str(error).replace(" write-check", "")) from None
    frontier = Frontier(plan.steps, store)
    if frontier.finished:
        record.save(store)
    else:
        from orchestrator.cluster import connect

        with connect(address, store) as scratch:
            record.save(store)
            store.storage.delete("results.parquet")
            try:
                _run_rounds(frontier, store, scratch)
            except KeyboardInterrupt:
                with contextlib.suppress(StoreError):
                    Run(store, record).save_tables()
                raise
    run = Run(store, record)
    run.save_tables()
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
