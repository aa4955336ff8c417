"""Descriptions as makers and their exporters write them."""

import numpy as np
import pytest

from envs.episodes.fitness import expert_success
from envs.robots.description import DescriptionError, describe
from envs.robots.kinematics import Chain
from envs.robots.placement import place
from envs.simulation.physics import Simulation
from envs.tasks import TASKS
from tests.envs.test_description import attached, written
from tests.support import SIX_AXES, urdf

LIMIT = '<limit lower="-2.9" upper="2.9" effort="100" velocity="3.0"/>'
TURN = 2 * np.pi
XACRO = 'xmlns:xacro="http://wiki.ros.org/xacro"'


def upright_mjcf(last="", sections="", joint='pos="0 0 {z}"'):
    """The arm of `urdf()`, with every body's frame at the origin."""
    bodies, heights = last, np.cumsum([height for _, height in SIX_AXES])
    for i, z, end in reversed(list(zip(range(6), heights, [*heights[1:], 1.12], strict=True))):
        place = joint if i == 5 else 'pos="0 0 {z}"'
        axis = "0 0 1" if SIX_AXES[i][0] == "z" else "0 1 0"
        bodies = f"""<body name="l{i + 1}">
            <joint name="j{i + 1}" {place.format(z=z)} axis="{axis}" range="-2.9 2.9"/>
            <geom type="capsule" size=".03" fromto="0 0 {z} 0 0 {end}"/>{bodies}</body>"""
    return f"""<mujoco><compiler angle="radian"/>
        <worldbody><body name="base">{bodies}</body></worldbody>{sections}</mujoco>"""


def tool_at_zero(arm):
    pose = Chain(arm).forward(np.zeros((1, arm.dof)))
    return [*pose.position[0], *pose.rotation[0, :, 2]]


def shape(geometry):
    return f'<link name="link2"><collision><geometry>{geometry}</geometry></collision></link>'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<robot ", '<robot xmlns="http://www.ros.org" '),
        ("</robot>", '<gazebo><sensor:camera drake:x="1"/></gazebo></robot>'),
        ("<robot ", '<!-- a licence -- first -->\n<?xml version="1.0"?><robot '),
        ('<link name="link2"/>', shape('<box size="0 0 0"/>')),
        ('<link name="link2"/>', shape('<cylinder radius="0" length="0"/>')),
        ('<link name="link2"/>', shape("<drake:ellipsoid a='1'/>")),
        ('<link name="link2"/>', shape("")),
        ("</robot>", '<material name="a"><texture filename="a.png"/></material></robot>'),
    ],
)
def test_what_ros_accepts_changes_nothing(old, new, tmp_path):
    changed = describe(written(tmp_path, urdf().replace(old, new), "b.urdf"))
    assert changed.arm == describe(written(tmp_path, urdf())).arm


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ('<limit upper="2" effort="9" velocity="1"/>', (0, 2)),
        ('<limit lower="-2" effort="9" velocity="1"/>', (-2, 0)),
        ('<limit lower="-1" upper="inf" effort="9" velocity="1"/>', (-1, TURN)),
        ('<limit lower="0" upper="-1" effort="9" velocity="1"/>', (-TURN, TURN)),
        ('<limit lower="-1e16" upper="1e16" effort="9" velocity="1"/>', (-TURN, TURN)),
        (LIMIT + '<safety_controller soft_lower_limit="-2" soft_upper_limit="4"/>', (-2, 2.9)),
        (LIMIT + '<safety_controller k_velocity="10"/>', (-2.9, 2.9)),
        (LIMIT + '<safety_controller soft_lower_limit="0" soft_upper_limit="0"/>', (-2.9, 2.9)),
    ],
)
def test_a_urdf_range_is_read_as_ros_does(limit, expected, tmp_path):
    arm = describe(written(tmp_path, urdf().replace(LIMIT, limit, 1))).arm
    assert arm.joints[0].range == pytest.approx(expected)


def test_minus_one_is_no_limit(tmp_path):
    marked, absent = (
        describe(written(tmp_path, urdf().replace('effort="100" velocity="3.0"', rates)))
        for rates in ('effort="-1" velocity="-1"', "")
    )
    assert marked == absent
    assert marked.arm.joints[1].force > 10


@pytest.mark.parametrize(
    ("actuator", "field", "expected"),
    [
        ('motor gear="10" ctrlrange="-2 2" forcerange="-50 50"', "force", 20),
        ('motor gear="10" ctrlrange="-9 9" forcerange="-5 5"', "force", 50),
        ('position kp="100" ctrlrange="-1 2"', "range", (-1, 2)),
        ('velocity kv="10" ctrlrange="-1.5 1.5"', "speed", 1.5),
    ],
)
def test_an_actuators_control_range_is_a_limit(actuator, field, expected, tmp_path):
    text = upright_mjcf(sections=f'<actuator><{actuator} joint="j2"/></actuator>')
    joint = describe(written(tmp_path, text, "arm.xml")).arm.joints[1]
    assert getattr(joint, field) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "height"),
    [
        ({}, 1.08),
        ({"last": '<site name="tcp" pos="0 0 1.2"/>'}, 1.2),
        ({"last": '<body name="hand"><geom size=".02" pos="0 0 1.15"/></body>'}, 1.08),
        ({"joint": ""}, 1.1),
    ],
    ids=["bare", "a site", "a hand at the origin too", "the joint's point at the origin"],
)
def test_the_tip_is_found_when_body_frames_are_at_the_origin(changes, height, tmp_path):
    arm = describe(written(tmp_path, upright_mjcf(**changes), "arm.xml")).arm
    assert tool_at_zero(arm) == pytest.approx([0, 0, height, 0, 0, 1])


FIVE_AXES = [("z", 0.1), ("y", 0.05), ("y", 0.2), ("y", 0.2), ("z", 0.06)]


@pytest.mark.parametrize(
    ("axes", "extra"),
    [
        (FIVE_AXES, attached("a", "link5", "continuous", "0.02 0 0.03")),
        (FIVE_AXES, attached("jaw", "link5", "continuous", "0 0 0.03")),
        (FIVE_AXES[:4], attached("a", "link4", "prismatic", "0 0 0.1")),
        (
            SIX_AXES,
            attached("a", "link6", "revolute", "0 0 0.03")
            + attached("b", "a", "revolute", "0 0 0.03", '<mimic joint="a_joint"/>'),
        ),
    ],
    ids=["beside the roll axis", "named", "sliding", "with a second knuckle"],
)
def test_a_single_jaw_is_no_arm_joint(axes, extra, tmp_path):
    assert describe(written(tmp_path, urdf(axes, extra=extra))).arm.dof == len(axes)


def test_a_last_joint_that_rolls_the_tool_is_no_jaw_however_little_it_turns(tmp_path):
    assert describe(written(tmp_path, urdf(limit=1.2))).arm.dof == 6


def mimicking(axes, mimics, extra=""):
    text = urdf(axes, extra=extra)
    for joint, (leader, multiplier) in mimics.items():
        start = f'<joint name="{joint}" type="revolute">'
        text = text.replace(start, f'{start}<mimic joint="{leader}" multiplier="{multiplier}"/>')
    return text


PALLETISER = [("z", 0.1), ("y", 0.1), ("y", 0.4), ("y", 0), ("y", 0.4), ("z", 0.1)]
CRANK = attached("crank", "link1", "continuous")


@pytest.mark.parametrize(
    ("mimics", "extra", "elbow"),
    [
        ({"j3": ("j2", -1), "j5": ("j4", -1)}, "", "j4"),
        ({"j3": ("j2", -1), "j4": ("crank_joint", 1), "j5": ("j4", -1)}, CRANK, "crank_joint"),
    ],
    ids=["in the chain", "by a crank beside it"],
)
def test_a_parallelogram_keeps_the_tool_upright(mimics, extra, elbow, tmp_path):
    arm = describe(written(tmp_path, mimicking(PALLETISER, mimics, extra))).arm
    assert arm.joint_names == ["j1", "j2", elbow, "j6"]
    pose = Chain(arm).forward(np.array([[0, 0.5, 1.2, 0]]))
    upper, fore = (0.4 * np.array([np.sin(angle), 0, np.cos(angle)]) for angle in (0.5, 1.2))
    np.testing.assert_allclose(pose.position[0], upper + fore + [0, 0, 0.3], atol=1e-9)
    np.testing.assert_allclose(pose.rotation[0], np.eye(3), atol=1e-9)


def test_the_simulated_follower_keeps_to_its_leader_and_the_arm_does_a_task(tmp_path):
    axes = [*SIX_AXES[:3], ("y", 0), *SIX_AXES[3:]]
    robot = place(describe(written(tmp_path, mimicking(axes, {"j3": ("j2", -1)}))).arm)
    simulation, rng = Simulation(robot, 10), np.random.default_rng(0)
    simulation.reset(np.tile([0, 0, 0.24], (10, 1)))
    for _ in range(4):
        simulation.step(rng.uniform(-0.4, 0.4, (10, 6)), 0.02)
    pose = robot.chain.forward(simulation.joint_position)
    np.testing.assert_allclose(simulation.batch.qpos[:, 2], -simulation.batch.qpos[:, 1], atol=1e-4)
    np.testing.assert_allclose(pose.position, simulation.tool_position, atol=1e-4)
    velocity = rng.normal(size=(10, 6))
    expected = np.einsum("nij,nj->ni", pose.jacobian[:, :3], velocity)
    np.testing.assert_allclose(simulation.tip_velocity(velocity), expected, atol=1e-3)
    assert expert_success(TASKS["pick-place"], robot, 10) == 1


@pytest.mark.parametrize(
    ("sections", "joints"),
    [
        ('<equality><joint joint1="j3" joint2="j2" active="false"/></equality>', "123456"),
        ('<equality><joint joint1="j3" joint2="j2"/></equality>', "12456"),
        ('<equality><joint joint1="j4"/></equality>', "12356"),
        (
            '<equality><joint joint1="j3" joint2="j2"/></equality>'
            '<actuator><motor joint="j3"/></actuator>',
            "13456",
        ),
    ],
    ids=["inactive", "active", "held still", "the driven one leads"],
)
def test_an_equality_couples_joints(sections, joints, tmp_path):
    arm = describe(written(tmp_path, upright_mjcf(sections=sections), "arm.xml")).arm
    assert arm.joint_names == [f"j{number}" for number in joints]


TENDON = """<tendon><fixed name="t"><joint joint="j2" coef="1"/><joint joint="j3" coef="1"/></fixed>
    </tendon><equality><tendon tendon1="t"/></equality>"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (mimicking(SIX_AXES, {"j3": ("nobody", 1)}), "'j3' mimics 'nobody'"),
        (mimicking(SIX_AXES, {"j3": ("j2", 1), "j2": ("j3", 1)}), "coupled to itself"),
        (upright_mjcf(sections=TENDON), "coupled by a tendon"),
    ],
    ids=["no leader", "a circle", "a tendon"],
)
def test_a_coupling_that_cannot_be_followed_is_refused(text, cause, tmp_path):
    with pytest.raises(DescriptionError, match=cause):
        describe(written(tmp_path, text))


@pytest.mark.parametrize(
    "scene",
    [
        '<include file="parts/arm.mjcf"/>',
        '<asset><model name="m" file="parts/arm.mjcf"/></asset>'
        '<worldbody><body pos="1 0 0">'
        '<attach model="m" body="base" prefix="a/"/></body></worldbody>',
    ],
    ids=["include", "attach"],
)
def test_a_mjcf_file_brings_in_others(scene, tmp_path):
    written(tmp_path, upright_mjcf(), "parts/arm.mjcf")
    arm = describe(written(tmp_path, f"<mujoco>{scene}</mujoco>", "scene.mjcf")).arm
    assert tool_at_zero(arm) == pytest.approx([0, 0, 1.08, 0, 0, 1])
    assert arm.joints[0].range == pytest.approx((-2.9, 2.9))


def workspace(folder):
    """Two clones, whose folders are not named after their packages."""
    for home, name in (
        ("maker/support-main", "support"),
        ("common/parts/resources-2", "resources"),
    ):
        written(folder, f"<package><name>{name}</name></package>", f"src/{home}/package.xml")
    links = urdf().removeprefix('<robot name="arm">').removesuffix("</robot>")
    macro = links.replace("0 0 0.4", "0 0 ${xacro.load_yaml(sizes)['upper']}")
    written(
        folder,
        f'<robot {XACRO}><xacro:macro name="arm" params="sizes">{macro}</xacro:macro></robot>',
        "src/common/parts/resources-2/macro.xacro",
    )
    written(folder, "upper: 0.4", "src/maker/support-main/config/small.yaml")
    written(folder, f"<robot {XACRO}/>", "src/maker/support-main/urdf/beside.xacro")
    return written(
        folder,
        f"""<robot {XACRO} name="$(arg name)"><xacro:arg name="name" default="arm"/>
          <xacro:include filename="$(find resources)/macro.xacro"/>
          <xacro:include filename="beside.xacro"/>
          <xacro:arm sizes="$(find support)/config/$(arg model).yaml"/>
          <gazebo><parameters>$(find absent_bringup)/control.yaml</parameters></gazebo></robot>""",
        "src/maker/support-main/urdf/arm.urdf.xacro",
    )


def test_xacro_takes_arguments_and_finds_its_workspaces_packages(tmp_path):
    expanded = describe(workspace(tmp_path), arguments={"model": "small"})
    assert expanded.arm == describe(written(tmp_path, urdf())).arm


def test_xacro_says_what_it_lacks(tmp_path):
    path = workspace(tmp_path)
    with pytest.raises(DescriptionError, match=r"arguments are name, model\. Give them with --arg"):
        describe(path)
    with pytest.raises(DescriptionError, match="no argument 'nmae'; it takes name, model"):
        describe(path, arguments={"model": "small", "nmae": "x"})
    with pytest.raises(DescriptionError, match="give the file that calls it"):
        describe(tmp_path / "src/common/parts/resources-2/macro.xacro")
    (tmp_path / "src/common/parts/resources-2/package.xml").unlink()
    with pytest.raises(DescriptionError, match="needs the ROS package 'resources'"):
        describe(path, arguments={"model": "small"})
