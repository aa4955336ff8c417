"""The Python API: run a grid, read a run, load a policy, make an environment."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from envs.episodes.gymnasium_env import ArmEnv
from envs.robots.placement import place
from orchestrator.configuration import resolve_experiment, resolve_identification
from orchestrator.errors import choose
from orchestrator.execution import run_plan
from orchestrator.identify.plan import IdentifyPlan
from orchestrator.inputs.roster import resolve_robot
from orchestrator.inputs.task_code import resolve_task
from orchestrator.opening import open_run
from orchestrator.store.steps import Store
from orchestrator.transfer.plan import Plan
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection

if TYPE_CHECKING:
    from rllib_models.policy.policy import Policy


def run_grid(
    robots: Sequence[str | Path] | str | None = None,
    *,
    out: str | Path = "runs/default",
    config: str | Path | None = None,
    address: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Do what `orchestrate full-grid` does, and return the results. A failed cell keeps its row.

    `settings` are the experiment's, as in `tasks="gutter"` or `train={"ppo": {"steps": 10**6}}`.
    """
    names = robots if robots is None or isinstance(robots, str) else [str(r) for r in robots]
    experiment = resolve_experiment({"robots": names} | settings, Path(config) if config else None)
    return run_plan(Plan(experiment), Store(out), address, command=[]).tables()["results"].rows


def run_identify(
    env: str | None = None,
    *,
    out: str | Path = "runs/default",
    config: str | Path | None = None,
    address: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Do what `orchestrate identify` does, and return the results."""
    experiment = resolve_identification({"env": env} | settings, Path(config) if config else None)
    run_plan(IdentifyPlan(experiment), Store(out), address, command=[])
    return load_results(out)


def load_results(run: str | Path, table: str = "results") -> pd.DataFrame:
    """A table of the grid last asked for in a folder or at `s3://bucket/prefix`."""
    tables = open_run(run).tables()
    return tables[choose("table", table, tables)].rows


def load_policy(run: str | Path, task: str, source: str, target: str, **choices: Any) -> "Policy":
    """`source`'s module between `target`'s bases.

    `choices` may be `method`, `alignment`, `delay_s`, `delay_mode`, `stage` and `seed`.
    """
    from orchestrator.transfer.step_inputs import StepInputs

    opened = Run.open(run)
    (key,) = Selection(task, source, target, **choices).cells(opened)["key"]
    return StepInputs.of(opened.store, opened.manifests[key]).policy


def make_env(task: str, robot: str | Path = "panda", delay: float = 0.0) -> ArmEnv:
    """A Gymnasium environment. `task` and `robot` are spelled as on the command line."""
    return ArmEnv(resolve_task(task).load(), place(resolve_robot(str(robot)).arm), delay)
