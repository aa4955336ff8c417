"""The stage behind figure 4.21: how a module would have transferred at each point of training."""

import copy

import pandas as pd

from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import validation_check
from pipelines.training.trained import Trained
from rllib_models.policy.policy import QuickAct


def success_along_training(
    task: type[Task], trained: Trained, target: Body, episodes: int, seed: int
) -> pd.DataFrame:
    """`steps` and `success_rate` on `target`, without delay. Nothing is ever selected by it."""
    module, rows = copy.deepcopy(trained.module), []
    act = QuickAct(target.policy(module))
    check = validation_check(act, task, target.robot, range(1), episodes, seed)
    for steps, weights in sorted(trained.snapshots.items()):
        module.load_state_dict(module.state_dict() | weights)
        rows.append({"steps": steps, "success_rate": check()})
    return pd.DataFrame(rows)
