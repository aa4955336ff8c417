"""Forward and inverse kinematics of a serial arm, for many configurations at once."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from envs.robots.arm import Arm
from envs.robots.parts import Frame

_DAMPING = 1e-5
_LARGEST_STEP = 0.4


class Pose(NamedTuple):
    """The tool and the joints of N configurations of an n-joint arm."""

    position: np.ndarray  #: (N, 3)
    rotation: np.ndarray  #: (N, 3, 3)
    jacobian: np.ndarray  #: (N, 6, n): the tip's linear velocity, then its angular velocity
    origins: np.ndarray  #: (N, n, 3): where each joint is


def rotation_error(goal: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The turn from `actual` to `goal`, as its axis times 2 sin(angle / 2); shape (N, 3)."""
    turn = goal @ actual.swapaxes(-1, -2)
    skew = turn - turn.swapaxes(-1, -2)
    twice_cosine = np.sqrt(np.maximum(1 + np.trace(turn, axis1=-2, axis2=-1), 1e-12))
    return skew[:, (2, 0, 1), (1, 2, 0)] / twice_cosine[:, None]


def pseudo_inverse(jacobian: np.ndarray, damping: float = _DAMPING) -> np.ndarray:
    """The damped least-squares inverse (J'J + damping I)^-1 J'."""
    transposed = jacobian.swapaxes(-1, -2)
    gram = transposed @ jacobian + damping * np.eye(jacobian.shape[-1])
    return np.linalg.solve(gram, transposed)


class Chain:
    """The kinematics of `arm` standing at `base`, out to a tip `tool_length` past its flange."""

    def __init__(self, arm: Arm, base: Frame | None = None, tool_length: float = 0.0) -> None:
        self.arm = arm
        self.lower, self.upper = np.array([joint.range for joint in arm.joints]).T
        self.speed = np.array([joint.speed for joint in arm.joints])
        #: The rows of the Jacobian that the arm controls.
        self.rows = [0, 2] if arm.planar else list(range(6))
        base = base or Frame()
        self._base = np.array(base.xyz), base.rotation.as_matrix()
        self._hinge = np.array([joint.kind == "hinge" for joint in arm.links])
        self._driven = arm.driven
        self._tool_rotation = arm.flange.rotation.as_matrix()
        self._tool_offset = np.array(arm.flange.xyz) + tool_length * self._tool_rotation[:, 2]
        self._joints = []
        for joint in arm.links:
            fixed, axis = joint.rotation.as_matrix(), np.array(joint.axis)
            skew = np.cross(np.eye(3), axis)
            rodrigues = np.stack([fixed, fixed @ skew, fixed @ skew @ skew]).reshape(3, 9)
            self._joints.append((np.array(joint.xyz), fixed @ axis, rodrigues))

    def link_positions(self, q: np.ndarray) -> np.ndarray:
        """The value of each link's joint, followers included, shape (N, links)."""
        values = np.empty((len(q), len(self._joints)))
        values[:, self._driven] = q
        for follower in self.arm.followers:
            values[:, follower.index] = polyval(q[:, follower.leader], follower.polynomial)
        return values

    def coupling(self, q: np.ndarray) -> np.ndarray:
        """The Jacobian of `link_positions`, shape (N, links, n)."""
        slopes = np.zeros((len(q), len(self._joints), self.arm.dof))
        slopes[:, self._driven] = np.eye(self.arm.dof)
        for follower in self.arm.followers:
            slope = polyval(q[:, follower.leader], polyder(follower.polynomial))
            slopes[:, follower.index, follower.leader] = slope
        return slopes

    def forward(self, q: np.ndarray) -> Pose:
        if not self.arm.followers:
            return self._forward_links(q)
        position, rotation, jacobian, origins = self._forward_links(self.link_positions(q))
        return Pose(position, rotation, jacobian @ self.coupling(q), origins[:, self._driven])

    def _forward_links(self, q: np.ndarray) -> Pose:
        count, dof = q.shape
        position = np.tile(self._base[0], (count, 1))
        rotation = np.tile(self._base[1], (count, 1, 1))
        origins, axes = np.empty((2, count, dof, 3))
        angle = q * self._hinge
        terms = np.stack([np.ones_like(angle), np.sin(angle), 1 - np.cos(angle)], axis=-1)
        for i, (offset, axis, rodrigues) in enumerate(self._joints):
            axes[:, i] = _apply(rotation, axis)
            position = position + _apply(rotation, offset)
            if not self._hinge[i]:
                position = position + axes[:, i] * q[:, i, None]
            origins[:, i] = position
            rotation = rotation @ (terms[:, i] @ rodrigues).reshape(count, 3, 3)
        position = position + _apply(rotation, self._tool_offset)
        hinge = self._hinge[:, None]
        linear = np.where(hinge, np.cross(axes, position[:, None] - origins), axes)
        jacobian = np.concatenate([linear, axes * hinge], axis=-1).swapaxes(1, 2)
        return Pose(position, rotation @ self._tool_rotation, jacobian, origins)

    def error(self, pose: Pose, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The twist that would take the tool to a goal in one second, shape (N, 6)."""
        return np.hstack([position - pose.position, rotation_error(rotation, pose.rotation)])

    def resolve(self, pose: Pose, twist: np.ndarray, drift: np.ndarray) -> np.ndarray:
        """The joint velocity nearest to `drift` that gives the tool `twist`."""
        jacobian = pose.jacobian[:, self.rows]
        transposed = jacobian.swapaxes(1, 2)
        gram = jacobian @ transposed + _DAMPING * np.eye(len(self.rows))
        missing = twist[:, self.rows, None] - jacobian @ drift[:, :, None]
        return drift + (transposed @ np.linalg.solve(gram, missing))[:, :, 0]

    def inverse(
        self,
        position: np.ndarray,
        rotation: np.ndarray,
        rest: np.ndarray,
        start: np.ndarray | None = None,
        iterations: int = 8,
    ) -> np.ndarray:
        """The configurations nearest to `rest` that reach the goals, within the joint limits."""
        q = np.broadcast_to(rest if start is None else start, (len(position), self.arm.dof))
        for _ in range(iterations):
            pose = self.forward(q)
            step = self.resolve(pose, self.error(pose, position, rotation), rest - q)
            step /= np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP)
            q = np.clip(q + step, self.lower, self.upper)
        return q


def _apply(rotations: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return (rotations.reshape(-1, 3) @ vector).reshape(-1, 3)
