"""The MuJoCo model of a robot at the table, with a task's tool and objects."""

from collections.abc import Iterable
from itertools import pairwise

import mujoco
import numpy as np

from envs.robots.arm import Arm
from envs.robots.parts import Frame, Joint, Link
from envs.robots.robot import Robot
from envs.simulation.contact_pairs import list_contact_pairs
from envs.simulation.true_size_scene import SENSORS, furnish, use_position_servos
from envs.workspace import FLOOR_HEIGHT, TABLE_HALF_SIZE

_TEMPLATE = """
<mujoco>
  <compiler angle="radian"/>
  <option integrator="implicitfast" tolerance="1e-6" iterations="30" ls_iterations="12">
    <flag island="disable"/>
  </option>
  <size memory="256K"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <default class="solid">
      <geom contype="1" conaffinity="1" friction="0.4" solref="0.004 1" solimp="0.995 0.999 0.001"/>
    </default>
  </default>
  <worldbody>
    <geom name="table" class="solid" type="box" size="{table} 0.05" pos="0 0 -0.05"
          rgba="0.78 0.7 0.58 1"/>
    <geom name="floor" class="solid" type="plane" size="6 6 1" pos="0 0 {floor}"
          rgba="0.9 0.9 0.92 1"/>
    <frame name="base" {mount}>{arm}</frame>
  </worldbody>
  <actuator>{servos}</actuator>
  <sensor><framelinvel name="tool_velocity" objtype="site" objname="tool"/></sensor>
  {scene}
  <equality>{couplings}</equality>
</mujoco>
"""


def numbers(values: Iterable[float]) -> str:
    """Numbers as an MJCF attribute spells them."""
    return " ".join(f"{value:.12g}" for value in values)


def build_spec(robot: Robot, tool: str = "", scene: str = "") -> mujoco.MjSpec:
    """The arm's `links` come first in `qpos`, and its servos first in `ctrl` and `act`.

    A servo's `act` is the velocity that it aims for, and its `ctrl` is that aim's rate of change.
    At true size the servos follow positions instead; see `use_position_servos`.

    `tool` is MJCF inside the body whose origin is the tool's tip, and `scene` holds whole MJCF
    sections. Only geoms of the class `solid` collide, and at true size the arm's links.
    """
    servos = "".join(
        f'<general joint="joint{i}" dyntype="integrator" biastype="affine"/>'
        for i in robot.arm.driven
    )
    spec = mujoco.MjSpec.from_string(
        _TEMPLATE.format(
            table=numbers(TABLE_HALF_SIZE),
            floor=FLOOR_HEIGHT,
            mount=_pose(robot.mount),
            arm=_links(robot.arm, robot.tool_length, tool),
            servos=servos,
            couplings=_couplings(robot.arm),
            scene=scene + SENSORS * robot.setup.true_size,
        )
    )
    if robot.arm.followers or robot.setup.exacting:
        # Only this integrator solves constraints and servos together, which keeps couplings tight
        # and a gripped object from slipping.
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    if robot.setup.true_size:
        furnish(spec, robot)
    _tune_servos(spec, robot)
    if robot.setup.true_size:
        use_position_servos(spec, robot)
    return spec


def lean_model(robot: Robot, tool: str, scene: str, plain: bool = False) -> mujoco.MjModel:
    """The links keep their inertia and lose the capsules that only show them, for speed."""
    spec = build_spec(robot, tool, scene)
    whole = spec.compile()
    if plain and not robot.setup.true_size:
        list_contact_pairs(spec, whole)
    for i in range(len(robot.arm.links)):
        link, weighed = spec.body(f"link{i}"), whole.body(f"link{i}")
        link.mass, link.inertia = weighed.mass[0], weighed.inertia
        link.ipos, link.iquat, link.explicitinertial = weighed.ipos, weighed.iquat, True
        link.fullinertia[0] = np.nan  # MuJoCo's mark for "not given"
        for capsule in link.geoms:
            if not capsule.contype:
                spec.delete(capsule)
    return spec.compile()


def _pose(frame: Frame) -> str:
    return f'pos="{numbers(frame.xyz)}" quat="{numbers(frame.rotation.as_quat(scalar_first=True))}"'


def _links(arm: Arm, tool_length: float, tool: str) -> str:
    body = f"""
      <frame {_pose(arm.flange)}>
        <body name="tool" pos="0 0 {tool_length}" gravcomp="1"><site name="tool" group="4"/>{tool}
        </body>
      </frame>"""
    following: Frame = arm.flange
    for i, joint in reversed(list(enumerate(arm.links))):
        body = f"""
          <body name="link{i}" {_pose(joint)} gravcomp="1">
            <joint name="joint{i}" type="{joint.kind}" axis="{numbers(joint.axis)}"
                   {_limits(joint)}/>
            {_capsules(arm, i, following)}{body}
          </body>"""
        following = joint
    return body


def _limits(link: Link) -> str:
    if not isinstance(link, Joint):
        return ""
    return f"""range="{numbers(link.range)}" solreflimit="0.004 1" actuatorgravcomp="true"
               actuatorfrcrange="{-link.force} {link.force}" """


def _couplings(arm: Arm) -> str:
    return "".join(
        f"""<joint joint1="joint{follower.index}" joint2="joint{arm.driven[follower.leader]}"
                   polycoef="{numbers([*follower.polynomial, 0, 0, 0][:5])}"
                   solref="0.004 1" solimp="0.9999 0.9999 0.001"/>"""
        for follower in arm.followers
    )


def _capsules(arm: Arm, index: int, following: Frame) -> str:
    joint = arm.links[index]
    outline = np.array(joint.outline or [(0, 0, 0), following.xyz], dtype=float)
    # A capsule needs a length, even where two joints meet in a point.
    segments = [
        (start, end if np.linalg.norm(end - start) > 1e-4 else start + 1e-3 * np.array(joint.axis))
        for start, end in pairwise(outline)
    ]
    lengths = np.array([np.linalg.norm(end - start) for start, end in segments])
    return "".join(
        f'<geom type="capsule" size="{joint.radius}" fromto="{numbers([*start, *end])}"'
        f' mass="{joint.mass * share}" rgba="{numbers(arm.colour)} 1"/>'
        for (start, end), share in zip(segments, lengths / lengths.sum(), strict=True)
    )


def _tune_servos(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Give every joint the same response time, whatever it carries.

    A geared motor's rotor adds inertia in proportion to its torque. Without it, a light wrist
    would need so soft a servo that any contact would fold it.
    """
    arm, home = robot.arm, np.array([robot.home])
    links = len(arm.links)
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[:links] = robot.chain.link_positions(home)[0]
    mujoco.mj_forward(model, data)
    mass_matrix = np.empty((model.nv, model.nv))
    mujoco.mj_fullM(model, data, mass_matrix)
    coupling = robot.chain.coupling(home)[0]
    inertia = (coupling.T @ mass_matrix[:links, :links] @ coupling).diagonal()
    for i, joint in enumerate(arm.joints):
        rotor = min(joint.force / 60, 0.3 * inertia.max())
        spec.joint(f"joint{arm.driven[i]}").armature = rotor
        gain = (inertia[i] + rotor) / arm.servo_time
        spec.actuators[i].gainprm[0], spec.actuators[i].biasprm[2] = gain, -gain
