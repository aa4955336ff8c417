"""Imports motion that follows no goal list, such as teleoperation and demonstrations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from envs.robots.robot import Robot
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.faults import check_clock, checked_states
from orchestrator.inputs.recordings.files import read_sheets
from orchestrator.inputs.recordings.goal_list import GoalList, home_of
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.samples import LONGEST_GAP, read_samples
from orchestrator.inputs.recordings.tool_poses import tool_columns, tool_poses
from orchestrator.inputs.recordings.trajectories import (
    FEWEST_SAMPLES,
    SHORTEST,
    Trajectory,
    labelled_trajectories,
)
from pipelines.alignment.recording import Recording, state_columns

#: In seconds: the least motion to import, and the longest episode before it is cut in pieces.
_LEAST, _LONGEST = 20.0, 60.0
#: Coverage counts the workspace's cells, this many along x, y and z.
_CELLS = np.array([4, 8, 4])
#: In radians: how far past the set-up's own tilt the tool still counts as pointing down.
_LEAN = np.radians(30)


def import_free_motion(
    paths: Sequence[Path],
    robot: Robot,
    layout: Layout,
    tool: list[str] | None = None,
    left_out: frozenset[int] = frozenset(),
) -> Recording:
    """`tool` names the columns of the tool's x, y and z; if None they are looked for.

    Episodes are `left_out` by the files' own numbers, or else by their order from 0.
    """
    home = home_of(robot)
    given = [
        trajectory
        for sheet in read_sheets(paths, layout, one_session=False)
        for trajectory in labelled_trajectories(read_samples(sheet, layout), home)
    ]
    numbers = [i if episode.label is None else episode.label for i, episode in enumerate(given)]
    if unknown := left_out.difference(numbers):
        raise BadInputError(f"{paths[0]} has no episode {min(unknown)}")
    episodes, states = [], []
    for number, whole in zip(numbers, given, strict=True):
        try:
            for episode in [] if number in left_out else _pieces(whole):
                episodes.append(episode)
                states.append(checked_states(episode))
        except BadInputError as error:
            others = f"; `--leave-out {number:g}` imports the other episodes" * (len(given) > 1)
            raise BadInputError(f"{error}{others}") from None
    if (seconds := sum(episode.duration for episode in episodes)) < _LEAST:
        raise BadInputError(f"{paths[0]} holds {seconds:.1f} s of motion; it takes {_LEAST:g} s")

    postures = [state[:, : robot.arm.dof] for state in states]
    needed = np.ptp(GoalList.of(robot, 0).postures, axis=0) > 0.1
    if (dead := needed & (np.ptp(np.vstack(postures), axis=0) < 1e-9)).any():
        name = robot.arm.joint_names[dead.argmax()]
        raise BadInputError(f"{paths[0]}: {name} never changes; its encoder or motor is dead")
    logged = _logged_tips(episodes, tool)
    tools = tool_poses(robot, episodes, postures, logged) if logged else None
    times = [episode.even_times for episode in episodes]
    return Recording(state_columns(robot.arm), times, states, tools=tools)


def _pieces(episode: Trajectory) -> Iterator[Trajectory]:
    """The episode, cut where the logger paused and into pieces of at most a minute."""
    check_clock(episode, pauses=True)
    times = episode.times
    firsts = np.flatnonzero(np.diff(times, prepend=-np.inf) > LONGEST_GAP)
    for first, stop in zip(firsts, [*firsts[1:], len(times)], strict=True):
        duration = times[stop - 1] - times[first]
        if stop - first >= FEWEST_SAMPLES and duration >= SHORTEST:
            rows = slice(episode.rows.start + first, episode.rows.start + stop)
            unbroken = Trajectory.of(episode.samples, rows, episode.home)
            edges = np.linspace(0, duration, int(np.ceil(duration / _LONGEST)) + 1)
            yield from map(unbroken.between, edges, edges[1:])


def _logged_tips(episodes: list[Trajectory], named: list[str] | None) -> list[np.ndarray]:
    """The tool's positions at each episode's even times; none unless every file holds them."""
    logged, sheet = [], None
    for episode in episodes:
        if episode.samples.sheet is not sheet:
            sheet = episode.samples.sheet
            if not (columns := tool_columns(sheet, named)):
                return []
            values = np.column_stack([sheet.values(column) for column in columns])
        logged.append(episode.at(episode.even_times, values[episode.rows]))
        if np.isnan(logged[-1]).any():
            if named is None:
                return []
            raise episode.complain(0, f"{', '.join(columns)} hold no numbers in this episode")
    return logged


def coverage(recording: Recording, robot: Robot) -> float:
    """The share of the workspace's cells that the tool enters while it points down, 0 to 1."""
    setup, visited = robot.setup, np.zeros(_CELLS, bool)
    lean = _LEAN + setup.tilt * ("tilt" in setup.freedoms)
    for states in recording.states:
        pose = robot.chain.forward(states[:, : recording.dof] * robot.joint_scale)
        cells = np.floor((pose.position - setup.low) / setup.size * _CELLS).astype(int)
        down = (-pose.rotation[:, 2, 2] > np.cos(lean)) | robot.arm.planar
        visited[tuple(cells[down & ((cells >= 0) & (cells < _CELLS)).all(axis=1)].T)] = True
    return float((visited.any(axis=1) if robot.arm.planar else visited).mean())
