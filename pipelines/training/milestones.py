"""How much training it took to reach a success rate, at one delay and under given conditions."""

import copy
from collections.abc import Sequence

from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.seeding import Stream
from pipelines.settings import EvaluationSettings
from pipelines.training.trained import Trained

#: A check ends after this share of its episodes if more than half of those fail.
_FIRST_LOOK = 0.1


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
    act, delays = body.policy(module).act, range(delay, delay + 1)

    def success(count: int) -> float:
        played = evaluate(act, task, body.robot, delays, count, seed, conditions, Stream.VALIDATION)
        return played["success"].mean()

    for steps, weights in sorted(trained.snapshots.items()):
        module.load_state_dict(module.state_dict() | weights)
        if success(max(1, round(_FIRST_LOOK * episodes))) < 0.5:
            continue
        rate = success(episodes)
        reached |= {goal: steps for goal in rates if reached[goal] is None and rate >= goal}
        if None not in reached.values():
            break
    return list(reached.values())
