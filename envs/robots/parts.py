"""The parts of an arm as data, in metres, radians and kilograms."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator
from scipy.spatial.transform import Rotation

from envs.data import Data

Vector = tuple[float, float, float]


def as_vector(values: np.ndarray) -> Vector:
    x, y, z = (float(value) for value in values)
    return x, y, z


def _times(scale: float, vector: Vector) -> Vector:
    return as_vector(scale * np.array(vector))


class Frame(Data):
    """A pose in its parent's frame; the angles are fixed-axis roll, pitch and yaw."""

    xyz: Vector = (0.0, 0.0, 0.0)
    rpy_deg: Vector = (0.0, 0.0, 0.0)

    @staticmethod
    def of(position: np.ndarray, rotation: np.ndarray) -> "Frame":
        angles = Rotation.from_matrix(rotation).as_euler("xyz", True, suppress_warnings=True)
        return Frame(xyz=as_vector(position), rpy_deg=as_vector(angles))

    @property
    def rotation(self) -> Rotation:
        return Rotation.from_euler("xyz", self.rpy_deg, degrees=True)

    def scaled(self, scale: float) -> Self:
        return self.model_copy(update={"xyz": _times(scale, self.xyz)})


class Shape(Frame):
    """A collision shape, centred on its frame.

    `size` is as in MJCF: a capsule's radius and half its length along z, or a box's half sides.
    """

    kind: Literal["capsule", "box"]
    size: tuple[PositiveFloat, ...] = Field(min_length=2, max_length=3)

    def scaled(self, scale: float) -> Self:
        size = tuple(scale * length for length in self.size)
        return super().scaled(scale).model_copy(update={"size": size})


class Inertia(Data):
    """How a link's mass is spread, in its joint's frame."""

    centre: Vector
    #: About the centre, in kg m², in the order of MJCF's `fullinertia`: xx, yy, zz, xy, xz, yz.
    tensor: tuple[float, float, float, float, float, float]

    def scaled(self, scale: float, mass_ratio: float) -> Self:
        tensor = tuple(mass_ratio * scale**2 * moment for moment in self.tensor)
        return self.model_copy(update={"centre": _times(scale, self.centre), "tensor": tensor})


class Link(Frame):
    """A link and the joint that moves it. The frame is the joint's at zero, in the link before.

    The link is drawn as a chain of capsules of `radius` through the points of `outline`, by default
    straight to the next joint. They also stand in for an `inertia` or `shapes` that are not known.
    """

    name: str
    kind: Literal["hinge", "slide"] = "hinge"
    axis: Vector = (0.0, 0.0, 1.0)
    mass: PositiveFloat
    radius: PositiveFloat
    outline: tuple[Vector, ...] = ()
    inertia: Inertia | None = None
    #: These enclose the link's collision geometry.
    shapes: tuple[Shape, ...] = ()

    def travel_scale(self, scale: float) -> float:
        """What the joint's values are multiplied by when the arm grows by `scale`."""
        return scale if self.kind == "slide" else 1.0

    def scaled(self, scale: float) -> Self:
        """The link at another size and the same density."""
        changes = {
            "mass": self.mass * scale**3,
            "radius": self.radius * scale,
            "outline": tuple(_times(scale, point) for point in self.outline),
            "inertia": self.inertia and self.inertia.scaled(scale, scale**3),
            "shapes": tuple(shape.scaled(scale) for shape in self.shapes),
        }
        return super().scaled(scale).model_copy(update=changes)


class Joint(Link):
    """A joint with a servo, and its limits."""

    range: tuple[float, float]
    #: The joint's stops, where safety limits or its servo keep `range` short of them.
    stops: tuple[float, float] | None = None
    speed: PositiveFloat
    force: PositiveFloat
    #: Per second squared; None where the maker gives no limit.
    acceleration: PositiveFloat | None = None

    @model_validator(mode="after")
    def _range_is_ordered(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError(f"the range of {self.name} must go from low to high, not {self.range}")
        return self

    def scaled(self, scale: float) -> Self:
        """The joint at another size and the same density, as strong against its own weight."""
        travel = self.travel_scale(scale)
        changes = {
            "range": (self.range[0] * travel, self.range[1] * travel),
            "stops": self.stops and (self.stops[0] * travel, self.stops[1] * travel),
            "speed": self.speed * travel,
            "force": self.force * scale**4 / travel,
            "acceleration": self.acceleration and self.acceleration * travel,
        }
        return super().scaled(scale).model_copy(update=changes)


class Follower(Link):
    """A joint with no servo of its own, coupled to one that has, as in a parallelogram arm."""

    #: Its place among the arm's `links`.
    index: int = Field(ge=0)
    #: Its leader's place among the arm's `joints`.
    leader: int = Field(ge=0)
    #: Its value is c0 + c1 q + ... + c4 q⁴ when its leader's is q.
    polynomial: tuple[float, ...] = Field(min_length=2, max_length=5)
