"""The postures in which episodes start."""

import numpy as np

from envs.robots.robot import Robot

#: A grid's cells, and a training's checks, start from the same places again and again.
_RECENT: dict[tuple[str, tuple[int, ...], bytes], np.ndarray] = {}
_MOST_KEPT = 32


def start_postures(robot: Robot, tips: np.ndarray) -> np.ndarray:
    """The joint positions that put the tool at `tips`. Do not write to them."""
    tips = np.asarray(tips, float)
    key = robot.model_dump_json(), tips.shape, tips.tobytes()
    if (postures := _RECENT.get(key)) is None:
        if len(_RECENT) >= _MOST_KEPT:
            _RECENT.clear()
        postures = _RECENT[key] = robot.reach(tips, iterations=12 if robot.setup.exacting else 5)
    return postures
