"""The stages that play a module on a robot."""

from typing import TYPE_CHECKING, Any

import numpy as np

from envs.task import Task
from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.store.tables import to_parquet
from orchestrator.transfer.step_inputs import OnRobot, StepInputs
from pipelines.settings import EvaluationSettings
from pipelines.training.settings import MILESTONES

if TYPE_CHECKING:
    import pandas as pd

#: No milestone is looked for in the training of a module that ends with less success than this.
_NEAR = 0.8


class Evaluation(OnRobot):
    """A transfer has a further input, `on_source`: the same module and conditions on its source."""

    #: In control steps.
    delay: int
    episodes: int
    evaluation: EvaluationSettings
    #: The episodes of each check for the milestones, where the module trained on this robot.
    check_episodes: int = 0
    #: Whether training's own checks were under these very conditions.
    checked_in_training: bool = False


@stage("evaluate", trial=True)
def evaluate(settings: Evaluation, context: StepContext) -> Output:
    from pipelines.evaluate import evaluate, skipping_repeats
    from rllib_models.policy.policy import QuickAct

    given, delays = StepInputs(context, settings), range(settings.delay, settings.delay + 1)
    episodes = evaluate(
        skipping_repeats(QuickAct(given.policy)),
        given.task,
        given.robot,
        delays,
        settings.episodes,
        settings.seed,
        settings.evaluation,
    )
    milestones = _milestones(settings, given, context, episodes["success"].mean())
    return episodes_output(given.task, episodes, context.manifests["module"].figures | milestones)


def _milestones(
    settings: Evaluation, given: StepInputs, context: StepContext, success: float
) -> dict[str, Any]:
    from pipelines.training.milestones import steps_to_reach

    if on_source := context.manifests.get("on_source"):
        return {name: on_source.figures[name] for name in MILESTONES}
    if not settings.check_episodes:
        return dict.fromkeys(MILESTONES)
    if settings.checked_in_training:
        return {name: given.trained.steps_to(rate) for name, rate in MILESTONES.items()}
    if success < _NEAR:
        return dict.fromkeys(MILESTONES)
    steps = steps_to_reach(
        list(MILESTONES.values()),
        given.task,
        given.trained,
        given.body,
        settings.delay,
        settings.evaluation,
        settings.check_episodes,
        settings.seed,
    )
    return dict(zip(MILESTONES, steps, strict=True))


def episodes_output(task: type[Task], episodes: "pd.DataFrame", figures: dict[str, Any]) -> Output:
    """What a cell stores of its episodes, along with `figures`."""
    from pipelines.evaluate import failure_map

    measures = episodes.drop(columns=["success", "return", "x", "y"], errors="ignore")
    figures = figures | {
        "episodes": len(episodes),
        "successes": int(episodes["success"].sum()),
        "mean_return": float(episodes["return"].mean()),
        "measures": measures.select_dtypes(["number", "bool"]).astype(float).mean().to_dict(),
        "metrics": task.metrics,
        "failures": failure_map(task, episodes),
        "map_axes": task.map_axes,
    }
    floats = episodes.select_dtypes(float).astype(np.float32)
    compact = episodes.assign(**floats)
    return Output({"episodes.parquet": to_parquet(compact)}, figures)


class AlongTraining(OnRobot):
    episodes: int


@stage("along-training")
def along_training(settings: AlongTraining, context: StepContext) -> Output:
    from pipelines.training.along_training import success_along_training

    given = StepInputs(context, settings)
    frame = success_along_training(
        given.task, given.trained, given.body, settings.episodes, settings.seed
    )
    return Output({"success.parquet": to_parquet(frame)}, {})
