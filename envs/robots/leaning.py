"""Inverse kinematics at the edge of an arm's travel: the tool leans a little so its tip arrives."""

import numpy as np

from envs.robots.kinematics import Chain, pseudo_inverse

#: The lean that still counts as reaching a goal, in radians. A peg wedges at about twice this.
MOST_LEAN = 0.05
#: A joint stays this share of its range, or of half a turn, short of its limits.
_SPARE_TRAVEL = 0.01
#: What the tip's error in metres and the tool's in radians count for.
_WEIGHTS = np.array([1, 1, 1, 0.02, 0.02, 0.02])


def lean(chain: Chain, q: np.ndarray, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Mend those solutions `q` (N, joints) of `Chain.inverse` that ran into a joint limit."""
    spare = _SPARE_TRAVEL * np.minimum(chain.upper - chain.lower, np.pi)
    lower, upper = chain.lower + spare, chain.upper - spare
    rows = ((q < lower) | (q > upper)).any(axis=1)
    if not rows.any():
        return q
    goal = position[rows], np.broadcast_to(rotation, (len(q), 3, 3))[rows]
    mended = q[rows].clip(lower, upper)
    for _ in range(5):
        pose = chain.forward(mended)
        error = (_WEIGHTS * chain.error(pose, *goal))[:, chain.rows, None]
        slope = (_WEIGHTS[:, None] * pose.jacobian)[:, chain.rows]
        step = (pseudo_inverse(slope, 1e-7) @ error)[:, :, 0]
        blocked = ((mended <= lower) & (step < 0)) | ((mended >= upper) & (step > 0))
        step = (pseudo_inverse(slope * ~blocked[:, None], 1e-7) @ error)[:, :, 0]
        mended = (mended + step.clip(-0.2, 0.2)).clip(lower, upper)
    q = q.copy()
    q[rows] = mended
    return q
