"""The Python API: run a grid, read and compare runs, load a policy, or bring one of your own."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from orchestrator.errors import user_path
from orchestrator.execution import add_finished_grid, run_plan
from orchestrator.inputs.configuration import Request
from orchestrator.runs.planning import plan_grid
from orchestrator.store.steps import Store
from orchestrator.studies import compare, list_grids, load_table
from orchestrator.study_list import STUDIES
from orchestrator.transfer.environments import make_env, make_vector_env
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection

if TYPE_CHECKING:
    from pipelines.shared_spaces import Act
    from rllib_models.policy.policy import Policy

__all__ = [
    "compare",
    "evaluate_policy",
    "list_grids",
    "load_policy",
    "load_results",
    "make_env",
    "make_vector_env",
    "run_grid",
    "run_identify",
]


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


def load_results(run: str | Path, table: str = "results", grid: str | None = None) -> pd.DataFrame:
    """A table of a run in a folder or at `s3://bucket/prefix`.

    It is that of the grid last asked for, unless `grid` names another, or is `all`.
    """
    return load_table(run, table, grid)


def load_policy(
    run: str | Path,
    task: str,
    source: str,
    target: str,
    *,
    grid: str | None = None,
    trust_code: bool = False,
    **choices: Any,
) -> "Policy":
    """`source`'s module between `target`'s bases, by default from the latest grid that has it.

    `choices` may be `method`, `alignment`, `delay_s`, `delay_mode`, `stage`, `seed`, and `sweep`,
    which maps swept settings to a value each.
    """
    from orchestrator.transfer.step_inputs import StepInputs

    selection = Selection.of(task, source, target=target, **choices)
    opened = selection.find(run, grid)
    (key,) = selection.cells(opened)["key"]
    with StepInputs.of(opened.store, opened.manifests[key], trust_code) as given:
        return given.policy


def evaluate_policy(
    act: "Act",
    run: str | Path,
    task: str,
    source: str,
    name: str,
    *,
    grid: str | None = None,
    delay_mode: str = "unaware",
    train_steps: int | None = None,
    trust_code: bool = False,
    **choices: Any,
) -> pd.DataFrame:
    """Play `act` on every arm of a grid, add its rows as method `name`, and return them.

    `act` maps a batch of observations to a batch of actions, in the spaces that `make_env` gives
    with the same `run`, `delay_mode` and `choices`. `source` is the arm that it trained on.
    """
    from orchestrator.transfer.own_policy import OwnPolicy
    from orchestrator.transfer.stored_space import StoredSpace

    space = StoredSpace(run, grid, task, delay_mode, trust_code, **choices)
    policy = OwnPolicy(act, space, source, name, train_steps)
    policy.play()
    # Another process may have added its own rows to the grid meanwhile.
    record = policy.added_to(Run.open(run, space.run.record.name).record)
    rows = add_finished_grid(space.run.store, record).results
    return rows.tail(len(policy.cells)).reset_index(drop=True)
