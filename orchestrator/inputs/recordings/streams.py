"""Cuts one unbroken recording of the goal list into its reaches.

If the arm keeps the list's times from the first sample on, the clock says where each reach is.
Otherwise, with a lead-in, pauses or another pace, the tool's arrivals at the goals do.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from envs.robots.robot import Robot
from envs.simulation.reaching import SAMPLE_PERIOD
from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import MOST_REACHES
from orchestrator.inputs.recordings.faults import check_clock, check_positions
from orchestrator.inputs.recordings.goal_list import (
    NOT_THE_GOALS,
    GoalList,
    offer,
    progress,
    tips_of,
)
from orchestrator.inputs.recordings.trajectories import Trajectory
from pipelines.alignment.recording import interpolate

#: As shares of the workspace's size: a visit to a goal begins this near it, and ends this far.
_NEAR, _FAR = 0.14, 0.18
#: As such a share: a reach too short to be timed.
_TINY = 0.04
#: In seconds: no reach is shorter, and no servo lags by more.
_BRIEFEST, _LAG = 0.25, 0.08
#: A minimum-jerk reach covers the middle half of its way in this share of its time, at a peak
#: speed of this many times its mean.
_MIDDLE_HALF, _PEAK = 0.281, 1.875

#: Each reach's number, and the seconds at which it starts and ends.
_Spans = dict[int, tuple[float, float]]


def cut_stream(
    stream: Trajectory, robot: Robot, left_out: set[int], count: int | None
) -> tuple[dict[int, Trajectory], GoalList]:
    """The reaches by their numbers. What the arm does after `count` of them is passed over."""
    check_clock(stream, pauses=True)
    rows = np.flatnonzero(~np.isnan(stream.positions).any(axis=1))
    if len(rows) < len(stream.times) / 2:
        check_positions(stream)
    rows = rows[np.unique(stream.times[rows] // SAMPLE_PERIOD, return_index=True)[1]]
    times, tips = stream.times[rows], tips_of(robot, stream.positions[rows])
    goals = GoalList.of(robot, int(min(len(rows) / 3, times[-1] / _BRIEFEST, MOST_REACHES)))
    if len(rows) < 5:
        return {}, goals

    spans, punctual, arrived = _by_clock(times, tips, goals)
    kept = [reach not in left_out and (count is None or reach < count) for reach in spans]
    if not (punctual and arrived[kept].all()):
        width = 2 * round(0.1 / np.median(np.diff(times))) + 1
        tips = uniform_filter1d(tips, width, axis=0, mode="nearest")
        stops, _ = _arrivals(times, tips, goals, left_out)
        if stops:  # A real arm's sag or offsets move every arrival alike.
            tips = tips - np.median(tips[list(stops.values())] - goals.tips[list(stops)], axis=0)
        stops, lost = _arrivals(times, tips, goals, left_out)
        if lost is None or (count is not None and lost[0] >= count):
            spans = _between_arrivals(times, tips, goals, stops, left_out)
        elif not punctual:
            if not left_out:
                check_positions(stream)
            raise _lost(stream, rows[lost[1]], lost[0], goals, left_out)
    elif count is not None and not arrived[count:].any():
        spans = {reach: span for reach, span in spans.items() if reach < count}
    return {reach: stream.between(*span) for reach, span in spans.items()}, goals


def _by_clock(
    times: np.ndarray, tips: np.ndarray, goals: GoalList
) -> tuple[_Spans, bool, np.ndarray]:
    """The list's own spans, whether the arm keeps to them, and which of them end at their goal."""
    edges = np.append(0, np.cumsum(goals.seconds))
    edges = edges[edges <= times[-1] + 2 * SAMPLE_PERIOD]
    at_edges = interpolate(edges, times, tips)
    # The recording may run on after the arm has stopped.
    moving = np.linalg.norm(at_edges - at_edges[-1], axis=1) > goals.size / 200
    count = int(np.flatnonzero(moving)[-1]) + 1 if moving.any() else 0
    if not count:
        return {}, False, np.zeros(0, bool)
    starts, ends = edges[:count], edges[1 : count + 1]
    halfway = interpolate((starts + ends) / 2, times, tips)
    lags = (0.5 - progress(halfway, at_edges[:count], at_edges[1 : count + 1])) * (ends - starts)
    arrived = np.linalg.norm(at_edges - goals.tips[: len(edges)], axis=1) < _NEAR * goals.size
    arrived = arrived[1 : count + 1]
    punctual = np.mean((np.abs(lags) / _PEAK < _LAG) & arrived) >= 0.85
    return dict(enumerate(zip(starts, ends, strict=True))), bool(punctual), arrived


def _arrivals(
    times: np.ndarray, tips: np.ndarray, goals: GoalList, left_out: set[int]
) -> tuple[dict[int, int], tuple[int, int] | None]:
    """The sample at which the tool rests at each of the list's tips, by their places in it.

    Also the reach, and the sample, at which the tool left the list's path, if it did.
    """
    ahead, behind = (np.clip(np.arange(len(times)) + by, 0, len(times) - 1) for by in (2, -2))
    speeds = np.linalg.norm(tips[ahead] - tips[behind], axis=1) / (times[ahead] - times[behind])
    stops: dict[int, int] = {}
    first = 0
    for place, goal in enumerate(goals.tips):
        guided = place > 0 and place - 1 not in left_out
        if not guided and place in left_out:
            continue
        for width in 128 * 2 ** np.arange(32):
            ahead = tips[first : first + width]
            distances = np.linalg.norm(ahead - goal, axis=1) / goals.size
            enters = _first(distances < _NEAR)
            leaves = enters + _first(distances[enters:] > _FAR)
            if guided:
                strays = _first(goals.off_line(place - 1, ahead[:enters]) > _FAR * goals.size)
                if strays < enters:
                    return stops, (place - 1, first + strays)
            if leaves < len(ahead) or first + width >= len(tips):
                break
        if enters == leaves:
            return stops, None if place else (0, 0)
        visit = slice(first + enters, first + leaves)
        # The tool may come back past this goal on its way between the next ones.
        gaps = distances[enters:leaves] * goals.size
        receded = np.maximum.accumulate(gaps - np.minimum.accumulate(gaps))
        unrest = gaps + receded + 0.15 * speeds[visit]
        stops[place] = visit.start + int(unrest.argmin())
        first = int(np.searchsorted(times, times[stops[place]] + _BRIEFEST))
    return stops, None


def _first(truths: np.ndarray) -> int:
    """The place of the first that is true, or their number if none is."""
    return int(truths.argmax()) if truths.any() else len(truths)


def _between_arrivals(
    times: np.ndarray, tips: np.ndarray, goals: GoalList, stops: dict[int, int], left_out: set[int]
) -> _Spans:
    """The spans in which the tool moves: of the list's durations, if it keeps the list's pace."""
    passing = {}
    for reach in (k for k in stops if k + 1 in stops and k not in left_out):
        part = slice(stops[reach], stops[reach + 1] + 1)
        shares = np.maximum.accumulate(progress(tips[part], *tips[part][[0, -1]]))
        passing[reach] = np.interp([0.02, 0.25, 0.5, 0.75, 0.98], shares, times[part])
    # An arm that rests after its last reach has not reached a next goal that happens to be near.
    for reach in reversed(list(passing)):
        way, goal = tips[[stops[reach], stops[reach + 1]]], goals.tips[reach + 1]
        if np.linalg.norm(way[1] - way[0]) > np.linalg.norm(way[1] - goal):
            break
        del passing[reach]
    if not passing:
        return {}
    # A reach that is lost in the noise lies somewhere between its neighbours.
    lengths = np.linalg.norm(np.diff(goals.tips, axis=0), axis=1)
    for reach in passing:
        if lengths[reach] < _TINY * goals.size and reach - 1 in passing and reach + 1 in passing:
            passing[reach] = np.linspace(passing[reach - 1][-1], passing[reach + 1][0], 7)[1:-1]
    begun, quarter, half, three_quarters, done = np.array(list(passing.values())).T
    seconds = goals.seconds[list(passing)]
    slow, usual, fast = np.quantile(
        (three_quarters - quarter) / _MIDDLE_HALF / seconds, [0.9, 0.5, 0.1]
    )
    if not (0.92 < usual < 1.1 and fast > 0.8 and slow < 1.25):
        limits = times[[[stops[reach], stops[reach + 1]] for reach in passing]].T
        starts, ends = np.clip(
            np.array([begun, done]) + np.outer([-0.2, 0.2], done - begun), *limits
        )
        half, seconds = (starts + ends) / 2, np.maximum(ends - starts, _BRIEFEST)
    return dict(zip(passing, zip(half - seconds / 2, half + seconds / 2, strict=True), strict=True))


def _lost(
    stream: Trajectory, sample: int, reach: int, goals: GoalList, left_out: set[int]
) -> BadInputError:
    still = (np.ptp(stream.positions[sample:], axis=0) == 0) & (
        np.ptp(goals.postures, axis=0) > 0.1
    )
    if still.any() and not still.all():
        name = goals.robot.arm.joint_names[still.argmax()]
        return stream.complain(sample, f"{name} never changes from here on; its encoder is dead")
    if reach < 3:
        cause = f"the motion does not follow `orchestrate dataset goals`; {NOT_THE_GOALS}"
        return stream.complain(sample, cause)
    return stream.complain(
        sample,
        f"reach {reach} leaves the line to its goal. If the list ended there, give --count {reach};"
        f" if that goal was missed, {offer({*left_out, reach, reach + 1})}."
        " --free-motion takes logs that follow no goal list",
    )
