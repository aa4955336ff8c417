"""Imports recordings of the goal list: one reach for each goal, at the primitive's rate."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from envs.robots.robot import Robot
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import FEWEST_REACHES, MOST_REACHES
from orchestrator.inputs.recordings.faults import check_clock, checked_states
from orchestrator.inputs.recordings.files import read_sheets
from orchestrator.inputs.recordings.goal_list import NOT_THE_GOALS, GoalList, home_of, offer
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.numbering import number_reaches
from orchestrator.inputs.recordings.samples import read_samples
from orchestrator.inputs.recordings.straying import end_errors, find_strays
from orchestrator.inputs.recordings.streams import cut_stream
from orchestrator.inputs.recordings.trajectories import (
    FEWEST_SAMPLES,
    SHORTEST,
    Trajectory,
    labelled_trajectories,
)
from pipelines.alignment.recording import Recording, state_columns

_LONGEST_REACH = 60.0


class Reaches(NamedTuple):
    recording: Recording
    #: For each reach, how far its furthest joint ends from the listed posture, in radians.
    misses: np.ndarray


def import_reaches(
    paths: Sequence[Path],
    robot: Robot,
    layout: Layout,
    count: int | None = None,
    left_out: frozenset[int] = frozenset(),
) -> Reaches:
    """`count` is the number of goals that were played, those that are `left_out` included."""
    home = home_of(robot)
    trajectories = [
        trajectory
        for sheet in read_sheets(paths, layout, one_session=True)
        for trajectory in labelled_trajectories(read_samples(sheet, layout), home)
    ]
    where = str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if len(trajectories) == 1:
        reaches, goals = cut_stream(trajectories[0], robot, set(left_out), count)
    elif len(trajectories) > MOST_REACHES + 1:
        raise _out_of_limits(where, len(trajectories))
    else:
        reaches, goals = number_reaches(trajectories, robot, set(left_out))
    played = max(reaches, default=-1) + 1
    reaches = {number: reach for number, reach in reaches.items() if number not in left_out}
    states = _checked(reaches, goals, left_out) if reaches else {}

    while played in left_out and played != count:
        played += 1
    if count is not None and played != count:
        raise BadInputError(f"{where}: {played} reaches cannot pair with {count} goals")
    if max(left_out, default=0) >= max(played, 1):
        raise BadInputError(f"{where} has no reach {max(left_out)}; its last is {played - 1}")
    if not FEWEST_REACHES <= len(states) <= MOST_REACHES:
        raise _out_of_limits(where, len(states))
    times = [reach.even_times for reach in reaches.values()]
    recording = Recording(state_columns(robot.arm), times, list(states.values()), list(states))
    errors = end_errors({k: state[:, : robot.arm.dof] for k, state in states.items()}, goals)
    return Reaches(recording, np.abs(errors[:, 1]).max(axis=1))


def _out_of_limits(where: str, count: int) -> BadInputError:
    return BadInputError(
        f"{where}: {count} reaches; it takes {FEWEST_REACHES} to {MOST_REACHES:,},"
        " or --free-motion for logs that follow no goal list"
    )


def _checked(
    reaches: dict[int, Trajectory], goals: GoalList, left_out: frozenset[int]
) -> dict[int, np.ndarray]:
    """Each reach's states. The first fault is raised, with all the reaches that have one."""
    states, faults = {}, {}
    for number, reach in reaches.items():
        try:
            _check_length(reach)
            states[number] = checked_states(reach)
        except BadInputError as error:
            faults[number] = f"{error} (reach {number})"
    if len(faults) > len(reaches) / 2:
        raise BadInputError(next(iter(faults.values())))
    dof = goals.robot.arm.dof
    strays = find_strays({k: state[:, :dof] for k, state in states.items()}, goals)
    if not faults and not strays:
        return states
    first = min(faults | strays)
    cause = faults.get(first) or str(reaches[first].complain(0, strays[first].cause))
    bad = {*faults, *(number for stray in strays.values() for number in stray.to_leave_out)}
    if len(bad) > len(reaches) / 2:
        raise BadInputError(
            f"{cause}. {len(bad & reaches.keys())} of {len(reaches)} reaches do not follow"
            f" `orchestrate dataset goals`; {NOT_THE_GOALS}"
        )
    free = "; --free-motion takes logs that follow no goal list" if strays else ""
    raise BadInputError(f"{cause}. {offer(bad | left_out)}{free}")


def _check_length(reach: Trajectory) -> None:
    samples = len(reach.times)
    if samples < FEWEST_SAMPLES or not SHORTEST <= reach.duration <= _LONGEST_REACH:
        check_clock(reach)
        raise reach.complain(
            0,
            f"the reach that starts here has {samples} samples over {reach.duration:.3g} s; one"
            " takes about a second, and --free-motion takes logs that follow no goal list",
        )
