"""Says which reach of the goal list each of the user's trajectories is meant to be."""

from itertools import count

import numpy as np

from envs.robots.robot import Robot
from orchestrator.inputs.recordings.goal_list import GoalList, offer, tips_of
from orchestrator.inputs.recordings.trajectories import Trajectory


def number_reaches(
    trajectories: list[Trajectory], robot: Robot, left_out: set[int]
) -> tuple[dict[int, Trajectory], GoalList]:
    """By the files' own numbers, or else by their order.

    Those may count from 0 or 1, and may begin with the move to the list's starting pose. A reach
    that is `left_out` may be there, leave a gap in the numbers, or have been numbered over.
    """
    labels = [trajectory.label for trajectory in trajectories]
    given = np.arange(len(labels)) if None in labels else np.array(labels)
    order = np.argsort(given, kind="stable")
    trajectories, given = [trajectories[i] for i in order], given[order]
    goals = GoalList.of(robot, len(given) + len(left_out))
    ends = np.vstack([trajectory.positions[[0, -1]] for trajectory in trajectories])
    tips = tips_of(robot, np.nan_to_num(ends)).reshape(len(given), 2, -1)

    def miss(place: int, reach: float) -> float:
        """How far a trajectory's ends are from a reach's, as a share of the workspace's size."""
        if place >= len(tips) or not -1 <= reach < len(goals.seconds):
            return np.inf
        listed = goals.tips[int(reach) : int(reach) + 2] if reach >= 0 else goals.tips[:1]
        distances = np.linalg.norm(tips[place, -len(listed) :] - listed, axis=1)
        return float(distances.max()) / goals.size

    def misfit(shift: int) -> float:
        misses = [miss(place, label + shift) for place, label in enumerate(given[:5])]
        return np.inf if given[0] + shift < -1 else float(np.median(misses))

    shift = -1 if given[0] == 1 else 0
    if misfit(best := min((0, -1, -2), key=misfit)) < min(misfit(shift) / 2, 0.15):
        shift = best

    reaches, expected = {}, 0
    for place, (trajectory, label) in enumerate(zip(trajectories, given, strict=True)):
        if label + shift == -1:
            continue
        if label + shift in left_out:
            resumes = next(n for n in count(int(label + shift)) if n not in left_out)
            skipped = resumes - int(label + shift)
            later = (miss(place + i, resumes) for i in range(1, skipped + 1))
            if miss(place, resumes) < min(0.15, *later):
                shift += skipped
        while expected < label + shift and expected in left_out:
            expected += 1
        if label + shift != expected:
            cause = f"reach {label + shift:g} stands where {expected} should"
            if label + shift > expected:
                gap = range(expected, int(min(label + shift, expected + 101)))
                cause += f", so reach {expected} is missing; {offer({*left_out, *gap})}"
            raise trajectory.complain(0, cause)
        reaches[expected] = trajectory
        expected += 1
    return reaches, goals
