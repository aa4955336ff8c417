"""Runs one step in a worker, from its inputs in the store to its commit."""

import dataclasses
import gc
import json
import pkgutil
import resource
import sys
import time
import traceback
from typing import NamedTuple

from orchestrator.engine.checkpoints import StoredCheckpoints
from orchestrator.engine.code_digest import check_code
from orchestrator.engine.stage import Stage, StepContext
from orchestrator.engine.step import Output, Step
from orchestrator.engine.versions import package_versions
from orchestrator.errors import DamagedError, StoreError
from orchestrator.store.steps import Manifest, Store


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
    return json.dumps(dataclasses.asdict(step))


def perform(store: Store, job: str, threads: int = 1) -> Outcome:
    """A step that raises would raise again, so its error is an outcome and is not retried."""
    # A quarter of the time that a worker spends importing would go to the garbage collector.
    gc.set_threshold(200_000)
    from envs.simulation.batch import PHYSICS_THREADS

    PHYSICS_THREADS.set(threads)
    try:
        manifest = _perform(store, job)
    except Exception as error:
        text = str(error) if isinstance(error, StoreError) else f"{type(error).__name__}: {error}"
        damaged = isinstance(error, DamagedError)
        return Outcome(error=text, details=traceback.format_exc(), damaged=damaged)
    finally:
        # A plug-in's temporary files go with its modules, and a worker may be killed at any time.
        # What is left is the libraries', which need not be looked through again.
        gc.collect()
        gc.freeze()
    return Outcome(manifest.fingerprint, manifest.wall_s)


def _perform(store: Store, job: str) -> Manifest:
    started, cpu_started = time.monotonic(), time.process_time()
    step = Step(**json.loads(job))
    check_code([step.definition.partition(":")[0]], step.code)
    if not store.storage.remote and not store.storage.files("grids"):
        raise StoreError(f"this node cannot see {store.storage.root}; use --out s3://bucket/prefix")
    context = StepContext(store, step.inputs)
    fingerprints = {manifest.key: manifest.fingerprint for manifest in context.manifests.values()}

    def committed_elsewhere() -> Manifest | None:
        """By another driver, or by a worker that was lost before it could say so."""
        found = store.manifest(step.key)
        return found if found and found.input_fingerprints == fingerprints else None

    if manifest := committed_elsewhere():
        return manifest
    context.checkpoints = StoredCheckpoints(store, step, sorted(fingerprints.values()))
    output = run_step(step, context)
    if not (manifest := committed_elsewhere()):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        manifest = step.manifest(
            fingerprints,
            output,
            wall_s=time.monotonic() - started,
            cpu_s=time.process_time() - cpu_started,
            peak_mb=peak / (2**20 if sys.platform == "darwin" else 2**10),
            versions=package_versions(),
        )
        store.commit(manifest, output.files)
    context.checkpoints.clear()
    return manifest


def run_step(step: Step, context: StepContext) -> Output:
    """Call the step's stage, on one thread so that its numbers do not depend on the machine."""
    import torch

    torch.set_num_threads(1)
    stage: Stage = pkgutil.resolve_name(step.definition)
    with context:
        return stage.run(stage.settings_type.model_validate(step.settings), context)
