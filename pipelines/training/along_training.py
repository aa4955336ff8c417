"""The stage behind figure 4.21: how a module would have transferred at each point of training."""

import copy

import pandas as pd

from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.seeding import Stream
from pipelines.training.trained import Trained


def success_along_training(
    task: type[Task], trained: Trained, target: Body, episodes: int, seed: int
) -> pd.DataFrame:
    """`steps` and `success_rate` on `target`, without delay. Nothing is ever selected by it."""
    module, rows = copy.deepcopy(trained.module), []
    for steps, weights in sorted(trained.snapshots.items()):
        module.load_state_dict(module.state_dict() | weights)
        act = target.policy(module).act
        played = evaluate(
            act, task, target.robot, range(1), episodes, seed, None, Stream.VALIDATION
        )
        rows.append({"steps": steps, "success_rate": played["success"].mean()})
    return pd.DataFrame(rows)
