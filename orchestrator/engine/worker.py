"""Runs one step in a worker, from its inputs in the store to its commit."""

import dataclasses
import json
import resource
import sys
import time
import traceback
from functools import cache
from typing import NamedTuple

from envs.simulation.batch import PHYSICS_THREADS
from orchestrator.engine.step import Step
from orchestrator.errors import DamagedError, StoreError
from orchestrator.runs.grid_record import package_versions
from orchestrator.store.steps import Manifest, Store

_versions = cache(package_versions)


class Outcome(NamedTuple):
    """What the driver learns of a step: its `fingerprint`, or else an `error`."""

    fingerprint: str = ""
    wall_s: float = 0.0
    error: str = ""
    details: str = ""
    #: Whether the error was an input's, which can be rebuilt.
    damaged: bool = False


def job_of(step: Step) -> str:
    """The step as text, which is all that a worker needs besides the store."""
    return json.dumps({"key": step.key, "step": dataclasses.asdict(step)})


def perform(store: Store, job: str, threads: int = 1) -> Outcome:
    """A step that raises would raise again, so its error is an outcome and is not retried."""
    PHYSICS_THREADS.set(threads)
    try:
        manifest = _perform(store, job)
    except Exception as error:
        text = str(error) if isinstance(error, StoreError) else f"{type(error).__name__}: {error}"
        damaged = isinstance(error, DamagedError)
        return Outcome(error=text, details=traceback.format_exc(), damaged=damaged)
    return Outcome(manifest.fingerprint, manifest.wall_s)


def _perform(store: Store, job: str) -> Manifest:
    from orchestrator.engine.checkpoints import StoredCheckpoints
    from orchestrator.transfer.stages import run_stage
    from orchestrator.transfer.step_inputs import StepInputs

    started, cpu_started = time.monotonic(), time.process_time()
    asked = json.loads(job)
    step = Step(**asked["step"])
    if step.key != asked["key"]:
        raise RuntimeError("this node has another version of the orchestrator than the driver")
    if not store.storage.remote and not store.storage.files("grids"):
        raise StoreError(f"this node cannot see {store.storage.root}; use --out s3://bucket/prefix")
    given = StepInputs(store, step.settings, step.inputs)
    fingerprints = {manifest.key: manifest.fingerprint for manifest in given.manifests.values()}

    def committed_elsewhere() -> Manifest | None:
        """By another driver, or by a worker that was lost before it could say so."""
        found = store.manifest(step.key)
        return found if found and found.input_fingerprints == fingerprints else None

    if manifest := committed_elsewhere():
        return manifest
    checkpoints = StoredCheckpoints(store, step.key, sorted(fingerprints.values()))
    files, figures = run_stage(step.stage, given, checkpoints)
    if not (manifest := committed_elsewhere()):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        manifest = Manifest.of(
            step,
            fingerprints,
            files,
            figures,
            wall_s=time.monotonic() - started,
            cpu_s=time.process_time() - cpu_started,
            peak_mb=peak / (2**20 if sys.platform == "darwin" else 2**10),
            versions=_versions(),
        )
        store.commit(manifest, files)
    checkpoints.clear()
    return manifest
