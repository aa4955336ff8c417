"""The stage that plays a policy on held-out episodes."""

import copy
from collections import Counter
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
#: Matrix products of fewer rows than this may be rounded in another way.
_FEWEST_ROWS = 16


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


def skipping_repeats(controller: Controller) -> Controller:
    """For a controller with no memory, that never changes and treats each row by itself: an episode
    that shows what it showed a step ago, as one at rest does, gets the same action again.
    """
    before: Observation | None = None
    actions = np.empty(0)

    def act(observation: Observation) -> np.ndarray:
        nonlocal before, actions
        fresh = None if before is None else _changed_rows(before, observation)
        before = observation
        if fresh is None:
            actions = controller(observation)
        else:
            actions = actions.copy()
            actions[fresh] = controller(Observation(*(part[fresh] for part in observation)))
        return actions

    return act


def _changed_rows(before: Observation, now: Observation) -> np.ndarray | None:
    """A mask, or None if it would hold nearly all rows. The first joint alone often shows that."""
    count = len(now.task)
    if count != len(before.task):
        return None
    changed = now.joint_position[:, 0] != before.joint_position[:, 0]
    if np.count_nonzero(changed) <= 0.9 * count:
        changed = np.asarray(np.hstack(list(map(np.not_equal, now, before))).any(axis=1))
        changed[:_FEWEST_ROWS] = True
    return None if np.count_nonzero(changed) > 0.9 * count else changed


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
    failed = ~episodes["success"].to_numpy()
    kinds = episodes["outcome"].to_numpy(str)[failed]
    places = np.full(len(kinds), "")
    if {"x", "y"} <= set(episodes):
        i, j = (
            ((episodes[name].to_numpy()[failed] - low) / (high - low) * bins).clip(0, bins - 1)
            for name, (_, low, high), bins in zip("xy", task.map_axes, MAP_BINS, strict=True)
        )
        places = np.array([f"{int(x)},{int(y)}" for x, y in zip(i, j, strict=True)])
    return {str(kind): dict(Counter(places[kinds == kind].tolist())) for kind in np.unique(kinds)}
