import os
import signal
import sys
import time

import pytest

from orchestrator.engine.cluster import connect
from orchestrator.engine.frontier import Frontier
from orchestrator.engine.progress import TimeLeft
from orchestrator.engine.scheduler import run_steps
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Outcome
from orchestrator.store.steps import Store


@pytest.mark.skipif(sys.platform != "linux", reason="Ray watches memory only on Linux")
@pytest.mark.parametrize(
    ("threshold", "work", "cause"),
    [
        # Every machine is over this threshold, so Ray's monitor kills whatever runs.
        ("0.0001", lambda *_: time.sleep(120), "it ran out of memory in 2 tries"),
        ("0.99", lambda *_: signal.raise_signal(signal.SIGKILL), "when it runs out of memory"),
    ],
    ids=["by Ray", "as by the kernel"],
)
def test_a_task_and_a_trial_that_are_killed_for_memory_fail_and_say_so(
    threshold, work, cause, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAY_memory_usage_threshold", threshold)
    for module in ("scheduler", "trials"):
        monkeypatch.setattr(f"orchestrator.engine.{module}.perform", work)
    for module in ("scheduler", "trials", "retries"):
        monkeypatch.setattr(f"orchestrator.engine.{module}.RETRIES", 1)
    store, steps = Store(tmp_path), [Step("task", {}), Step("trial", {}, trial=True)]
    frontier = Frontier({step.key: step for step in steps}, store)
    with connect(None, store) as scratch:
        run_steps(frontier, store, scratch)
    for step in steps:
        assert cause in store.failure(step.key), frontier.outcomes


def test_a_trial_is_sent_none_of_the_drivers_keys(tmp_path, monkeypatch):
    def work(*_):
        return Outcome(os.environ.get("AWS_SECRET_ACCESS_KEY", "none"))

    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY", raising=False)
    monkeypatch.setattr("orchestrator.engine.trials.perform", work)
    store, step = Store(tmp_path), Step("trial", {}, trial=True)
    frontier = Frontier({step.key: step}, store)
    with connect(None, store) as scratch, monkeypatch.context() as driver:
        driver.setenv("AWS_SECRET_ACCESS_KEY", "only the driver's")
        run_steps(frontier, store, scratch)
    assert frontier.outcomes[step.key].fingerprint == "none"


@pytest.mark.parametrize("slowness", [0.5, 1, 3, 10])
def test_the_time_left_holds_on_any_machine(slowness):
    """The guesses are wrong by up to a half, differently for each stage."""
    stages = {"found": (2, 8, 1.0), "train": (24, 15, 0.8), "evaluate": (200, 2, 1.3)}
    steps = [Step(name, {}, cost=cost) for name, (n, cost, _) in stages.items() for _ in range(n)]
    taken = [step.cost * stages[step.stage][2] * slowness for step in steps]
    time_left = TimeLeft(steps)
    for done, step in enumerate(steps[:-2], 1):
        time_left.end(step, taken[done - 1])
        tolerance = 0.4 if done < 40 else 0.1
        assert time_left.seconds(2) == pytest.approx(sum(taken[done:]) / 2, rel=tolerance)
