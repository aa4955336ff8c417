"""The stages that train a task module with PPO: on its source, and onward on a target."""

import copy
import math

import numpy as np
import torch
from torch import Tensor

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.seeding import Stream, seeded_torch
from pipelines.training.optimise import resume, updates
from pipelines.training.settings import FinetuneSettings, TrainSettings
from pipelines.training.trained import Checkpoints, Trained
from rllib_models.policy.policy import new_task_module
from rllib_models.policy.task_module import DelayMode, TaskModule
from rllib_models.ppo.sampler import TaskTraining
from rllib_models.settings import PpoSettings


def train(
    task: type[Task],
    source: Body,
    delay_mode: DelayMode,
    longest_delay: int,
    settings: TrainSettings,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> Trained[TaskModule]:
    """Train a new module on `source`, with delays from 0 to `longest_delay` steps."""
    settings = settings.for_task(task)
    length = settings.precision.episode_steps
    with seeded_torch(seed, Stream.WEIGHTS):
        episodes = _episodes(task.for_training(), source.robot, settings.ppo, length)
        module = new_task_module(episodes.environment, source.bases, settings.module, delay_mode)
        training = TaskTraining(
            source.policy(module),
            episodes,
            settings.ppo,
            longest_delay,
            settings.module.sample_latent,
            (seed, Stream.TRAINING),
            settings.precision.state_bias,
            length,
        )
        return _optimise(training, settings, checkpoints)


def finetune(
    task: type[Task],
    module: TaskModule,
    target: Body,
    longest_delay: int,
    ppo: PpoSettings,
    settings: FinetuneSettings,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> Trained[TaskModule]:
    """Continue PPO on `target`, with the mean latent, until validation succeeds (4.4.2)."""
    ppo = ppo.model_copy(update={"steps": settings.steps, "learning_rate": settings.learning_rate})
    with seeded_torch(seed, Stream.WEIGHTS):
        policy = target.policy(copy.deepcopy(module))
        episodes = _episodes(task, target.robot, ppo, task.steps)
        training = TaskTraining(
            policy, episodes, ppo, longest_delay, False, (seed, Stream.FINETUNING)
        )
        return _optimise(training, settings, checkpoints)


def transplant(task: type[Task], module: TaskModule, target: Body, seed: int) -> TaskModule:
    """The naive transfer (3.3.2): new input and output layers around `module`'s hidden ones."""
    with seeded_torch(seed, Stream.WEIGHTS, 1):
        environment = Environment(task, target.robot, 1)
        shape = module.shape
        student = new_task_module(environment, target.bases, shape.settings, shape.delay_mode)
    for mine, theirs in zip(student.hidden_layers(), module.hidden_layers(), strict=True):
        mine.load_state_dict(theirs.state_dict())
    return student


def _episodes(task: type[Task], robot: Robot, ppo: PpoSettings, length: int) -> Delayed:
    count = max(2, round(ppo.batch_size / length))
    return Delayed(Environment(task, robot, count, ppo.reward, servo_spread=ppo.servo_spread))


def _optimise(
    training: TaskTraining,
    checks: TrainSettings | FinetuneSettings,
    checkpoints: Checkpoints | None,
) -> Trained[TaskModule]:
    environment, budget = training.episodes.environment, training.iterations
    checked = np.ceil(np.linspace(0, budget, checks.validations + 1)[1:])

    def validate() -> float:
        episodes = evaluate(
            training.policy.act,
            type(environment.task),
            environment.robot,
            range(training.longest_delay + 1),
            checks.validation_episodes,
            training.seed[0],
            stream=Stream.VALIDATION,
        )
        return float(episodes["success"].mean())

    def bring_end_forward() -> None:
        goal, more = checks.ending
        if goal is not None and (steps := progress.steps_to(goal)) is not None:
            training.iterations = min(budget, math.ceil((steps + more) / training.batch_size))

    progress = resume(training, checkpoints)
    if isinstance(checks, FinetuneSettings) and not progress.curve:
        progress.curve.append({"steps": 0, "validation_success": validate()})
    bring_end_forward()
    for row in updates(training, progress, checkpoints):
        row["validation_success"] = np.nan
        if training.iteration in checked or training.iteration == training.iterations:
            row["validation_success"] = validate()
            progress.snapshots[progress.steps] = _actor_weights(training.module)
            bring_end_forward()
    return progress


@torch.no_grad()
def _actor_weights(module: TaskModule) -> dict[str, Tensor]:
    weights = module.state_dict()
    return {name: weights[name].clone() for name in weights if not name.startswith("critic.")}
