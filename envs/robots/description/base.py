"""Finds an arm's base frame, and which way is up for the arm, however its file places it."""

import numpy as np
from scipy.spatial.transform import Rotation

from envs.robots.description.errors import DescriptionError
from envs.robots.description.mechanism import Mechanism, NamedFrame, split

#: The cosine between two axes that count as parallel.
_PARALLEL = np.cos(np.radians(2))


def base_frame(mechanism: Mechanism, path: list[int]) -> NamedFrame:
    """The body that carries the first joint, or ROS's `base_link` if that is in the same place."""
    _, *line = mechanism.ancestors(mechanism.model.jnt_bodyid[path[0]])
    frames = [mechanism.frames[body] for body in line]
    for frame in frames:
        in_place = np.allclose(frame.position, frames[0].position, rtol=0, atol=1e-6)
        if in_place and frame.name.endswith("base_link"):
            return frame
    return frames[0]


def fixed_frame(mechanism: Mechanism, name: str) -> NamedFrame:
    frames = {f.name: f for f in mechanism.frames if f.name and not mechanism.paths[f.body]}
    if name not in frames:
        raise DescriptionError(f"it has no fixed frame {name!r}; choose from {', '.join(frames)}")
    return frames[name]


def footing(mechanism: Mechanism, path: list[int], base: NamedFrame, up: np.ndarray) -> NamedFrame:
    """The frame that the arm stands on, whose z axis is `up`. Mostly it is the base frame."""
    turn, _ = Rotation.align_vectors(base.rotation.T @ up, [0, 0, 1])
    anchor, length = mechanism.data.xanchor[path[0]], mechanism.length(path)
    height, aside = split(anchor - base.position, up)
    position = base.position
    if not -0.05 * length <= height <= length:
        position = anchor
    elif aside > 0.25 * length:
        position = anchor - height * up
    return base._replace(position=position, rotation=base.rotation @ turn.as_matrix())


def upright(mechanism: Mechanism, path: list[int], base: NamedFrame) -> np.ndarray:
    """The base's z axis, unless the first joint swivels about another that is meant as upright.

    The direction is in the file's world, and need not be that world's z axis.
    """
    anchors, axis = mechanism.data.xanchor[path], mechanism.data.xaxis[path[0]]
    z = base.rotation[:, 2]
    if z[2] > _PARALLEL and (base.body or abs(axis @ z) > _PARALLEL):
        return z
    if abs(axis @ z) > _PARALLEL:
        axis = z
    elif not mechanism.is_hinge(path[0]) or (abs(axis @ z) < 0.01 and abs(axis[2]) < _PARALLEL):
        return z
    # The shoulder is above the base, and most of the arm is above its first joint.
    rise = (anchors[1] - base.position + anchors[1:].mean(axis=0) - anchors[0]) @ axis
    return -axis if rise < -1e-4 else axis
