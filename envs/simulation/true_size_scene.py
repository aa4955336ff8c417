"""What a scene gains at true size: a bench, links that collide, and position servos."""

from itertools import combinations

import mujoco
import numpy as np

from envs.robots.arm import Arm
from envs.robots.parts import Shape
from envs.robots.robot import Robot
from envs.workspace import TABLE_HALF_SIZE, TOOL_LENGTH

#: The geom group of the links' collision shapes, which pictures do not show.
SHAPE_GROUP = 3
#: A position servo closes its error at this share of its velocity servo's rate.
_POSITION_RATE = 0.4
_STEEL = (0.35, 0.36, 0.4, 1)
_KINDS = {"capsule": mujoco.mjtGeom.mjGEOM_CAPSULE, "box": mujoco.mjtGeom.mjGEOM_BOX}

#: The force through the tool's mount, and how many contacts the whole arm, the tool, and the tool
#: with the arm have.
SENSORS = """
  <sensor>
    <force name="tool_force" site="tool"/>
    <contact name="arm_contacts" subtree1="link0"/>
    <contact name="tool_contacts" subtree1="tool"/>
    <contact name="tool_on_arm_contacts" subtree1="tool" subtree2="link0"/>
  </sensor>"""


def furnish(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Stand the arm on the table, with its own inertias and shapes, and lengthen its tool."""
    _stand(spec, robot)
    arm = robot.arm
    _add_shapes(spec.frame("base"), arm.base_shapes)
    for i, link in enumerate(arm.links):
        body = spec.body(f"link{i}")
        if link.inertia:
            body.mass, body.ipos, body.explicitinertial = link.mass, link.inertia.centre, True
            body.fullinertia = link.inertia.tensor
        if not link.shapes:
            for capsule in body.geoms:
                _make_solid(capsule)
        _add_shapes(body, link.shapes + arm.gripper_shapes * (i == len(arm.links) - 1))
    for first, second in _neighbours(arm):
        for body in _bodies(spec, first, arm):
            for other in _bodies(spec, second, arm):
                spec.add_exclude(bodyname1=body, bodyname2=other)
    if robot.tool_length > TOOL_LENGTH + 1e-3:
        shank = [0, 0, -robot.tool_length, 0, 0, -TOOL_LENGTH]
        spec.body("tool").add_geom(
            type=_KINDS["capsule"], size=[0.005], fromto=shank, mass=0.005, rgba=_STEEL
        )


def use_position_servos(spec: mujoco.MjSpec, robot: Robot) -> None:
    """From velocity servos to force = kp (target - q) + kd (aim - q'), with the same kd.

    The control is target + aim * kd / kp; see `servo_lead`.
    """
    for servo in spec.actuators[: robot.arm.dof]:
        stiffness = servo.gainprm[0] / servo_lead(robot.arm)
        servo.dyntype = mujoco.mjtDyn.mjDYN_NONE
        servo.gainprm[0], servo.biasprm[1] = stiffness, -stiffness


def servo_lead(arm: Arm) -> float:
    """kd / kp of every position servo, in seconds."""
    return arm.servo_time / _POSITION_RATE


def _stand(spec: mujoco.MjSpec, robot: Robot) -> None:
    """The table reaches under the base, and a riser fills the gap up to it."""
    x, y, height = robot.mount.xyz
    girth = 1.5 * robot.arm.joints[0].radius
    near, far = min(x - 2 * girth - 0.05, -TABLE_HALF_SIZE[0]), TABLE_HALF_SIZE[0]
    table = spec.geom("table")
    table.pos[0], table.size[0] = (near + far) / 2, (far - near) / 2
    if height > 0 and robot.arm.joints[0].kind == "hinge":
        size = (girth, girth, height / 2)
        riser = spec.worldbody.add_geom(
            name="riser", type=_KINDS["box"], size=size, pos=(x, y, height / 2), rgba=_STEEL
        )
        _make_solid(riser)


def _add_shapes(holder: mujoco.MjsBody | mujoco.MjsFrame, shapes: tuple[Shape, ...]) -> None:
    for shape in shapes:
        geom = holder.add_geom(
            type=_KINDS[shape.kind],
            size=[*shape.size, 0][:3],
            pos=shape.xyz,
            quat=shape.rotation.as_quat(scalar_first=True),
            mass=0,
            group=SHAPE_GROUP,
        )
        _make_solid(geom)


def _make_solid(geom: mujoco.MjsGeom) -> None:
    geom.contype = geom.conaffinity = 1


def _girth(shape: Shape) -> float:
    return shape.size[0] if shape.kind == "capsule" else sorted(shape.size)[1]


def _neighbours(arm: Arm) -> list[tuple[int, int]]:
    """The pairs of parts that are joined so closely that their enclosing shapes may always overlap.

    Part 0 is the base with the table, then come the links, and last the tool.
    """
    girths = [max(map(_girth, link.shapes), default=link.radius) for link in arm.links]
    girths = [1.5 * girths[0], *girths, 0.0]
    # How far along the chain each part's far end is.
    ends = np.cumsum([np.linalg.norm(frame.xyz) for frame in (*arm.links, arm.flange)])
    return [
        (first, second)
        for first, second in combinations(range(len(girths)), 2)
        if ends[second - 1] - ends[first] < 1.5 * (girths[first] + girths[second])
        and (first, second) != (0, len(girths) - 1)
    ]


def _bodies(spec: mujoco.MjSpec, part: int, arm: Arm) -> list[str]:
    if part <= len(arm.links):
        return [f"link{part - 1}" if part else "world"]
    tool = spec.body("tool")
    return [body.name for body in (tool, *tool.find_all("body")) if body.name]
