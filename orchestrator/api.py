"""The Python API: run a grid, read a run, load a policy, make an environment."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from envs.episodes.gymnasium_env import ArmEnv
from envs.robots.placement import place
from orchestrator.errors import choose, user_path
from orchestrator.execution import run_plan
from orchestrator.inputs.configuration import Request
from orchestrator.inputs.plugins.catalogue import load_task
from orchestrator.inputs.roster import resolve_robot
from orchestrator.runs.planning import plan_grid
from orchestrator.store.steps import Store
from orchestrator.studies import STUDIES, open_run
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
    name: str | None = None,
    trust_code: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Do what `orchestrate full-grid` does, and return the results. A failed cell keeps its row.

    `settings` are the experiment's, as in `tasks="gutter"` or `train={"ppo": {"steps": 10**6}}`.
    `sweep={"train.ppo.learning_rate": [1e-3, 3e-3]}` makes a setting an axis.
    """
    names = robots if robots is None or isinstance(robots, str) else [str(r) for r in robots]
    return _run("full-grid", {"robots": names} | settings, out, config, address, name, trust_code)


def run_identify(
    env: str | None = None,
    *,
    out: str | Path = "runs/default",
    config: str | Path | None = None,
    address: str | None = None,
    name: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Do what `orchestrate identify` does, and return the results."""
    return _run("identify", {"env": env} | settings, out, config, address, name, False)


def _run(
    study: str,
    settings: dict[str, Any],
    out: str | Path,
    config: str | Path | None,
    address: str | None,
    name: str | None,
    trust_code: bool,
) -> pd.DataFrame:
    request = Request(settings, user_path(config) if config else None)
    plan = plan_grid(STUDIES[study], request, name, out, trust_code)
    return run_plan(plan, Store(out), address, command=[]).tables()["results"].rows


def load_results(run: str | Path, table: str = "results") -> pd.DataFrame:
    """A table of the grid last asked for in a folder or at `s3://bucket/prefix`."""
    tables = open_run(run).tables()
    return tables[choose("table", table, tables)].rows


def load_policy(
    run: str | Path,
    task: str,
    source: str,
    target: str,
    *,
    trust_code: bool = False,
    **choices: Any,
) -> "Policy":
    """`source`'s module between `target`'s bases.

    `choices` may be `method`, `alignment`, `delay_s`, `delay_mode`, `stage` and `seed`.
    """
    from orchestrator.transfer.step_inputs import StepInputs

    opened = Run.open(run)
    (key,) = Selection(task, source, target, **choices).cells(opened)["key"]
    with StepInputs.of(opened.store, opened.manifests[key], trust_code) as given:
        return given.policy


def make_env(task: str, robot: str | Path = "panda", delay: float = 0.0) -> ArmEnv:
    """A Gymnasium environment. `task` and `robot` are spelled as on the command line."""
    return ArmEnv(load_task(task), place(resolve_robot(str(robot)).arm), delay)
