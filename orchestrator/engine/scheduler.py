"""Runs a plan on Ray: each step starts as soon as its own inputs exist and a core is free."""

import importlib
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ray

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.retries import RETRIES, lost
from orchestrator.engine.step import Step
from orchestrator.engine.worker import job_of, perform
from orchestrator.store.steps import Store

#: Seconds that a cluster may have no CPU at all, while an autoscaler starts workers.
_PATIENCE = 900.0
_POLL = 0.05
_MOST_THREADS = 4


def run_steps(
    frontier: Frontier, store: Store, scratch: Path, meanwhile: Sequence[str] = ()
) -> None:
    """Tune needs the main thread, so the tasks are driven from another. While the first run, the
    main thread imports Tune and the modules `meanwhile`.
    """
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        tasks = pool.submit(_run_tasks, frontier, store, stop)

        def check() -> None:
            if tasks.done():
                tasks.result()

        try:
            from orchestrator.engine.trials import run_trials

            for module in meanwhile:
                importlib.import_module(module)
            while frontier.trials_to_come:
                if frontier.trials_ready:
                    run_trials(frontier, store, scratch, check)
                check()
                time.sleep(_POLL)
            tasks.result()
        finally:
            stop.set()


def _physics_threads(frontier: Frontier) -> int:
    """More than one where there are fewer trainings than cores, which would otherwise idle."""
    left = (step for key, step in frontier.steps.items() if key not in frontier.outcomes)
    trainings = sum(step.trains for step in left)
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    return max(1, min(sum(cores) // max(trainings, 1), max(cores), _MOST_THREADS))


def _run_tasks(frontier: Frontier, store: Store, stop: threading.Event) -> None:
    """Submit every ready task at once, so that an autoscaler sees the whole backlog."""
    # Given any retries at all, Ray would retry a task that it kills for memory without end.
    task = ray.remote(num_cpus=1, max_retries=0)(perform)
    running: dict[ray.ObjectRef, tuple[Step, int]] = {}
    threads = _physics_threads(frontier)

    def submit(step: Step, retries: int) -> None:
        running[task.options(name=step.key).remote(store, job_of(step), threads)] = step, retries

    checked = had_cpu = time.monotonic()
    while not frontier.finished and not stop.is_set():
        while step := frontier.take(trial=False):
            submit(step, RETRIES)
        if running:
            ray.wait(list(running), timeout=_POLL)
            for ended in ray.wait(list(running), num_returns=len(running), timeout=0)[0]:
                step, retries = running.pop(ended)
                try:
                    frontier.end(step, ray.get(ended))
                except ray.exceptions.RayError as error:
                    if retries:
                        submit(step, retries - 1)
                    else:
                        frontier.end(step, lost(error))
        else:
            stop.wait(_POLL)
        if (now := time.monotonic()) > checked + 10:
            checked = now
            if ray.cluster_resources().get("CPU", 0) >= 1:
                had_cpu = now
            elif now > had_cpu + _PATIENCE:
                raise ConnectionError(f"the cluster has had no CPU for {_PATIENCE / 60:g} minutes")
