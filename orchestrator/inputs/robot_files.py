"""A user's arm: its description file, and the optional YAML file that overrides parts of it."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, PositiveFloat

from envs.data import Data
from envs.robots.arm import Arm, Standing
from envs.robots.description import Described, DescriptionError, describe
from envs.robots.parts import Vector
from orchestrator.errors import BadInputError, choose
from orchestrator.inputs.user_yaml import read_mapping, respell, validate


class JointOverride(Data):
    range: tuple[float, float] | None = None
    speed: PositiveFloat | None = None
    force: PositiveFloat | None = None
    mass: PositiveFloat | None = None
    radius: PositiveFloat | None = None


class Override(Data):
    description: str = Field(description="the URDF, xacro or MJCF file, relative to this one")
    tip: str | None = None
    direction: Vector | None = None
    joints: dict[str, JointOverride] = Field(default_factory=dict)
    scale: PositiveFloat | None = None
    standing: Standing | None = None
    servo_time: PositiveFloat | None = None


def read_robot_file(
    path: Path, tip: str | None = None, arguments: Mapping[str, str] | None = None
) -> Described:
    override = Override(description=path.name)
    if path.suffix.lower() in (".yaml", ".yml"):
        override = validate(Override, respell(Override, read_mapping(path)))
    description = path.parent / override.description
    try:
        described = describe(description, tip or override.tip, override.direction)
    except DescriptionError as error:
        raise BadInputError(f"cannot use {description}: {error}") from None
    arm = described.arm.model_dump() | override.model_dump(
        include={"scale", "standing", "servo_time"}, exclude_none=True
    )
    joints = {joint["name"]: joint for joint in arm["joints"]}
    for name, changes in override.joints.items():
        joints[choose("joint", name, joints)].update(changes.model_dump(exclude_none=True))
    return dataclasses.replace(described, arm=validate(Arm, arm))
