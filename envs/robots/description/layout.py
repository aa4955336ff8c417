"""The frames of an arm's links in its file's world, and which link carries each body."""

import numpy as np

from envs.robots.description.errors import DescriptionError
from envs.robots.description.mechanism import Mechanism, NamedFrame
from envs.robots.description.tip import joint_frame
from envs.robots.parts import Frame

#: The number of the base among the links.
BASE = -1


def rounded(values: np.ndarray) -> np.ndarray:
    """Without the rounding errors that would make an arm's key depend on its place in the world."""
    return np.round(values, 12) + 0.0


class Layout:
    def __init__(
        self, mechanism: Mechanism, path: list[int], footing: NamedFrame, tip: NamedFrame
    ) -> None:
        self.mechanism, self.path, self.tip = mechanism, path, tip
        #: Each link's frame, and last the base's.
        self.frames = [*(joint_frame(mechanism, joint) for joint in path), footing]
        #: The link that carries each body.
        self.link_of = np.array([len(set(own) & set(path)) - 1 for own in mechanism.paths])
        points = np.array([frame.position for frame in [*self.frames[:-1], tip]])
        #: From each joint to the next, or to the tip.
        self.lengths = rounded(np.linalg.norm(np.diff(points, axis=0), axis=1))
        self.length = float(self.lengths.sum())
        if not 0.01 < self.length < 100:
            raise DescriptionError(f"it is {self.length:g} m long; are its units metres?")
        #: Of the capsules that the links are drawn as.
        self.radii = self.length * np.linspace(0.045, 0.025, len(path))
        #: The joints or links that each assumption was made for.
        self.assumed: dict[str, list[str]] = {}

    def assume(self, what: str, joint: int) -> None:
        self.assumed.setdefault(what, []).append(self.mechanism.names[joint])

    def local(self, link: int, points: np.ndarray) -> np.ndarray:
        """Points of the file's world, shape (..., 3), in a link's frame."""
        return rounded((points - self.frames[link].position) @ self.frames[link].rotation)

    def turned(self, link: int, axes: np.ndarray) -> np.ndarray:
        """A direction or a rotation matrix of the file's world, in a link's frame."""
        return rounded(self.frames[link].rotation.T @ axes)

    def relative(self, link: int, position: np.ndarray, rotation: np.ndarray) -> Frame:
        return Frame.of(self.local(link, position), self.turned(link, rotation))
