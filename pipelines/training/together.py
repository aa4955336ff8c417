"""Trains robot and task modules together, on every world but the one that is tested (3.4.2).

A *world* is a task on a robot. Each has its own critic and exploration, in joint space, and its
mean action is its robot's module applied to its task's. One optimiser takes all their PPO losses.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task
from pipelines.body import Body
from pipelines.seeding import Stream, seeded_torch
from pipelines.training.settings import TrainSettings
from pipelines.training.train import training_episodes
from pipelines.training.trained import Trained
from rllib_models.adam import Adam
from rllib_models.bases.interface import JointBases
from rllib_models.bases.robot_module import RobotModule
from rllib_models.networks import RunningMoments
from rllib_models.policy.policy import new_task_module
from rllib_models.policy.task_module import DelayMode, TaskModule
from rllib_models.ppo.actor_critic import VALUE_WEIGHT, Minibatch, log_probability
from rllib_models.ppo.sampler import TaskTraining


class World(NamedTuple):
    task: type[Task]
    robot: Robot
    #: Worlds with the same number have the same task, or the same arm. The tested one's are 0.
    task_number: int
    robot_number: int
    #: In control steps.
    longest_delay: int


class Lesson(NamedTuple):
    """What a method may train on, so as to work in a world that it has never played."""

    tested: World
    others: list[World]
    delay_mode: DelayMode
    settings: TrainSettings
    seed: int


class _Actor(nn.Module):
    """A world's mean action, from a row of its joint state and then its task's features."""

    def __init__(self, task: TaskModule, robot: RobotModule, dof: int) -> None:
        super().__init__()
        self._task, self._robot, self._dof = [task], robot, dof
        self._task_actor = task.actor

    def forward(self, features: Tensor) -> Tensor:
        task, action = self._task[0], self._task_actor(features[:, 2 * self._dof :])
        joints = self._robot.joint_action(task.command(action), features[:, : self._dof])
        return torch.cat([joints, action[:, task.shape.commands :]], dim=1)


class _Moments(RunningMoments):
    """Scales a task's features alike in all its worlds, and leaves the joint state as it is."""

    def __init__(self, task: RunningMoments, size: int) -> None:
        super().__init__(size)
        self._task, self._joints = task, size - len(task.mean)

    def update(self, rows: Tensor) -> None:
        super().update(rows)
        self._task.update(rows[:, self._joints :])

    def forward(self, rows: Tensor) -> Tensor:
        joints, task = rows.tensor_split([self._joints], dim=-1)
        return torch.cat([joints, self._task(task)], dim=-1)


def train_modules(
    lesson: Lesson, new_robot_module: Callable[[Robot], RobotModule], steps: int
) -> tuple[RobotModule, Trained[TaskModule]]:
    """The tested world's two modules, after `steps` control steps in each of the others."""
    # A task module sees no joints, so it cannot be told how far the commands in flight move them.
    mode: DelayMode = "unaware" if lesson.delay_mode == "unaware" else "aware"
    robots: dict[int, RobotModule] = {}
    tasks: dict[int, TaskModule] = {}
    with seeded_torch(lesson.seed, Stream.WEIGHTS):
        for world in (lesson.tested, *lesson.others):
            robot = robots.setdefault(world.robot_number, new_robot_module(world.robot))
            environment = Environment(world.task, world.robot, 1)
            task = new_task_module(environment, robot, lesson.settings.module, mode)
            tasks.setdefault(world.task_number, task)
        trainings = [
            _training(lesson, number, tasks[world.task_number], robots[world.robot_number], steps)
            for number, world in enumerate(lesson.others)
        ]
        return robots[0], Trained(tasks[0], _optimise(trainings))


def _training(
    lesson: Lesson, number: int, task: TaskModule, robot: RobotModule, steps: int
) -> TaskTraining:
    world = lesson.others[number]
    settings, body = (
        lesson.settings.for_task(world.task, world.longest_delay > 0),
        Body(world.robot, JointBases(world.robot)),
    )
    ppo, length = settings.ppo.model_copy(update={"steps": steps}), settings.precision.episode_steps
    episodes = training_episodes(
        world.task.for_training(), world.robot, ppo, length, settings.driver
    )
    module = new_task_module(
        episodes.environment, body.bases, settings.module, task.shape.delay_mode
    )
    module.actor = nn.Sequential(_Actor(task, robot, world.robot.arm.dof))
    module.feature_moments = _Moments(task.feature_moments, module.shape.features)
    seed = (lesson.seed, Stream.TRAINING, number)
    return TaskTraining(
        body.policy(module), episodes, ppo, world.longest_delay, False, seed, length=length
    )


def _optimise(trainings: list[TaskTraining]) -> list[dict[str, float]]:
    """The curve has the steps of all worlds together, and their mean return and success."""
    settings, iterations = trainings[0].settings, trainings[0].iterations
    parameters = nn.ModuleList(training.module for training in trainings).parameters()
    optimizer, curve = Adam(parameters, epsilon=1e-5), []
    pieces = max(1, min(training.batch_size for training in trainings) // settings.minibatch_size)
    for iteration in range(iterations):
        for training in trainings:
            training.iteration = iteration
        batches, figures = zip(*(training.sample() for training in trainings), strict=True)
        remaining = 1 - iteration / iterations
        for _ in range(settings.epochs):
            orders = [torch.randperm(len(batch.obs)).tensor_split(pieces) for batch in batches]
            for parts in zip(*orders, strict=True):
                for training, batch, rows in zip(trainings, batches, parts, strict=True):
                    minibatch = Minibatch(*(column[rows] for column in batch))
                    _loss(training, minibatch, settings.entropy * remaining).backward()
                optimizer.limit_gradient(len(trainings) ** 0.5)
                optimizer.step(settings.learning_rate * remaining)
        steps = (iteration + 1) * sum(training.batch_size for training in trainings)
        means = {name: float(np.mean([each[name] for each in figures])) for name in figures[0]}
        curve.append({"steps": steps, **means, "validation_success": np.nan})
    return curve


def _loss(training: TaskTraining, batch: Minibatch, entropy: float) -> Tensor:
    """PPO's loss for autograd, since the gradient must pass through two shared networks."""
    module, clip = training.module, training.settings.clip
    mean = module.actor(batch.obs[:, : module.shape.features])
    ratio = (log_probability(batch.actions, mean, module.log_std) - batch.action_logp).exp()
    gain = torch.minimum(
        ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages
    )
    value_error = (module.critic(batch.obs)[:, 0] - batch.value_targets).square().mean()
    return VALUE_WEIGHT * value_error - gain.mean() - entropy * module.log_std.sum()
