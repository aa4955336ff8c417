"""Fits a few capsules and boxes around a surface."""

from itertools import combinations, pairwise

import numpy as np
from scipy.spatial import ConvexHull

from envs.robots.parts import Frame, Shape, as_vector

_SLABS = 8
_MOST_SHAPES = 3
#: A further shape must save this share of the volume, since each costs simulation time.
_WORTH_A_SHAPE = 0.1
#: Added to every size, to cover the rounding of its pose, in metres.
_MARGIN = 5e-5


def enclose(triangles: np.ndarray) -> tuple[Shape, ...]:
    """Shapes that hold all of `triangles` (F, 3, 3), cut across its length where that pays."""
    edges = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2, 3)
    heights = edges[:, :, np.ptp(triangles, axis=(0, 1)).round(6).argmax()]
    levels = np.linspace(heights.min(), heights.max(), _SLABS + 1)
    slabs = [_hull(_between(edges, heights, *ends)) for ends in pairwise(levels)]
    fits = {
        (first, end): _tightest(points)
        for first, end in combinations(range(_SLABS + 1), 2)
        if len(points := np.vstack(slabs[first:end]))
    }
    choices = [
        [fits[span] for span in pairwise((0, *cuts, _SLABS)) if span in fits]
        for count in range(_MOST_SHAPES)
        for cuts in combinations(range(1, _SLABS), count)
    ]
    return tuple(min(choices, key=lambda c: sum(map(volume, c)) / (1 - _WORTH_A_SHAPE) ** len(c)))


def volume(shape: Shape) -> float:
    if shape.kind == "box":
        return 8 * float(np.prod(shape.size))
    radius, half = shape.size
    return np.pi * radius**2 * (2 * half + 4 / 3 * radius)


def shape_at(kind: str, centre: np.ndarray, axes: np.ndarray, size: np.ndarray) -> Shape:
    """A shape in round numbers, which are the same on every machine."""
    angles = np.round(Frame.of(centre, axes).rpy_deg, 3) + 0.0
    return Shape.model_validate(
        {
            "kind": kind,
            "xyz": as_vector(centre.round(5) + 0.0),
            "rpy_deg": as_vector(angles),
            "size": np.round(size + _MARGIN, 5).tolist(),
        }
    )


def _between(edges: np.ndarray, heights: np.ndarray, low: float, high: float) -> np.ndarray:
    """The edges' ends that lie between two heights, and the points where edges cross those."""
    points = [edges[:, 0][(low <= heights[:, 0]) & (heights[:, 0] <= high)]]
    for level in (low, high):
        crossing = (heights - level).prod(axis=1) < 0
        (start, end), (first, second) = edges[crossing].swapaxes(0, 1), heights[crossing].T
        points.append(start + ((level - first) / (second - first))[:, None] * (end - start))
    return np.vstack(points)


def _hull(points: np.ndarray) -> np.ndarray:
    points = np.unique(points, axis=0)
    return points[ConvexHull(points, qhull_options="QJ").vertices] if len(points) > 50 else points


def _tightest(points: np.ndarray) -> Shape:
    """The smallest box or capsule along the frame's axes or the points' principal ones."""
    centred = points - points.mean(axis=0)
    principal = np.linalg.eigh(centred.T @ centred).eigenvectors
    principal *= np.sign(principal[np.abs(principal).argmax(axis=0), range(3)])
    principal[:, 0] *= np.linalg.det(principal).round()
    shapes = []
    for axes in (np.eye(3), principal):
        local = points @ axes
        middle = (local.min(axis=0) + local.max(axis=0)) / 2
        shapes.append(shape_at("box", axes @ middle, axes, np.ptp(local, axis=0) / 2))
        shapes += [_capsule(points, np.roll(axes, turn, axis=1)) for turn in range(3)]
    return min(shapes, key=volume)


def _capsule(points: np.ndarray, axes: np.ndarray) -> Shape:
    local = points @ axes
    middle = (local.min(axis=0) + local.max(axis=0)) / 2
    aside = np.linalg.norm((local - middle)[:, :2], axis=1)
    cap = np.sqrt((aside.max() - aside) * (aside.max() + aside))
    low, high = (local[:, 2] + cap).min(), (local[:, 2] - cap).max()
    middle[2] = (low + high) / 2
    return shape_at("capsule", axes @ middle, axes, np.array([aside.max(), max(high - low, 0) / 2]))
