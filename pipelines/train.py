"""The stages that train a task module with PPO: on its source, and onward on a target."""

import copy

import numpy as np
import torch
from torch import Tensor

from envs.delay import Delayed
from envs.environment import Environment
from envs.robot import Robot
from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.seeding import Stream, seeded_torch
from pipelines.settings import FinetuneSettings, TrainSettings
from pipelines.trained import Checkpoints, Trained
from rllib_models.policy import new_task_module
from rllib_models.ppo import build_ppo
from rllib_models.sampler import Training
from rllib_models.settings import PpoSettings
from rllib_models.task_module import DelayMode, TaskModule


def train(
    task: type[Task],
    source: Body,
    delay_mode: DelayMode,
    longest_delay: int,
    settings: TrainSettings,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> Trained:
    """Train a new module on `source`, with delays from 0 to `longest_delay` steps."""
    with seeded_torch(seed, Stream.WEIGHTS):
        episodes = _episodes(task, source.robot, settings.ppo)
        module = new_task_module(episodes.environment, source.bases, settings.module, delay_mode)
        training = Training(
            source.policy(module),
            episodes,
            settings.ppo,
            longest_delay,
            settings.module.sample_latent,
            (seed, Stream.TRAINING),
        )
        return _optimise(training, settings, None, checkpoints)


def finetune(
    task: type[Task],
    module: TaskModule,
    target: Body,
    longest_delay: int,
    ppo: PpoSettings,
    settings: FinetuneSettings,
    seed: int,
    checkpoints: Checkpoints | None = None,
) -> Trained:
    """Continue PPO on `target`, with the mean latent, until validation succeeds (4.4.2)."""
    ppo = ppo.model_copy(update={"steps": settings.steps, "learning_rate": settings.learning_rate})
    with seeded_torch(seed, Stream.WEIGHTS):
        policy, episodes = target.policy(copy.deepcopy(module)), _episodes(task, target.robot, ppo)
        training = Training(policy, episodes, ppo, longest_delay, False, (seed, Stream.FINETUNING))
        return _optimise(training, settings, settings.stop_at, checkpoints)


def transplant(task: type[Task], module: TaskModule, target: Body, seed: int) -> TaskModule:
    """The naive transfer (3.3.2): new input and output layers around `module`'s hidden ones."""
    with seeded_torch(seed, Stream.WEIGHTS, 1):
        environment = Environment(task, target.robot, 1)
        shape = module.shape
        student = new_task_module(environment, target.bases, shape.settings, shape.delay_mode)
    for mine, theirs in zip(student.hidden_layers(), module.hidden_layers(), strict=True):
        mine.load_state_dict(theirs.state_dict())
    return student


def _episodes(task: type[Task], robot: Robot, ppo: PpoSettings) -> Delayed:
    count = max(2, round(ppo.batch_size / task.steps))
    return Delayed(Environment(task, robot, count, ppo.reward, servo_spread=ppo.servo_spread))


def _optimise(
    training: Training,
    checks: TrainSettings | FinetuneSettings,
    stop_at: float | None,
    checkpoints: Checkpoints | None,
) -> Trained:
    module, environment = training.policy.task_module, training.episodes.environment
    checked = np.ceil(np.linspace(0, training.iterations, checks.validations + 1)[1:])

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

    def good_enough() -> bool:
        return stop_at is not None and progress.curve[-1]["validation_success"] >= stop_at

    progress = (checkpoints and checkpoints.load()) or Trained(module)
    module.load_state_dict(progress.task_module.state_dict())
    progress.task_module = module
    training.iteration = progress.steps // training.batch_size
    if stop_at is not None and not progress.curve:
        progress.curve.append({"steps": 0, "validation_success": validate()})
    if good_enough():
        return progress

    algorithm = build_ppo(training)
    try:
        optimizer = algorithm.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": progress.optimizer})
        while training.iteration < training.iterations and not good_enough():
            figures = algorithm.train()["env_runners"]
            steps = training.iteration * training.batch_size
            row = {name: float(figures[name]) for name in ("mean_return", "success_rate")}
            row["validation_success"] = np.nan
            if training.iteration in checked:
                row["validation_success"] = validate()
                progress.snapshots[steps] = _actor_weights(module)
            progress.curve.append({"steps": steps} | row)
            progress.optimizer = optimizer.state_dict()["state"]
            if checkpoints:
                checkpoints.offer(progress)
    finally:
        algorithm.stop()
    return progress


@torch.no_grad()
def _actor_weights(module: TaskModule) -> dict[str, Tensor]:
    weights = module.state_dict()
    return {name: weights[name].clone() for name in weights if not name.startswith("critic.")}
