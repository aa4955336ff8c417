"""Transfers and fine-tuning as Tune trials, released one by one as their modules appear."""

import contextlib
import io
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray import tune
from ray.air.execution._internal.actor_manager import RayActorManager
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.tune.execution import class_cache
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from orchestrator.engine.frontier import Frontier
from orchestrator.engine.retries import RETRIES, lost
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Outcome, job_of, perform
from orchestrator.store.steps import Store

_TUNE_VARIABLES = {
    # Tune would swallow Ctrl-C and return as if all were well.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    # The store is the record, so Tune's own logs and snapshots would only cost time.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",
}


def _actor_task_failed(
    manager: RayActorManager,
    tracked_actor_task: Any,
    exception: Exception,
    original: Callable[..., None] = RayActorManager._actor_task_failed,
) -> None:
    """Tune would give up on every trial if one actor were killed for memory as it started."""
    if isinstance(exception, OutOfMemoryError):
        exception = RayActorError(error_msg=str(exception))
    original(manager, tracked_actor_task, exception)


def _trainable(store: Store) -> type:
    class Transfer(tune.Trainable):
        def step(self) -> dict[str, Any]:
            return {"done": True, "outcome": json.dumps(perform(store, self.config["job"]))}

        def reset_config(self, new_config: dict[str, Any]) -> bool:
            """Lets one actor, with its imports done, serve trial after trial."""
            return True

    return Transfer


class _NewestFirst(FIFOScheduler):
    """An actor that comes free takes the newest trial. If it took the oldest, Tune would kill the
    actor that is starting for that one, and short trials would never get a second.
    """

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        trials = reversed(tune_controller.get_trials())
        return next((trial for trial in trials if trial.status == Trial.PENDING), None)


class _ReadySteps(Searcher):
    """Hands Tune the trials whose inputs exist, and the frontier their outcomes."""

    def __init__(self, frontier: Frontier, check: Callable[[], None]) -> None:
        super().__init__()
        self._frontier = frontier
        self._check = check
        self._running: dict[str, Step] = {}
        self._ended: list[tuple[Step, Outcome]] = []

    def catch_up(self) -> None:
        """Tune takes an error in `on_trial_complete` for the trial's own, so the work is here."""
        self._check()
        while self._ended:
            self._frontier.end(*self._ended.pop(0))

    def suggest(self, trial_id: str) -> dict[str, str] | str | None:
        self.catch_up()
        if step := self._frontier.take(trial=True):
            self._running[trial_id] = step
            return {"job": job_of(step)}
        # Until it is finished Tune keeps an idle actor, on a core that a task may be waiting for.
        return None if self._running and self._frontier.trials_to_come else Searcher.FINISHED

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        """Tune gives the reason for an error only to callbacks, so that case is `fail`'s."""
        if result and not error:
            outcome = Outcome(*json.loads(result["outcome"]))
            self._ended.append((self._running.pop(trial_id), outcome))

    def fail(self, trial: Trial) -> None:
        last = Path(trial.error_file).read_text().rpartition("Failure # ")[2]
        self._ended.append((self._running.pop(trial.trial_id), lost(last)))

    def save(self, checkpoint_path: str) -> None:
        """A run resumes from the store, so Tune gets no state to pickle, here or below."""
        Path(checkpoint_path).touch()

    def __getstate__(self) -> dict[str, Any]:
        return {}


def _most_pending() -> int:
    """With a custom searcher, Tune would show an autoscaler one pending trial at a time. But each
    costs the driver time in every turn, and a Ray on loopback cannot grow.
    """
    if any(node["NodeManagerAddress"] != "127.0.0.1" for node in ray.nodes()):
        return 200
    return 4 * int(ray.cluster_resources().get("CPU", 1))


def run_trials(frontier: Frontier, store: Store, scratch: Path, check: Callable[[], None]) -> None:
    """Return when no trial is ready or running. `check` is called often, and may raise."""
    searcher = _ReadySteps(frontier, check)

    class CatchUp(tune.Callback):
        def on_step_end(self, *args: Any, **info: Any) -> None:
            searcher.catch_up()

        def on_trial_error(self, *args: Any, trial: Trial, **info: Any) -> None:
            searcher.fail(trial)

    with (
        mock.patch.dict(
            os.environ, _TUNE_VARIABLES, TUNE_MAX_PENDING_TRIALS_PG=str(_most_pending())
        ),
        # Tune would send the driver's AWS keys to each actor, in a runtime environment.
        mock.patch.multiple(class_cache, DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=()),
        mock.patch.object(RayActorManager, "_actor_task_failed", _actor_task_failed),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        tune.Tuner(
            _trainable(store),
            tune_config=tune.TuneConfig(
                search_alg=searcher,
                scheduler=_NewestFirst(),
                num_samples=-1,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="transfers",
                storage_path=tempfile.mkdtemp(dir=scratch),
                verbose=0,
                callbacks=[CatchUp()],
                failure_config=tune.FailureConfig(max_failures=RETRIES),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            ),
        ).fit()
    searcher.catch_up()
