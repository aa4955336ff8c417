"""Correspondence through the tool's pose, where the logs hold it or the user matched postures."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from envs.workspace import TOOL_DOWN
from pipelines.alignment.pairing import AlignmentError
from pipelines.alignment.recording import Recording
from pipelines.alignment.unpaired.chart import fit_chart
from pipelines.alignment.unpaired.polynomial import Polynomial, relative_error, thinned

#: Metres that a radian of the tool's turn counts for.
_LEVER = 0.15
#: A pose is covered by a logged one within this share of the spread of all that are asked for.
_NEAR, _LEAST_COVERED = 0.35, 0.25
#: The held-out error, as a share of that spread, past which the poses do not follow the joints.
_LARGEST_ERROR = 0.15
#: A log whose strokes bend less than this gives the tool's coordinates up to an affine map.
_STRAIGHT = 0.03
_ROWS = 20_000


class Correspondence(NamedTuple):
    #: From one robot's joint positions (N, dof) to the other's.
    translate: Callable[[np.ndarray], np.ndarray]
    figures: dict[str, float]


class PosedLog(NamedTuple):
    """Joint positions (N, dof), and the tool's tip and turn from straight down, all in metres."""

    joints: np.ndarray
    poses: np.ndarray

    @staticmethod
    def of(recording: Recording) -> "PosedLog":
        assert recording.tools
        rows = np.c_[np.vstack(recording.tools), np.vstack(recording.states)[:, : recording.dof]]
        tips, quaternions, joints = np.hsplit(thinned(rows, _ROWS).astype(float), [3, 7])
        turns = Rotation.from_quat(quaternions) * Rotation.from_matrix(TOOL_DOWN.T)
        return PosedLog(joints, np.c_[tips, _LEVER * turns.as_rotvec()])

    @property
    def turning(self) -> float:
        """The root mean square of the tool's turn, in radians."""
        return _size(self.poses[:, 3:]) / _LEVER

    def joints_at(self, tips: np.ndarray) -> np.ndarray:
        """Where the joints are with the tool pointing down at `tips` (K, 3)."""
        return Polynomial.fit(self.poses, self.joints, 3)(np.c_[tips, np.zeros_like(tips)])


def by_tool_poses(guide: PosedLog, other: PosedLog) -> Correspondence:
    """From `guide`'s joints to those at which `other` held its tool in the same pose."""
    spread = _size(guide.poses - guide.poses.mean(axis=0))
    distances, _ = KDTree(other.poses).query(thinned(guide.poses, 2000))
    covered = float((distances < _NEAR * spread).mean())
    if covered < _LEAST_COVERED:
        tips, _ = KDTree(other.poses[:, :3]).query(thinned(guide.poses, 2000)[:, :3])
        raise AlignmentError(
            f"the logged tool comes near only {covered:.0%} of the other arm's poses (its tip"
            f" alone, {(tips < _NEAR * spread).mean():.0%}); log it over more of the workspace,"
            " pointing down and turned as in the goal list"
        )
    # Whole stretches of the log are held out, since a sample is much like the next.
    held_out = np.arange(len(other.poses)) * 40 // len(other.poses) % 4 == 0
    joints, poses = other.joints[~held_out], other.poses[~held_out]
    forward, asked = Polynomial.fit(other.joints, other.poses, 3), other.poses[held_out]
    errors = {
        degree: _size(forward(Polynomial.fit(poses, joints, degree, 1e-5)(asked)) - asked)
        for degree in (1, 2, 3)
    }
    degree = min(errors, key=errors.__getitem__)
    if errors[degree] > _LARGEST_ERROR * spread:
        raise AlignmentError(
            f"the logged tool poses do not tell the joints: held out, they are missed by"
            f" {1000 * errors[degree]:.0f} mm. Keep the episodes in which the arm works in the"
            " workspace in one kind of posture, and check that poses and joints share a clock"
        )
    pose_of = Polynomial.fit(guide.joints, guide.poses, 3)
    joints_at = Polynomial.fit(other.poses, other.joints, degree, 1e-5)
    figures = {"held_out_pose_error_mm": 1000 * errors[degree], "covered": covered}
    return Correspondence(lambda q: joints_at(pose_of(q)), figures)


def span_space(anchors: np.ndarray) -> bool:
    """Whether the anchors' tips are four or more, and well out of one plane."""
    spreads = np.linalg.svd(anchors[:, :3] - anchors[:, :3].mean(axis=0), compute_uv=False)
    return len(anchors) > 3 and spreads[2] > 0.08 * spreads[0]


def by_anchors(guide: PosedLog, other: Recording) -> Correspondence:
    """From `guide`'s joints to `other`'s, whose anchors span the workspace.

    The anchors place the log in the task frame, and the log says how the joints bend between them.
    """
    assert other.anchors is not None
    tips, joints = np.hsplit(other.anchors.astype(float), [3])
    chart = fit_chart(other, 3)
    if chart and chart.dimensions == 3 and chart.bend < _STRAIGHT:
        of_joints, to_joints, smoothing = chart.of_joints, chart.to_joints, 10.0
    else:
        # Without straight strokes, the coordinates are the directions that the anchors span.
        slopes = np.linalg.lstsq(tips - tips.mean(axis=0), joints - joints.mean(axis=0))[0]
        logged = thinned(np.vstack(other.states)[:, : other.dof], _ROWS).astype(float)
        of_joints = Polynomial.fit(logged, logged @ np.linalg.pinv(slopes), 1)
        to_joints, smoothing = Polynomial.fit(of_joints(logged), logged, 2), 1e-6
    place = RBFInterpolator(tips, of_joints(joints), smoothing=smoothing, kernel="cubic")
    missed = relative_error(to_joints(place(tips)), joints)
    if missed > 2 * _LARGEST_ERROR:
        raise AlignmentError(
            "the log does not pass through the matched postures: check them, and log the arm moving"
            " between them with its tool down, or log the tool's pose too"
        )
    tip_of = Polynomial.fit(guide.joints, guide.poses[:, :3], 3)
    figures = {"anchors": len(tips), "anchor_misfit": missed}
    return Correspondence(lambda q: to_joints(place(tip_of(q))), figures)


def _size(vectors: np.ndarray) -> float:
    """The root mean square length of the rows."""
    return float(np.sqrt(np.square(vectors).sum(axis=1).mean()))
