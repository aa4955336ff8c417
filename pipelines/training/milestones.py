"""How much training it took to reach a success rate, at one delay and under given conditions."""

import copy
from collections.abc import Sequence

from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import validation_check
from pipelines.settings import EvaluationSettings
from pipelines.training.trained import Trained
from rllib_models.policy.policy import QuickAct

#: A check ends after this share of its episodes if fewer than that share of them succeed. At a
#: true rate of 95%, that ends one check of 100 episodes in 400.
_FIRST_LOOK, _PROMISING = 0.2, 0.8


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
    Where the finished module is not even near, none counts as reached.
    """
    module, reached = copy.deepcopy(trained.module), dict.fromkeys(rates)
    act, delays = QuickAct(body.policy(module)), range(delay, delay + 1)
    look, check = (
        validation_check(act, task, body.robot, delays, count, seed, conditions)
        for count in (max(1, round(_FIRST_LOOK * episodes)), episodes)
    )
    for steps, weights in () if look() < _PROMISING else sorted(trained.snapshots.items()):
        module.load_state_dict(module.state_dict() | weights)
        if look() < _PROMISING:
            continue
        rate = check()
        reached |= {goal: steps for goal in rates if reached[goal] is None and rate >= goal}
        if None not in reached.values():
            break
    return list(reached.values())
