"""The stage that plays a policy on held-out episodes."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from envs.delay import Delayed, Observation
from envs.environment import Environment
from envs.robot import Robot
from envs.task import SUCCESS, Task
from pipelines.seeding import Stream
from pipelines.settings import EvaluationSettings

Controller = Callable[[Observation], np.ndarray]

#: Episodes are drawn and played this many at a time, which bounds the memory used.
CHUNK = 500


def episode_chunks(
    task: type[Task],
    robot: Robot,
    episodes: int,
    seed: int,
    settings: EvaluationSettings,
    stream: Stream = Stream.EVALUATION,
) -> Iterator[tuple[Delayed, np.random.Generator]]:
    """An environment and its random numbers for each chunk. The episodes that they make depend
    only on the task, their number, the seed and the stream.
    """
    delayed = None
    for index, first in enumerate(range(0, episodes, CHUNK)):
        count = min(CHUNK, episodes - first)
        if delayed is None or delayed.environment.count != count:
            environment = Environment(task, robot, count, refinement=settings.physics_refinement)
            delayed = Delayed(environment, settings.delay_jitter, settings.told_delay_error)
        yield delayed, np.random.default_rng([seed, stream, index])


def play(
    controller: Controller, delayed: Delayed, rng: np.random.Generator, delay: np.ndarray | int
) -> Iterator[np.ndarray]:
    """Play one batch of episodes, yielding the rewards after each step."""
    observation = delayed.reset(rng, delay)
    for _ in range(delayed.environment.task.steps):
        observation, reward = delayed.step(controller(observation))
        yield reward


def evaluate(
    controller: Controller,
    task: type[Task],
    robot: Robot,
    delays: range,
    episodes: int,
    seed: int,
    settings: EvaluationSettings | None = None,
    stream: Stream = Stream.EVALUATION,
) -> pd.DataFrame:
    """A row for each episode: `success`, `outcome`, `return`, and the task's own measures.

    The episodes take the `delays`, in steps, in turn. The return is that of the shaped reward.
    """
    frames = []
    settings = settings or EvaluationSettings()
    for delayed, rng in episode_chunks(task, robot, episodes, seed, settings, stream):
        environment = delayed.environment
        returns = sum(play(controller, delayed, rng, np.resize(delays, environment.count)))
        outcomes = environment.outcomes()
        columns = {"success": outcomes == SUCCESS, "outcome": outcomes, "return": returns}
        frames.append(pd.DataFrame(columns | environment.task.measures()))
    return pd.concat(frames, ignore_index=True)
