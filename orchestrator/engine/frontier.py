"""Which steps can start now. Ray's tasks and Tune's trials both draw on this, from two threads."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Outcome
from orchestrator.store.steps import Store


class Frontier:
    """A stored step is reused only if its files are intact and it was made from the very inputs
    that are stored now. So whatever was built on a damaged output is redone if the rebuilt one
    differs, as it may on another processor.
    """

    def __init__(self, steps: dict[str, Step], store: Store) -> None:
        self.steps = steps
        self.outcomes: dict[str, Outcome] = {}
        #: Called for each step that ends from now on, with whether it had to be run.
        self.on_end: Callable[[Step, Outcome, bool], None] = lambda *_: None
        self._store = store
        self._lock = threading.Lock()
        self._ready: dict[bool, deque[Step]] = {False: deque(), True: deque()}
        self._unreleased_trials = sum(step.trial for step in steps.values())
        self._waiting = {key: set(step.inputs.values()) for key, step in steps.items()}
        self._dependents = defaultdict(list)
        for key, inputs in self._waiting.items():
            for needed in inputs:
                self._dependents[needed].append(steps[key])

        manifests = list(store.manifests(list(steps)).values())
        self._stored = {}
        for manifest, intact in zip(
            manifests, store.storage.map(store.intact, manifests), strict=True
        ):
            if intact:
                self._stored[manifest.key] = (manifest.input_fingerprints, manifest.fingerprint)
            else:
                store.withdraw(manifest.key)
        store.storage.map(store.forget_failure, store.failed() & steps.keys())
        for step in [step for step in steps.values() if not step.inputs]:
            self._release(step)

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == len(self.steps)

    @property
    def trials_ready(self) -> bool:
        return bool(self._ready[True])

    @property
    def trials_to_come(self) -> bool:
        with self._lock:
            return bool(self._unreleased_trials or self._ready[True])

    def take(self, trial: bool) -> Step | None:
        with self._lock:
            return self._ready[trial].popleft() if self._ready[trial] else None

    def end(self, step: Step, outcome: Outcome) -> None:
        with self._lock:
            self._end(step, outcome, ran=True)

    def _end(self, step: Step, outcome: Outcome, ran: bool) -> None:
        self.outcomes[step.key] = outcome
        if outcome.error:
            self._store.record_failure(step.key, outcome.error, outcome.details)
        self.on_end(step, outcome, ran)
        for dependent in self._dependents[step.key]:
            self._waiting[dependent.key].discard(step.key)
            if not self._waiting[dependent.key]:
                self._release(dependent)

    def _release(self, step: Step) -> None:
        self._unreleased_trials -= step.trial
        inputs = {key: self.outcomes[key] for key in step.inputs.values()}
        made_from, fingerprint = self._stored.get(step.key, (None, ""))
        if failed := [key for key, outcome in inputs.items() if outcome.error]:
            cause, error = self.steps[failed[0]], inputs[failed[0]].error
            if not error.startswith(BLOCKED):
                error = f"{BLOCKED}{cause.stage} ({cause.label}), which failed: {error}"
            self._end(step, Outcome(error=error), ran=False)
        elif made_from == {key: outcome.fingerprint for key, outcome in inputs.items()}:
            self._end(step, Outcome(fingerprint), ran=False)
        else:
            if made_from is not None:
                self._store.withdraw(step.key)
            self._ready[step.trial].append(step)


#: How the error of a step begins when it could not start because another had failed.
BLOCKED = "needs "
