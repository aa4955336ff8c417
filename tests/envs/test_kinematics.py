import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from envs.robots.arm import builtin_arm
from envs.robots.description import describe
from envs.robots.kinematics import Chain
from envs.robots.placement import place, reach_of, reachable_share
from envs.robots.robot import flying_tool
from envs.simulation.physics import Simulation
from envs.simulation.scene import build_spec
from envs.workspace import CENTRE, TOOL_DOWN, lattice
from tests.support import shared_robot

ARMS = ["panda", "ur10", "braccio"]
HALF = np.pi / 2


def postures(chain, count=20):
    return np.random.default_rng(0).uniform(chain.lower, chain.upper, (count, chain.arm.dof))


def screw(axis, angle, distance):
    direction = np.eye(3)["xyz".index(axis)]
    return RigidTransform.from_components(
        distance * direction, Rotation.from_rotvec(angle * direction)
    )


def panda_by_modified_dh(q):
    a, d = [0, 0, 0, 0.0825, -0.0825, 0, 0.088], [0.333, 0, 0.316, 0, 0.384, 0, 0]
    alpha, pose = [0, -HALF, HALF, HALF, -HALF, HALF, HALF], RigidTransform.identity()
    for i in range(7):
        pose = pose * screw("x", alpha[i], a[i]) * screw("z", q[i], d[i])
    return pose * screw("z", 0, 0.107)


def ur10_by_standard_dh(q):
    a, d = [0, -0.612, -0.5723, 0, 0, 0], [0.1273, 0, 0, 0.163941, 0.1157, 0.0922]
    alpha, pose = [HALF, 0, 0, HALF, -HALF, 0], RigidTransform.identity()
    for i in range(6):
        pose = pose * screw("z", q[i], d[i]) * screw("x", alpha[i], a[i])
    return pose


@pytest.mark.parametrize(
    ("name", "dh"), [("panda", panda_by_modified_dh), ("ur10", ur10_by_standard_dh)]
)
def test_flange_matches_the_makers_dh_table(name, dh):
    chain = Chain(builtin_arm(name))
    q = postures(chain)
    pose, expected = chain.forward(q), RigidTransform.concatenate([dh(row) for row in q])
    np.testing.assert_allclose(pose.position, expected.translation, atol=1e-9)
    np.testing.assert_allclose(pose.rotation, expected.rotation.as_matrix(), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "file"), [("panda", "panda/panda.urdf"), ("braccio", "braccio/braccio_arm.urdf")]
)
def test_built_in_arms_match_third_party_descriptions(name, file):
    ours, theirs = Chain(builtin_arm(name)), Chain(describe(shared_robot(file)).arm)
    q = postures(ours)
    np.testing.assert_allclose(ours.forward(q).position, theirs.forward(q).position, atol=1e-5)
    np.testing.assert_allclose(ours.forward(q).rotation, theirs.forward(q).rotation, atol=1e-4)


@pytest.mark.parametrize("name", [*ARMS, "planar", "bam"])
def test_pose_and_jacobian_match_mujoco(name, robots):
    robot = robots.get(name) or flying_tool()
    model = build_spec(robot).compile()
    data, q = mujoco.MjData(model), postures(robot.chain, 5)
    pose, jacobian = robot.chain.forward(q), np.empty((6, model.nv))
    for i, data.qpos[:] in enumerate(q):
        mujoco.mj_forward(model, data)
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site("tool").id)
        np.testing.assert_allclose(pose.position[i], data.site("tool").xpos, atol=1e-8)
        np.testing.assert_allclose(pose.jacobian[i], jacobian, atol=1e-8)


@pytest.mark.parametrize("name", [*ARMS, "planar", "bam"])
def test_the_simulated_arm_keeps_its_inertia_and_predicts_its_tips_velocity(name, robots):
    robot = robots.get(name) or flying_tool()
    simulation, whole = Simulation(robot, 5), build_spec(robot).compile()
    assert simulation.model.ngeom < whole.ngeom
    np.testing.assert_allclose(simulation.model.dof_M0, whole.dof_M0, rtol=1e-9)
    simulation.joint_position[:] = q = postures(robot.chain, 5)
    simulation.refresh()
    velocity = np.random.default_rng(0).normal(size=q.shape)
    moved = robot.chain.forward(q + 1e-7 * velocity).position - robot.chain.forward(q).position
    np.testing.assert_allclose(simulation.tip_velocity(velocity), moved / 1e-7, atol=1e-5)


@pytest.mark.parametrize("name", ARMS)
def test_mounted_arm_covers_the_workspace_with_its_tool_down(name, robots):
    robot, goals = robots[name], lattice(3, 5, 3)
    pose = robot.chain.forward(robot.reach(goals))
    np.testing.assert_allclose(pose.position, goals, atol=1e-4)
    np.testing.assert_allclose(pose.rotation - TOOL_DOWN, 0, atol=1e-3)
    assert pose.origins[:, 3:, 2].min() > 0.1
    assert reach_of(robot.arm) == pytest.approx(reach_of(builtin_arm("ur10")), rel=1e-3)


def test_scaling_keeps_density_and_strength_against_weight():
    joint = builtin_arm("braccio").joints[1]
    doubled = joint.scaled(2)
    assert (doubled.mass, doubled.force, doubled.speed) == (
        8 * joint.mass,
        16 * joint.force,
        joint.speed,
    )


def test_a_given_scale_and_standing_are_kept():
    changes = {"scale": 0.9, "standing": {"distance": 0.7, "height": -0.1}}
    arm = builtin_arm("ur10")
    robot = place(arm.model_validate(arm.model_dump() | changes))
    assert robot.scale == 0.9
    np.testing.assert_allclose(robot.mount.xyz, [CENTRE[0] - 0.7, 0, -0.1], atol=1e-3)
    assert reachable_share(robot) == 1
