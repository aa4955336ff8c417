"""How much training it took to reach a success rate, at one delay and under given conditions."""

import copy
from collections.abc import Sequence

from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import validation_check
from pipelines.settings import EvaluationSettings
from pipelines.training.trained import Trained
from rllib_models.policy.policy import QuickAct

#: A snapshot is passed over if training's own check of it had less success than this.
_LEARNING = 0.5


def steps_to_reach(
    rates: Sequence[float],
    task: type[Task],
    trained: Trained,
    body: Body,
    delay: int,
    conditions: EvaluationSettings,
    episodes: int,
    seed: int,
) -> list[int | None]:
    """For each rate, the steps used by the first snapshot that reaches it on validation episodes.

    Training's own checks mix all the delays that it trains on, so they say nothing of any one.
    """
    module, reached = copy.deepcopy(trained.module), dict.fromkeys(rates)
    act, delays = QuickAct(body.policy(module)), range(delay, delay + 1)
    check = validation_check(act, task, body.robot, delays, episodes, seed, conditions)
    early = {row["steps"] for row in trained.curve if row["validation_success"] < _LEARNING}
    for steps in sorted(trained.snapshots.keys() - early):
        module.load_state_dict(module.state_dict() | trained.snapshots[steps])
        rate = check()
        reached |= {goal: steps for goal in rates if reached[goal] is None and rate >= goal}
        if None not in reached.values():
            break
    return list(reached.values())
