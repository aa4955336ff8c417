"""A serial arm as data: frames, limits and masses, in metres, radians and kilograms."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import Field, NonNegativeFloat, PositiveFloat

from envs.data import Data
from envs.robots.parts import Follower, Frame, Joint, Link, Shape, Vector


class Standing(Data):
    """Where an arm's base is, in the task frame: scaled metres in `thesis`, real ones otherwise."""

    #: Horizontally, from the workspace's centre.
    distance: PositiveFloat
    #: Above the table top.
    height: float
    #: How far its x axis is turned to the left of the workspace's centre. By default, searched for.
    turn_deg: float | None = Field(None, ge=-360, le=360)


class Arm(Data):
    """An arm, in the frame that it stands on, whose z axis is up.

    Tools are fixed to `flange`, and point along its z axis.
    """

    #: The joints that are commanded and sensed, from base to tip.
    joints: tuple[Joint, ...]
    #: The other joints between base and tip, in order.
    followers: tuple[Follower, ...] = ()
    #: In the last link's frame.
    flange: Frame
    #: The frame that the real arm's goals are given in. It is seldom another than it stands on.
    base: Frame = Frame()
    #: What the arm's description calls that frame, and the frame at the flange's origin.
    base_name: str = "unnamed_base"
    flange_name: str = "unnamed_flange"
    #: The time constant of every joint's velocity servo, in seconds.
    servo_time: float = Field(0.02, ge=0.02, le=1)
    #: These two replace what the placement search would choose.
    scale: float | None = Field(None, ge=0.01, le=100)
    standing: Standing | None = None

    #: These enclose the base's collision geometry.
    base_shapes: tuple[Shape, ...] = ()
    #: These enclose the arm's own locked fingers or jaw, in the last link's frame.
    gripper_shapes: tuple[Shape, ...] = ()
    #: How far the last link and its gripper reach past the flange, along the flange's z axis.
    gripper_reach: NonNegativeFloat = 0.0

    #: Only pictures use these two.
    colour: Vector = (0.7, 0.7, 0.72)
    joint_colour: Vector = (0.3, 0.3, 0.33)

    @property
    def dof(self) -> int:
        return len(self.joints)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def links(self) -> list[Link]:
        """The joints and the followers together, from base to tip."""
        links: list[Link] = list(self.joints)
        for follower in self.followers:
            links.insert(follower.index, follower)
        return links

    @property
    def driven(self) -> list[int]:
        """Each joint's place among the `links`."""
        return [i for i, link in enumerate(self.links) if isinstance(link, Joint)]

    @property
    def planar(self) -> bool:
        """Whether the arm has only the two joints that move its tool in one vertical plane."""
        return self.dof == 2

    def scaled(self, scale: float) -> "Arm":
        changes = {
            "joints": tuple(joint.scaled(scale) for joint in self.joints),
            "followers": tuple(self._scaled_follower(f, scale) for f in self.followers),
            "flange": self.flange.scaled(scale),
            "base": self.base.scaled(scale),
            "base_shapes": tuple(shape.scaled(scale) for shape in self.base_shapes),
            "gripper_shapes": tuple(shape.scaled(scale) for shape in self.gripper_shapes),
            "gripper_reach": scale * self.gripper_reach,
        }
        return self.model_copy(update=changes)

    def _scaled_follower(self, follower: Follower, scale: float) -> Follower:
        own, leaders = (
            follower.travel_scale(scale),
            self.joints[follower.leader].travel_scale(scale),
        )
        polynomial = tuple(c * own / leaders**power for power, c in enumerate(follower.polynomial))
        return follower.scaled(scale).model_copy(update={"polynomial": polynomial})

    def free_to_its_stops(self) -> "Arm":
        """The arm without its safety limits."""
        joints = (
            j.model_copy(update={"range": j.stops or j.range, "stops": None}) for j in self.joints
        )
        return self.model_copy(update={"joints": tuple(joints)})

    def without_looks(self) -> "Arm":
        """The arm in the default colours."""
        return self.model_copy(update=_defaults(Arm, "colour", "joint_colour"))

    def as_capsules(self) -> "Arm":
        """The arm without what only simulation at true size uses: inertias, shapes and so on."""
        link, joint = _defaults(Link, "inertia", "shapes"), _defaults(Joint, "acceleration")
        changes = _defaults(Arm, "base_shapes", "gripper_shapes", "gripper_reach") | {
            "joints": tuple(j.model_copy(update=link | joint) for j in self.joints),
            "followers": tuple(f.model_copy(update=link) for f in self.followers),
        }
        return self.model_copy(update=changes)


def _defaults(model: type[Data], *names: str) -> dict[str, Any]:
    return {name: model.model_fields[name].default for name in names}


def builtin_arm_names() -> list[str]:
    entries = (files("envs.robots") / "builtin").iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries)


@cache
def builtin_arm(name: str) -> Arm:
    if name not in builtin_arm_names():
        raise ValueError(f"unknown robot {name!r}; choose from {', '.join(builtin_arm_names())}")
    text = (files("envs.robots") / "builtin" / f"{name}.yaml").read_text(encoding="utf-8")
    return Arm.model_validate(yaml.safe_load(text))
