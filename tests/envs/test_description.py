import mujoco
import numpy as np
import pytest

from envs.episodes.fitness import expert_success, shortcomings
from envs.robots.description import DescriptionError, describe
from envs.robots.kinematics import Chain
from envs.robots.placement import place
from envs.simulation.staging import staged_model
from envs.tasks import DEFAULT_TASKS, TASKS
from tests.support import SIX_AXES, shared_robot, urdf

THESIS_TASKS = {name: TASKS[name] for name in DEFAULT_TASKS["thesis"]}
PEG = {"peg": TASKS["peg-insertion"]}
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def written(folder, text, name="arm.urdf"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def attached(name, parent, kind="fixed", xyz="0 0 0", inside=""):
    return (
        f'<link name="{name}"/><joint name="{name}_joint" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{name}"/><origin xyz="{xyz}"/><axis xyz="0 1 0"/>{inside}'
        '<limit lower="0" upper="0.04" effort="1" velocity="1"/></joint>'
    )


@pytest.mark.parametrize(
    ("file", "dof", "tip"),
    [
        ("braccio/braccio_arm.urdf", 5, "wrist_roll_link"),
        ("so101/so101_new_calib.urdf", 5, "gripper_frame_link"),
        ("so101/so101_new_calib.xml", 5, "gripperframe"),
        ("gen3/GEN3-7DOF-VISION_ARM_URDF_V12.urdf", 7, "end_effector_link"),
        ("panda/panda.urdf", 7, "panda_link8"),
    ],
)
def test_third_party_arms_load_and_can_do_the_tasks(file, dof, tip):
    described = describe(shared_robot(file))
    assert (described.arm.dof, described.tip) == (dof, tip)
    assert shortcomings(place(described.arm), THESIS_TASKS) == {}


@pytest.mark.parametrize("seed", range(12))
def test_a_generated_arm_works_or_is_refused_with_a_reason(seed, tmp_path):
    rng = np.random.default_rng(seed)
    layout = rng.choice(
        ["zyyyz", "zyyzyz", "zyzyzyz", "".join(rng.choice([*"xyz"], rng.integers(5, 8)))]
    )
    axes = [(axis, rng.uniform(0.03, 0.4)) for axis in layout]
    text = urdf(axes, limit=rng.uniform(1, 3.1), speed=rng.uniform(0.3, 4))
    found = describe(written(tmp_path, text))
    robot = place(found.arm)
    assert robot.arm.dof + len(found.locked) == len(axes)
    if reason := shortcomings(robot, PEG).get("peg"):
        assert "of the workspace" in reason or "scripted expert" in reason
    else:
        assert expert_success(PEG["peg"], robot, seed=1) >= 0.9


def test_fingers_are_locked_and_a_camera_is_not_the_tool(tmp_path):
    extra = attached("tcp", "link6", xyz="0 0 0.1") + attached("camera", "link6", xyz="0.1 0 0.12")
    extra += attached("left", "link6", "prismatic", "0 0 0.05")
    extra += attached("right", "link6", "prismatic", "0 0 0.05", '<mimic joint="left_joint"/>')
    path = written(tmp_path, urdf(extra=extra))
    described = describe(path)
    assert (described.arm.dof, described.tip) == (6, "tcp")
    assert set(described.locked) == {"left_joint", "right_joint"}
    assert "camera" in described.tip_candidates
    assert describe(path, tip="camera").arm.flange.xyz == pytest.approx((0.1, 0, 0.12))
    with pytest.raises(DescriptionError, match=r"no frame 'nose'; choose from .*tcp"):
        describe(path, tip="nose")


def test_mjcf_with_includes_classes_degrees_and_offset_joints_matches_mujoco(tmp_path):
    bodies = '<site name="tip" pos="0 0 0.15"/>'
    for i, (axis, height) in reversed(list(enumerate(SIX_AXES))):
        joint = f'<joint name="j{i}" class="{axis}" pos="0 0 0.01" ref="{10 * i}"/>'
        inner = f'{joint}<geom size=".03"/>{bodies}'
        bodies = f'<body pos="0.01 0 {height}" euler="{5 * i} 0 0">{inner}</body>'
    written(tmp_path, f"<mujoco><worldbody>{bodies}</worldbody></mujoco>", "parts/arm.xml")
    path = written(
        tmp_path,
        """<mujoco><default><joint range="-170 170"/>
             <default class="y"><joint axis="0 1 0"/></default><default class="z"/></default>
           <include file="parts/arm.xml"/>
           <actuator><motor joint="j1" gear="20" ctrlrange="-2 2"/></actuator></mujoco>""",
        "scene.xml",
    )
    arm, model = describe(path).arm, mujoco.MjModel.from_xml_path(str(path))
    assert arm.joints[1].force == 40
    assert arm.joints[0].range[1] == pytest.approx(np.radians(170))
    data = mujoco.MjData(model)
    data.qpos[:] = np.random.default_rng(0).uniform(-2, 2, 6)
    mujoco.mj_kinematics(model, data)
    np.testing.assert_allclose(
        Chain(arm).forward(data.qpos[None]).position[0], data.site("tip").xpos
    )


def test_xacro_is_expanded(tmp_path):
    text = (
        urdf()
        .replace("0 0 0.4", "0 0 ${2 * half}")
        .replace(
            '<robot name="arm">',
            '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">'
            '<xacro:property name="half" value="0.2"/>',
        )
    )
    expanded = describe(written(tmp_path, text, "arm.urdf.xacro"))
    assert expanded.arm == describe(written(tmp_path, urdf())).arm


def test_a_package_mesh_is_found_and_pictured_but_leaves_the_capsule_arm_alone(tmp_path):
    visual = '<visual><geometry><mesh filename="package://kit/meshes/a.obj"/></geometry></visual>'
    text = urdf().replace('<link name="link2"/>', f'<link name="link2">{visual}</link>')
    path = written(tmp_path, text, "kit/urdf/arm.urdf")
    without = describe(path)
    written(tmp_path, TETRAHEDRON, "kit/meshes/a.obj")
    described = describe(path)
    assert described.arm.as_capsules() == without.arm
    assert ([mesh.link for mesh in described.meshes], without.meshes) == ([1], ())
    assert staged_model(TASKS["gutter"], place(described.arm), described.meshes).nmesh == 1


LOOP = '<joint name="back" type="fixed"><parent link="link5"/><child link="link2"/></joint>'
CLOSED = """<mujoco><worldbody><body name="a"><joint/><geom size=".1"/><body name="b" pos="0 0 .3">
  <joint axis="0 1 0"/><geom size=".1"/></body></body></worldbody>
  <equality><connect body1="b" anchor="0 0 .2"/></equality></mujoco>"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (urdf()[:300], "not well-formed XML"),
        ("", "not well-formed XML"),
        ("<html/>", "not a robot"),
        ("<mujoco/>", "no hinge or sliding joints"),
        (urdf(extra=LOOP), "kinematic loop"),
        (CLOSED, "kinematic loop"),
        (urdf(extra=" " * 9 * 2**20), "the limit is 8 MiB"),
        (urdf([(axis, 1000 * height) for axis, height in SIX_AXES]), "are its units metres"),
        (urdf(speed="fast"), "cannot read it"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(DescriptionError, match=cause):
        describe(written(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [(urdf(SIX_AXES[:3]), "it has 3 joints"), (urdf(speed=0.1), "too slow or too weak")],
    ids=["short", "slow"],
)
def test_an_unfit_arm_is_told_why(text, cause, tmp_path):
    assert cause in shortcomings(place(describe(written(tmp_path, text)).arm), PEG)["peg"]
