import mujoco
import numpy as np
import pytest

from envs.episodes.fitness import unreachable
from envs.robots.arm import builtin_arm
from envs.robots.description import describe
from envs.robots.placement import place
from envs.simulation.reaching import reaching_goals
from envs.workspace import BENCH
from orchestrator.deploy.real_frame import frame_mapping, goal_legend, goal_list
from orchestrator.inputs.datasets import GOAL_SEED
from tests.envs.generated_arms import GeneratedArm
from tests.support import urdf

TIP, POINTING = ["x_m", "y_m", "z_m"], ["pointing_x", "pointing_y", "pointing_z"]


def posed(model, values):
    """MuJoCo's own kinematics, with the coupled joints where its constraints have no error."""
    data = mujoco.MjData(model)
    for name, value in values.items():
        data.joint(name).qpos = value
    mujoco.mj_forward(model, data)
    for row in np.flatnonzero(data.efc_type == mujoco.mjtConstraint.mjCNSTR_EQUALITY):
        data.joint(model.eq_obj1id[data.efc_id[row]]).qpos -= data.efc_pos[row]
    mujoco.mj_kinematics(model, data)
    return data


@pytest.mark.parametrize("kind", ["mjcf", "urdf"])
@pytest.mark.parametrize("seed", range(8))
def test_listed_goals_agree_with_mujoco_on_the_original_file(seed, kind, tmp_path):
    generated = GeneratedArm(np.random.default_rng(seed))
    (path := tmp_path / "arm.xml").write_text(getattr(generated, kind)())
    robot, model = place(describe(path).arm), mujoco.MjModel.from_xml_path(str(path))
    assert robot.arm.joint_names == [name for name, *_ in generated.joints if name != "follower"]
    assert unreachable(robot) is None
    goals, frames = goal_list(robot, 20), frame_mapping(robot)
    assert (frames["base_frame"], frames["flange"]["name"]) == ("foot", "flange")
    assert [f["leader"] for f in frames["coupled_joints"]] == [
        coupling[0] for *_, coupling in generated.joints if coupling
    ]
    down = generated.world.rotation.apply([0, 0, -1])
    for _, goal in goals.iterrows():
        data = posed(model, {name: goal[f"{name}.position_rad"] for name in robot.arm.joint_names})
        flange = (data.site if kind == "mjcf" else data.body)("flange").xpos
        pointing = (flange - data.xanchor[-1]) / 0.05
        origin, axes = data.body("foot").xpos, data.body("foot").xmat.reshape(3, 3)
        listed = goal[[f"{axis}_of_flange_in_foot_m" for axis in "xyz"]]
        tip = flange + goal["tip_past_flange_m"] * pointing
        assert np.linalg.norm(origin + axes @ listed - flange) < 1e-3
        assert np.linalg.norm(origin + axes @ goal[TIP] - tip) < 1e-3
        assert min(axes @ goal[POINTING] @ pointing, down @ pointing) > np.cos(np.radians(0.5))
    mapped = frames["scale"] * goals[TIP].to_numpy() @ np.transpose(frames["rotation"])
    expected = reaching_goals(20, GOAL_SEED)
    np.testing.assert_allclose(mapped + frames["translation"], expected, atol=1e-5)


def hung(parent, child, xyz, rpy):
    return (
        f'<joint name="{parent}-{child}" type="fixed"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/></joint>'
    )


@pytest.mark.parametrize(
    ("xyz", "rpy"),
    [
        (".3 .2 .8", "0 0 1.57"),
        ("0 0 0", "0 0 2"),
        ("0 0 2", "3.14159 0 0"),
        ("1 0 1", "0 1.5708 1"),
    ],
    ids=["on a table", "turned on the spot", "on the ceiling", "on a wall"],
)
def test_an_arms_place_in_its_world_changes_nothing(xyz, rpy, tmp_path):
    (tmp_path / "a.urdf").write_text(urdf())
    extra = '<link name="world"/>' + hung("world", "link0", xyz, rpy)
    (tmp_path / "b.urdf").write_text(urdf(extra=extra))
    assert describe(tmp_path / "b.urdf").arm == describe(tmp_path / "a.urdf").arm


def test_an_arm_that_really_hangs_points_its_tool_away_from_its_base(tmp_path):
    extra = '<link name="world"/>' + hung("world", "link0", "0 0 2", f"{np.pi} 0 0")
    (path := tmp_path / "a.urdf").write_text(urdf(extra=extra))
    assert "`up: [0.0, 0.0, -1.0]`" in describe(path).assumptions[-1]
    goals = goal_list(place(describe(path, up=(0, 0, -1)).arm), 20)
    np.testing.assert_allclose(goals[POINTING] - [0, 0, 1], 0, atol=1e-3)


def test_safety_limits_that_are_not_in_the_way_move_no_goal(tmp_path):
    soft = '<safety_controller soft_lower_limit="-2.7" soft_upper_limit="2.7"/></joint>'
    (tmp_path / "a.urdf").write_text(urdf())
    (tmp_path / "b.urdf").write_text(urdf().replace("</joint>", soft))
    free, limited = (place(describe(tmp_path / name).arm) for name in ("a.urdf", "b.urdf"))
    assert limited.chain.upper.tolist() == [2.7] * 6
    assert goal_list(limited, 20).equals(goal_list(free, 20))


def test_goals_are_in_base_link_or_the_frame_that_is_asked_for(tmp_path):
    """As in Universal Robots' files, whose controller's frame is turned half way round."""
    extra = '<link name="base_link"/><link name="base"/>'
    extra += hung("base_link", "link0", "0 0 0", "0 0 1") + hung(
        "base_link", "base", "0 0 0", f"0 0 {np.pi}"
    )
    (path := tmp_path / "a.urdf").write_text(urdf(extra=extra))
    ros, controller = (place(describe(path, base=base).arm) for base in (None, "base"))
    assert "in the frame base_link" in goal_legend(ros)
    assert "in the frame base," in goal_legend(controller)
    np.testing.assert_allclose(
        goal_list(controller, 20)[TIP], goal_list(ros, 20)[TIP] * [-1, -1, 1], atol=2e-6
    )


def test_a_turning_tools_goals_give_its_whole_pose():
    arm = builtin_arm("ur10")
    robot = place(arm, BENCH.turning(["tilt", "yaw"]))
    goals = goal_list(robot, 40)
    pose = robot.chain.forward(goals.filter(like="position_rad").to_numpy())
    to_task = robot.mount.rotation.as_matrix().T
    np.testing.assert_allclose(
        goals[TIP].values @ to_task + robot.mount.xyz, pose.position, atol=1e-4
    )
    np.testing.assert_allclose(
        goals.filter(like="facing") @ to_task, pose.rotation[..., 0], atol=1e-4
    )
    assert np.degrees(np.arccos(-goals["pointing_z"].clip(-1, 1))).max() > 20
    assert np.ptp(np.arctan2(pose.rotation[:, 1, 0], pose.rotation[:, 0, 0])) > np.pi / 2
