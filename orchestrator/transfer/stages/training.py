"""The stages that make task modules: on a source, and from there for a target."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from orchestrator.engine.stage import StepContext, stage
from orchestrator.engine.step import Output
from orchestrator.inputs.plugins.plugin import METHOD, Plugin
from orchestrator.transfer.step_inputs import OnRobot, StepInputs
from pipelines.training.settings import FinetuneSettings, TrainSettings
from rllib_models.settings import PpoSettings

DelayMode = Literal["unaware", "aware", "history"]
GUIDE = "guide_"


class Training(OnRobot):
    delay_mode: DelayMode
    #: In control steps.
    longest_delay: int
    train: TrainSettings


@stage("train", trains=True)
def train(settings: Training, context: StepContext) -> Output:
    from pipelines.training.train import train

    given, checkpoints = StepInputs(context, settings), context.checkpoints
    trained = train(
        given.task,
        given.body,
        settings.delay_mode,
        settings.longest_delay,
        settings.train,
        settings.seed,
        checkpoints,
    )
    figures = {
        "train_steps": trained.steps,
        "finetune_steps": 0,
        "resumed_at": checkpoints.resumed_at,
    }
    return Output(checkpoints.final_files(trained), figures)


class Transplanting(OnRobot):
    method: Plugin


@stage("transplant")
def transplant(settings: Transplanting, context: StepContext) -> Output:
    from pipelines.training.trained import Trained

    given = StepInputs(context, settings)
    method = given.loader.load(METHOD, settings.method)
    module = method.transplant(given.task, given.trained.module, given.body, settings.seed)
    figures = {"train_steps": given.trained.steps, "finetune_steps": 0}
    return Output(context.checkpoints.final_files(Trained(module)), figures)


class Finetuning(OnRobot):
    method: Plugin
    longest_delay: int
    ppo: PpoSettings
    finetuning: FinetuneSettings
    #: For a method with `guidance`, the source's `side`. Its inputs begin with `GUIDE`.
    guide_side: str | None = None


@stage("finetune", trial=True)
def finetune(settings: Finetuning, context: StepContext) -> Output:
    from envs.episodes.delay import Delayed
    from envs.episodes.environment import Environment
    from pipelines.training.guided import Guide, Guided
    from pipelines.training.train import finetune

    given = StepInputs(context, settings)
    method, module = given.loader.load(METHOD, settings.method), given.trained.module
    method.freeze(module)
    wrap: Callable[[Environment], Delayed] = Delayed
    if settings.guide_side is not None:
        on_source = settings.model_copy(update={"side": settings.guide_side})
        source = StepInputs(context, on_source, given.loader, GUIDE)
        reward = partial(method.guidance, [source.body.bases, given.body.bases])
        wrap = partial(Guided, guide=Guide(source.body, source.trained.module, reward))
    trained = finetune(
        given.task,
        module,
        given.body,
        settings.longest_delay,
        settings.ppo,
        settings.finetuning,
        settings.seed,
        context.checkpoints,
        wrap,
    )
    trained.snapshots[0] = module.state_dict()
    train_steps = context.manifests["module"].figures["train_steps"]
    figures = {"train_steps": train_steps, "finetune_steps": trained.steps}
    return Output(context.checkpoints.final_files(trained), figures)
