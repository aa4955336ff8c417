"""A user's arm: its description file, and the optional YAML file that overrides parts of it."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, StrictBool

from envs.data import Data
from envs.robots.arm import Arm, Standing
from envs.robots.description import Described, DescriptionError, describe
from envs.robots.parts import Joint, Vector
from orchestrator.errors import BadInputError, choose, user_path
from orchestrator.inputs.user_yaml import read_mapping, respell, validate

#: No arm's hinge goes beyond these in radians, and most do in degrees.
_WIDEST, _FASTEST, _QUICKEST = 4 * math.pi + 0.1, 19.9, 99.9


class JointOverride(Data):
    range: tuple[float, float] | None = None
    speed: PositiveFloat | None = None
    acceleration: PositiveFloat | None = None
    force: PositiveFloat | None = None
    mass: PositiveFloat | None = None
    radius: PositiveFloat | None = None
    #: Holds the joint at this value, or with `true` as near zero as it goes.
    lock: StrictBool | float = False


class Override(Data):
    description: str = Field(description="the URDF, xacro or MJCF file, relative to this one")
    arguments: dict[str, StrictBool | int | float | str] = Field(default_factory=dict)
    base: str | None = None
    up: Vector | None = None
    tip: str | None = None
    direction: Vector | None = None
    joints: dict[str, JointOverride] = Field(default_factory=dict)
    scale: PositiveFloat | None = None
    standing: Standing | None = None
    servo_time: PositiveFloat | None = None
    gripper_reach: NonNegativeFloat | None = Field(None, le=1)

    @property
    def locks(self) -> dict[str, float | None]:
        locks = {name: joint.lock for name, joint in self.joints.items()}
        return {n: None if lock is True else lock for n, lock in locks.items() if lock is not False}

    @property
    def xacro_arguments(self) -> dict[str, str]:
        values = self.arguments.items()
        return {name: str(v).lower() if isinstance(v, bool) else str(v) for name, v in values}


def read_robot_file(
    path: Path, tip: str | None = None, arguments: Mapping[str, str] | None = None
) -> Described:
    """`tip` and xacro's `arguments` take precedence over those of an override file."""
    override, description = Override(description=path.name), path
    if path.suffix.lower() in (".yaml", ".yml"):
        override = validate(Override, respell(Override, read_mapping(path)))
        description = user_path(path.parent / user_path(override.description))
    try:
        described = describe(
            description,
            tip or override.tip,
            override.direction,
            base=override.base,
            up=override.up,
            locks=override.locks,
            arguments=override.xacro_arguments | dict(arguments or {}),
        )
    except DescriptionError as error:
        raise BadInputError(f"cannot use {description}: {error}") from None
    joints = {joint.name: joint for joint in described.arm.joints}
    for name, changes in override.joints.items():
        if name not in override.locks:
            joint = joints[choose("joint", name, joints)]
            joints[joint.name] = _overridden(joint, changes, path)
    for joint in joints.values():
        if joint.kind == "hinge" and _in_degrees(joint.range, _WIDEST):
            raise BadInputError(
                f"cannot use {description}: the limits of {joint.name}, {list(joint.range)}, look"
                " like degrees; give its `range` in radians, there or in an override file"
            )
    whole = {"scale", "standing", "servo_time", "gripper_reach"}
    arm = described.arm.model_dump() | override.model_dump(include=whole, exclude_none=True)
    arm["joints"] = [joint.model_dump() for joint in joints.values()]
    return dataclasses.replace(described, arm=validate(Arm, arm))


def _in_degrees(bounds: tuple[float, float], widest: float) -> bool:
    """Beyond `widest`, only a whole number of half turns is taken for radians."""
    return any(abs(b) > widest and abs(math.remainder(b, math.pi)) > 0.005 for b in bounds)


def _overridden(joint: Joint, changes: JointOverride, path: Path) -> Joint:
    values: dict[str, Any] = changes.model_dump(exclude_none=True, exclude={"lock"})
    if joint.kind == "hinge":
        bounds = changes.range or (0.0, 0.0)
        # People type whole degrees, and seldom whole radians beyond a turn.
        widest = 7 if all(bound.is_integer() for bound in bounds) else _WIDEST
        suspect = {
            "range": _in_degrees(bounds, widest),
            "speed": (changes.speed or 0) > _FASTEST,
            "acceleration": (changes.acceleration or 0) > _QUICKEST,
        }
        if names := [name for name, is_suspect in suspect.items() if is_suspect]:
            raise BadInputError(
                f"cannot use {path}: the values for the {' and '.join(names)} of {joint.name} look"
                " like degrees; give radians, which are degrees times 0.017453"
            )
    if changes.range:
        values["stops"] = None
    if changes.mass and joint.inertia:
        values["inertia"] = joint.inertia.scaled(1, changes.mass / joint.mass)
    return joint.model_copy(update=values)
