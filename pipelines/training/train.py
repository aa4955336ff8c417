"""The stages that train a task module with PPO: on its source, and onward on a target."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.episodes.imperfections import IDEAL, Imperfections
from envs.episodes.sensors import has_lengths
from envs.robots.robot import Robot
from envs.task import Task
from pipelines.body import Body
from pipelines.evaluate import validation_check
from pipelines.seeding import Stream, seeded_torch
from pipelines.training.imitation import imitate
from pipelines.training.optimise import resume, updates
from pipelines.training.settings import (
    MILESTONES,
    DriverSettings,
    FinetuneSettings,
    TrainSettings,
)
from pipelines.training.trained import Checkpoints, Trained
from rllib_models.policy.policy import Policy, QuickAct, new_task_module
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
    task = task.in_setup(source.robot.setup)
    settings = settings.for_task(task, longest_delay > 0)
    length = settings.precision.episode_steps
    with seeded_torch(seed, Stream.WEIGHTS):
        task, robot, driver = task.for_training(), source.robot, settings.driver
        episodes = training_episodes(task, robot, settings.ppo, length, driver)
        module = new_task_module(episodes.environment, source.bases, settings.module, delay_mode)
        policy, warm = source.policy(module), Trained(module)
        if settings.imitates(task):
            warm = _warm_start(task, robot, policy, longest_delay, settings, seed)
            if not (later := settings.after_imitation(warm.steps)):
                return warm
            settings = later
        training = TaskTraining(
            policy,
            episodes,
            settings.ppo,
            longest_delay,
            settings.module.sample_latent,
            (seed, Stream.TRAINING),
            settings.precision.state_bias,
            length,
        )
        return warm.followed_by(_optimise(training, settings, checkpoints))


def _warm_start(
    task: type[Task],
    robot: Robot,
    policy: Policy,
    longest_delay: int,
    settings: TrainSettings,
    seed: int,
) -> Trained[TaskModule]:
    """Imitate the task's expert, with a check after each round."""
    imitation, progress = settings.imitation, Trained(policy.task_module)
    each_round = min(imitation.steps, settings.ppo.steps) // imitation.rounds
    ppo = settings.ppo.model_copy(update={"batch_size": each_round})
    episodes = training_episodes(task, robot, ppo, task.steps, settings.driver)
    stream = (seed, Stream.TRAINING, 0, 1)
    check = _check(policy, episodes, longest_delay, settings.validation_episodes, seed)
    for figures in imitate(policy, episodes, longest_delay, ppo.gamma, imitation, stream):
        steps = progress.steps + episodes.environment.count * task.steps
        progress.curve.append({"steps": steps, **figures, "validation_success": check()})
        progress.snapshots[steps] = _actor_weights(policy.task_module)
    return progress


def finetune(
    task: type[Task],
    module: TaskModule,
    target: Body,
    longest_delay: int,
    ppo: PpoSettings,
    settings: FinetuneSettings,
    seed: int,
    checkpoints: Checkpoints | None = None,
    wrap: Callable[[Environment], Delayed] = Delayed,
) -> Trained[TaskModule]:
    """Continue PPO on `target`, with the mean latent, until validation succeeds (4.4.2)."""
    task = task.in_setup(target.robot.setup)
    ppo = ppo.model_copy(update={"steps": settings.steps, "learning_rate": settings.learning_rate})
    with seeded_torch(seed, Stream.WEIGHTS):
        policy = target.policy(copy.deepcopy(module))
        episodes = wrap(training_episodes(task, target.robot, ppo, task.steps).environment)
        training = TaskTraining(
            policy, episodes, ppo, longest_delay, False, (seed, Stream.FINETUNING)
        )
        return _optimise(training, settings, checkpoints)


def new_module_like(task: type[Task], module: TaskModule, target: Body, seed: int) -> TaskModule:
    """An untrained module for `target`, with the settings and the delay mode of `module`."""
    with seeded_torch(seed, Stream.WEIGHTS, 1):
        environment = Environment(task, target.robot, 1)
        shape = module.shape
        return new_task_module(environment, target.bases, shape.settings, shape.delay_mode)


def transplant(task: type[Task], module: TaskModule, target: Body, seed: int) -> TaskModule:
    """The naive transfer (3.3.2): new input and output layers around `module`'s hidden ones."""
    student = new_module_like(task, module, target, seed)
    for mine, theirs in zip(student.hidden_layers(), module.hidden_layers(), strict=True):
        mine.load_state_dict(theirs.state_dict())
    return student


def training_episodes(
    task: type[Task],
    robot: Robot,
    ppo: PpoSettings,
    length: int,
    driver: DriverSettings | None = None,
) -> Delayed:
    count = max(2, round(ppo.batch_size / length))
    flaws, driver = IDEAL, driver or DriverSettings()
    if robot.setup.true_size:
        noise = driver.sensor_noise * has_lengths(Environment(task, robot, 1).task)
        flaws = Imperfections(latency=driver.latency, sensor_noise=noise)
    return Delayed(
        Environment(task, robot, count, ppo.reward, 1, ppo.servo_spread, flaws, bool(flaws.latency))
    )


def _check(
    policy: Policy, like: Delayed, longest_delay: int, episodes: int, seed: int
) -> Callable[[], float]:
    """A check on validation episodes of that task and robot, with an ideal driver."""
    task, robot = type(like.environment.task), like.environment.robot
    return validation_check(QuickAct(policy), task, robot, range(longest_delay + 1), episodes, seed)


def _optimise(
    training: TaskTraining,
    checks: TrainSettings | FinetuneSettings,
    checkpoints: Checkpoints | None,
) -> Trained[TaskModule]:
    budget = training.iterations
    checked = np.ceil(np.linspace(0, budget, checks.validations + 1)[1:])
    # Once a check has passed every rate that is asked about, only the last one tells anything new.
    enough = max(checks.ending[0] or 0, *MILESTONES.values())
    policy, delay, count = training.policy, training.longest_delay, checks.validation_episodes
    validate = _check(policy, training.episodes, delay, count, training.seed[0])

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
            if training.iteration == training.iterations or progress.steps_to(enough) is None:
                row["validation_success"] = validate()
            progress.snapshots[progress.steps] = _actor_weights(training.module)
            bring_end_forward()
    return progress


@torch.no_grad()
def _actor_weights(module: TaskModule) -> dict[str, Tensor]:
    weights = module.state_dict()
    return {name: weights[name].clone() for name in weights if not name.startswith("critic.")}
