"""A serial arm as data: frames, limits and masses, in metres, radians and kilograms."""

from importlib.resources import files
from typing import Literal, Self

import numpy as np
import yaml
from pydantic import Field, PositiveFloat, model_validator
from scipy.spatial.transform import Rotation

from envs.data import Data

Vector = tuple[float, float, float]


def as_vector(values: np.ndarray) -> Vector:
    x, y, z = (float(value) for value in values)
    return x, y, z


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


class Joint(Frame):
    """A joint and the link that it moves.

    The link is a chain of capsules of `radius` through the points of `outline`, by default
    straight to the next joint. Its mass is spread evenly along them.
    """

    name: str
    kind: Literal["hinge", "slide"] = "hinge"
    axis: Vector = (0.0, 0.0, 1.0)
    range: tuple[float, float]
    speed: PositiveFloat
    force: PositiveFloat
    mass: PositiveFloat
    radius: PositiveFloat
    outline: tuple[Vector, ...] = ()

    @model_validator(mode="after")
    def _range_is_ordered(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError(f"the range of {self.name} must go from low to high, not {self.range}")
        return self

    def scaled(self, scale: float) -> Self:
        """The joint at another size and the same density, as strong against its own weight."""
        travel = scale if self.kind == "slide" else 1.0
        return self.model_copy(
            update={
                "xyz": as_vector(scale * np.array(self.xyz)),
                "range": (self.range[0] * travel, self.range[1] * travel),
                "speed": self.speed * travel,
                "force": self.force * scale**4 / travel,
                "mass": self.mass * scale**3,
                "radius": self.radius * scale,
                "outline": tuple(as_vector(scale * np.array(point)) for point in self.outline),
            }
        )


class Standing(Data):
    """Where an arm's base is, in the scaled task frame."""

    #: Horizontally, from the workspace's centre.
    distance: PositiveFloat
    #: Above the table top.
    height: float


class Arm(Data):
    """Joints from base to tip. Tools are fixed to `flange`, and point along its z axis."""

    joints: tuple[Joint, ...]
    flange: Frame
    #: The time constant of every joint's velocity servo, in seconds.
    servo_time: float = Field(0.02, ge=0.02, le=1)
    #: These two replace what the placement search would choose.
    scale: float | None = Field(None, ge=0.01, le=100)
    standing: Standing | None = None
    colour: Vector = (0.7, 0.7, 0.72)
    joint_colour: Vector = (0.3, 0.3, 0.33)

    @property
    def dof(self) -> int:
        return len(self.joints)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def planar(self) -> bool:
        """Whether the arm has only the two joints that move its tool in one vertical plane."""
        return self.dof == 2

    def scaled(self, scale: float) -> "Arm":
        flange = Frame(
            xyz=as_vector(scale * np.array(self.flange.xyz)), rpy_deg=self.flange.rpy_deg
        )
        joints = tuple(joint.scaled(scale) for joint in self.joints)
        return self.model_copy(update={"joints": joints, "flange": flange})


def builtin_arm_names() -> list[str]:
    entries = (files("envs.robots") / "builtin").iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries)


def builtin_arm(name: str) -> Arm:
    if name not in builtin_arm_names():
        raise ValueError(f"unknown robot {name!r}; choose from {', '.join(builtin_arm_names())}")
    text = (files("envs.robots") / "builtin" / f"{name}.yaml").read_text(encoding="utf-8")
    return Arm.model_validate(yaml.safe_load(text))
