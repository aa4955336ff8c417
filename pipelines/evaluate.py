"""The stage that plays a policy on held-out episodes."""

import copy
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task
from pipelines.seeding import Stream, seeded_chunks
from pipelines.settings import MAP_BINS, EvaluationSettings

Controller = Callable[[Observation], np.ndarray]

#: Episodes are drawn and played this many at a time, which bounds the memory used.
CHUNK = 500
_TRACED = 5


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
    for count, rng in seeded_chunks(episodes, CHUNK, seed, stream):
        if delayed is None or delayed.environment.count != count:
            environment = Environment(
                task, robot, count, refinement=settings.physics_refinement, imperfections=settings
            )
            delayed = Delayed(environment, settings.delay_jitter, settings.told_delay_error)
        yield delayed, rng


def play(
    controller: Controller, delayed: Delayed, rng: np.random.Generator, delay: np.ndarray | int
) -> np.ndarray:
    """Play one batch of episodes, and return their returns."""
    observation, returns = delayed.reset(rng, delay), np.zeros(delayed.environment.count)
    for _ in range(delayed.environment.task.steps):
        observation, reward = delayed.step(controller(observation))
        returns += reward
    return returns


def evaluate(
    controller: Controller,
    task: type[Task],
    robot: Robot,
    delays: range,
    episodes: int,
    seed: int,
    settings: EvaluationSettings | None = None,
) -> pd.DataFrame:
    """A row for each episode: `success`, `outcome`, `return`, and the task's own measures.

    The episodes take the `delays`, in steps, in turn. The return is that of the shaped reward.
    """
    frames: list[pd.DataFrame] = []
    settings = settings or EvaluationSettings()
    for delayed, rng in episode_chunks(task, robot, episodes, seed, settings):
        environment = delayed.environment
        returns = play(controller, delayed, rng, np.resize(delays, environment.count))
        columns = {
            "success": environment.success(),
            "outcome": environment.outcomes(),
            "return": returns,
        }
        for name, values in environment.measures().items():
            traced = 0 if frames else _TRACED
            columns[name] = (
                values if values.ndim == 1 else pd.Series([*values[:traced]], dtype=object)
            )
        frames.append(pd.DataFrame(columns, index=range(environment.count)))
    return pd.concat(frames, ignore_index=True)


def validation_check(
    controller: Controller,
    task: type[Task],
    robot: Robot,
    delays: range,
    episodes: int,
    seed: int,
    settings: EvaluationSettings | None = None,
) -> Callable[[], float]:
    """Each call of the result gives the controller's success on the same validation episodes."""
    settings = settings or EvaluationSettings()
    chunks = list(episode_chunks(task, robot, episodes, seed, settings, Stream.VALIDATION))

    def successes(delayed: Delayed, rng: np.random.Generator) -> int:
        play(controller, delayed, copy.deepcopy(rng), np.resize(delays, delayed.environment.count))
        return int(delayed.environment.success().sum())

    return lambda: sum(successes(*chunk) for chunk in chunks) / episodes


def replay(
    controller: Controller,
    task: type[Task],
    robot: Robot,
    delay: int,
    episodes: int,
    seed: int,
    settings: EvaluationSettings,
    episode: int,
) -> tuple[np.ndarray, str]:
    """One of `evaluate`'s episodes again: its MuJoCo state after each step, and its outcome."""
    chunk, row = divmod(episode, CHUNK)
    delayed, rng = next(islice(episode_chunks(task, robot, episodes, seed, settings), chunk, None))
    live = delayed.environment.simulation.batch.state[row]
    states = []

    def watch(observation: Observation) -> np.ndarray:
        states.append(live.copy())
        return controller(observation)

    play(watch, delayed, rng, delay)
    return np.stack([*states, live]), str(delayed.environment.outcomes()[row])


def failure_map(task: type[Task], episodes: pd.DataFrame) -> dict[str, dict[str, int]]:
    """For each kind of failure, how many fell in each `"i,j"` of a grid over the task's map.

    A task that does not place its episodes has them all at `""`.
    """
    failed = episodes[~episodes["success"]]
    places = pd.Series("", failed.index)
    if {"x", "y"} <= set(failed):
        i, j = (
            ((failed[name] - low) / (high - low) * bins).clip(0, bins - 1).astype(int).astype(str)
            for name, (_, low, high), bins in zip("xy", task.map_axes, MAP_BINS, strict=True)
        )
        places = i + "," + j
    return {
        str(kind): at.value_counts().to_dict() for kind, at in places.groupby(failed["outcome"])
    }
