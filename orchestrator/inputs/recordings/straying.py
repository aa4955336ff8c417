"""Checks that every reach goes from its own start to its own goal, and says why if one does not."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from orchestrator.inputs.recordings.goal_list import GoalList, tips_of

#: In radians. A servo's lag and sag stay under it, and another elbow or zero is far over it.
_ASTRAY = 0.15


class Stray(NamedTuple):
    cause: str
    #: The reaches to leave out on its account.
    to_leave_out: list[int]


def end_errors(paths: dict[int, np.ndarray], goals: GoalList) -> np.ndarray:
    """Each reach's first and last posture less the list's, shape (N, 2, dof)."""
    return np.array([q[[0, -1]] - goals.postures[k : k + 2] for k, q in paths.items()])


def find_strays(paths: dict[int, np.ndarray], goals: GoalList) -> dict[int, Stray]:
    """`paths` holds each reach's joint positions, by its number in the list.

    An arm that tracks loosely misses every goal a little, so the limits grow with the usual miss.
    """
    robot, numbers, errors = goals.robot, np.array(list(paths)), end_errors(paths, goals)
    offset = _sag(errors[:, 1])
    joint_misses = np.abs(errors - offset).max(axis=1)
    usual = np.median(joint_misses.max(axis=1))
    joint_limit = np.clip(4 * usual, _ASTRAY, 2 * _ASTRAY) if usual < _ASTRAY else _ASTRAY

    listed = np.stack([goals.tips[:-1], goals.tips[1:]], axis=1)
    starts = np.cumsum([len(q) for q in paths.values()])[:-1]
    tips = np.split(tips_of(robot, np.vstack(list(paths.values())) - offset), starts)
    ends = np.vstack([path[[0, -1]] for path in tips])
    misses = np.linalg.norm(ends.reshape(len(paths), 2, -1) - listed[numbers], axis=2)
    worse = misses.max(axis=1)
    usual = np.median(worse)
    limit = np.clip(4 * usual, 0.08 * goals.size, 0.18 * goals.size)

    unlike, likest = KDTree(listed.reshape(len(listed), -1)).query(ends.reshape(len(paths), -1))
    is_other = unlike < worse / 3
    found = dict(zip(numbers[is_other].tolist(), likest[is_other].tolist(), strict=True))
    # Goals may lie nearer together than the limit, which an arm that tracks well still shows.
    telling = (worse > max(4 * usual, 0.03 * goals.size)) & (unlike < usual + 0.005 * goals.size)

    def metres(distance: float) -> str:
        return f"{distance / robot.scale:.3f} m"

    strays = {}
    for i, (reach, q) in enumerate(paths.items()):
        dead = _dead_joint(q, goals, reach, starts_right=misses[i, 0] < limit)
        if reach in found and (telling[i] or worse[i] > limit) and not (dead and worse[i] < limit):
            strays[reach] = _mispaired(reach, found)
            continue
        off_line = goals.off_line(reach, tips[i]).max()
        if dead:
            cause = dead
        elif misses[i, 1] > limit:
            cause = f"it ends {metres(misses[i, 1])} from its goal"
        elif misses[i, 0] > limit:
            cause = f"it starts {metres(misses[i, 0])} from the goal before"
        elif joint_misses[i].max() > joint_limit:
            name = robot.arm.joint_names[joint_misses[i].argmax()]
            cause = f"{name} is {joint_misses[i].max():.2f} rad from the listed posture"
        elif off_line > limit + 0.1 * goals.size:
            cause = f"it strays {metres(off_line)} from the straight line to its goal"
        else:
            continue
        strays[reach] = Stray(f"reach {reach}: {cause}", [reach])
    return strays


def _sag(errors: np.ndarray) -> np.ndarray:
    """The small error that each joint has at every goal alike, as under its own weight."""
    offset = np.median(errors, axis=0)
    scatter = np.median(np.abs(errors - offset), axis=0)
    return offset * ((np.abs(offset) < _ASTRAY) & (scatter < np.abs(offset)))


def _dead_joint(q: np.ndarray, goals: GoalList, reach: int, starts_right: bool) -> str | None:
    """What to say of a joint that stands still while the others make the reach."""
    travel, moved = np.abs(np.subtract(*goals.postures[reach : reach + 2])), np.ptp(q, axis=0)
    frozen = (travel > 0.06) & (moved < 1e-9)
    dead = frozen | (starts_right & (travel > _ASTRAY) & (moved < 0.15 * travel))
    if not dead.any() or np.linalg.norm((q[-1] - q[0])[~dead]) < np.linalg.norm(travel[~dead]) / 2:
        return None
    return (
        f"{goals.robot.arm.joint_names[dead.argmax()]} does not move, and should by"
        f" {travel[dead][0]:.2f} rad; its encoder or motor is dead"
    )


def _mispaired(reach: int, found: dict[int, int]) -> Stray:
    """`found` gives the reach of the list that stands in each place that is not its own."""
    other = found[reach]
    if found.get(other) == reach:
        return Stray(f"reach {reach} and reach {other} are swapped", [reach, other])
    expected = found.get(reach - 1, reach - 1) + 1
    if other > reach and other == expected:
        return Stray(f"reach {other} stands in the place of reach {reach}", [])
    carries_on = found.get(reach + 1) == other + 1
    if other > expected >= reach and (carries_on or other == expected + 1):
        cause = f"reach {expected} is missing: reach {other} stands in its place"
        return Stray(cause, list(range(expected, other)))
    if carries_on:
        return Stray(f"reach {other} comes again, in the place of reach {reach}", [reach])
    return Stray(f"reach {reach} is mispaired: it is the list's reach {other}", [reach])
