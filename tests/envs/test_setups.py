"""True-size set-ups, tools that turn, and the tasks that need them."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from envs.episodes.environment import Environment
from envs.episodes.fitness import expert_success, unreachable
from envs.robots.arm import Standing, builtin_arm
from envs.robots.placement import UR10_REACH, place, reach_of
from envs.robots.robot import Robot, flying_tool
from envs.robots.tool_angles import angles_of, pose_at, rotation_at
from envs.simulation.reaching import play_reaches, reaching_goals
from envs.simulation.true_size import FORCE_LIMIT, LINK_HIT, TOO_FORCEFUL
from envs.task import gently
from envs.tasks import DEFAULT_TASKS, TASKS, peg_insertion
from envs.workspace import BENCH, CONTROL_PERIOD, DESK, SETUPS, THESIS, TOOL_DOWN
from orchestrator.inputs.robot_files import read_robot_file
from tests.support import shared_robot

TRUE_SIZE_TASKS = DEFAULT_TASKS["bench"]
NEW_TASKS = ("tilted-peg", "keyed-peg", "stack")
FILES = {"gen3": "gen3/GEN3-7DOF-VISION_ARM_URDF_V12.urdf", "so101": "so101/so101_new_calib.urdf"}
ABLE = [
    *((t, arm, "bench") for t in TRUE_SIZE_TASKS for arm in ("panda", "ur10", "gen3")),
    *((t, arm, "desk") for t in TRUE_SIZE_TASKS for arm in ("panda", "braccio", "so101")),
    *((t, arm, "thesis") for t in NEW_TASKS for arm in ("panda", "ur10", "braccio")),
]
ABLE = [case for case in ABLE if case[0] != "tilted-peg" or case[1] not in ("braccio", "so101")]
UP = np.array([0, 0, 1.0])


def mounted(name, setup, freedoms=()):
    arm = read_robot_file(shared_robot(FILES[name])).arm if name in FILES else builtin_arm(name)
    return place(arm, SETUPS[setup].turning(freedoms))


def started(task, count, arm="panda", setup="bench", **options):
    robot = mounted(arm, setup, TASKS[task].freedoms)
    environment = Environment(TASKS[task], robot, count, **options)
    environment.reset(np.random.default_rng(3))
    return environment


def drive(environment, velocity, switches=()):
    q = environment.simulation.joint_position
    command = environment.robot.joint_velocity(q, velocity, CONTROL_PERIOD)
    return environment.step(np.hstack([command, np.tile(switches, (environment.count, 1))]))


def move(environment, tips, steps, angles=0.0, switches=()):
    simulation = environment.simulation
    for _ in range(steps):
        velocity = gently(tips - simulation.tool_position, angles - simulation.tool_angles)
        drive(environment, velocity, switches)


def test_the_thesis_keeps_the_mount_and_the_goals_of_its_first_release(robots):
    np.testing.assert_allclose(robots["panda"].mount.xyz, [-0.743074, 0, -0.080018], atol=1e-6)
    np.testing.assert_allclose(reaching_goals(2, 0)[-1], [0.109852, -0.258172, 0.034106], atol=1e-6)
    assert reach_of(builtin_arm("ur10")) == pytest.approx(UR10_REACH, abs=1e-6)
    released = robots["panda"].model_dump_json(exclude={"setup"})
    assert Robot.model_validate_json(released).setup == THESIS


def test_the_tools_angles_are_a_yaw_and_then_a_tilt():
    angles = np.random.default_rng(0).uniform(-1.2, 1.2, (200, 3))
    turn = Rotation.from_rotvec(angles * [1, 1, 0]) * Rotation.from_rotvec(angles * [0, 0, 1])
    np.testing.assert_allclose(rotation_at(angles), turn.as_matrix() @ TOOL_DOWN, atol=1e-12)
    np.testing.assert_allclose(angles_of(rotation_at(angles)), angles, atol=1e-9)


@pytest.mark.parametrize("freedom", ["tilt", "yaw"])
def test_recorded_reaches_turn_the_tool_only_as_asked_and_end_at_their_goals(freedom):
    robot = mounted("ur10", "bench", [freedom])
    goals = reaching_goals(12, 0, robot.setup)
    assert np.array_equal(goals, reaching_goals(30, 0, robot.setup)[:13])
    assert list(np.ptp(goals, axis=0) > 0.1) == list(robot.setup.free)
    ends = np.array([reach[-1, :6] for reach in play_reaches(robot, goals)])
    error = robot.chain.error(robot.chain.forward(ends), *pose_at(goals[1:]))
    assert np.abs(error).max() < 0.002


def test_a_small_arm_keeps_its_size_and_stands_on_a_riser_with_its_gripper_clear():
    robot = mounted("braccio", "desk")
    assert robot.scale == 1
    assert 0 < robot.mount.xyz[2] <= 0.5
    assert robot.tool_length == pytest.approx(0.12 + builtin_arm("braccio").gripper_reach)
    assert unreachable(robot) is None
    assert "only" in unreachable(mounted("braccio", "bench"))
    assert "takes 6" in unreachable(mounted("braccio", "desk", ["tilt"]))


def test_a_users_mount_is_kept():
    standing = Standing(distance=0.5, height=0.125, turn_deg=30)
    robot = place(builtin_arm("panda").model_copy(update={"standing": standing}), BENCH)
    np.testing.assert_allclose(robot.mount.xyz, [-0.5, 0, 0.125], atol=1e-3)
    np.testing.assert_allclose(robot.mount.rpy_deg, [0, 0, 30], atol=0.1)
    sunk = robot.arm.model_copy(update={"standing": Standing(distance=0.5, height=-0.1)})
    assert "below the table" in unreachable(place(sunk, BENCH))


def test_links_have_their_own_inertia_at_true_size():
    model, link = started("peg-insertion", 1).simulation.model, builtin_arm("panda").joints[3]
    body = model.body("link3")
    xx, yy, zz, xy, xz, yz = link.inertia.tensor
    moments = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    np.testing.assert_allclose(sorted(body.inertia), moments, rtol=1e-6)
    np.testing.assert_allclose(body.ipos, link.inertia.centre)
    assert model.opt.integrator == mujoco.mjtIntegrator.mjINT_DISCRETE


@pytest.mark.parametrize("task", TRUE_SIZE_TASKS)
def test_the_expert_succeeds_gently_and_idle_or_random_arms_fail(task):
    environment = started(task, 30)
    idle, wild = np.arange(10, 20), np.arange(20, 30)
    limits = np.append(environment.robot.chain.speed, [1] * len(environment.task.switches))
    rng = np.random.default_rng(0)
    for _ in range(environment.task.steps):
        action = environment.expert_action()
        action[idle], action[wild] = 0, rng.uniform(-limits, limits, (10, len(limits)))
        _, reward = environment.step(action)
        assert np.abs(reward).max() <= 1
    assert list(environment.success()) == [True] * 10 + [False] * 20
    assert environment.measures()["peak_force_n"][:10].max() < FORCE_LIMIT / 2


@pytest.mark.slow
@pytest.mark.parametrize(("task", "arm", "setup"), ABLE)
def test_the_expert_succeeds_on_every_able_arm(task, arm, setup):
    robot = mounted(arm, setup, TASKS[task].freedoms)
    assert expert_success(TASKS[task], robot, episodes=200) >= 0.99


def test_commands_keep_to_the_acceleration_limits_and_add_up_to_a_position():
    environment = started("peg-insertion", 1)
    simulation, limits = environment.simulation, environment.robot.acceleration
    start, jump = simulation.joint_position.copy(), np.array([[2.0, 0, 0, 0, 0, 0, 1.0]])
    environment.step(jump)
    allowed = jump * limits[0] * CONTROL_PERIOD / 2.0
    assert allowed[0, 0] < 2
    for _ in range(8):
        environment.step(0 * jump)
    # Up the ramp and down again: a triangle whose base is two periods.
    np.testing.assert_allclose(
        simulation.joint_position - start, allowed * CONTROL_PERIOD, atol=1e-4
    )


@pytest.mark.parametrize("refinement", [1, 4])
def test_pressing_on_the_block_stops_the_arm_and_fails_the_episode(refinement):
    environment = started("peg-insertion", 2, "ur10", refinement=refinement)
    task, simulation = environment.task, environment.simulation
    rim = task.hole + np.array([0.04, 0, peg_insertion.DEPTH])
    move(environment, rim + 0.02 * UP, 30)
    # The first only leans on the block. The second's target sinks on and on.
    for step in range(16):
        drive(environment, np.outer([0.02 * (step < 10) + 0.003 * (step == 10), 0.03], -UP))
    assert list(simulation.stops) == ["", TOO_FORCEFUL]
    assert 1 < simulation.peak_force[0] < FORCE_LIMIT < simulation.peak_force[1]
    stopped_at = simulation.tool_position[1].copy()
    move(environment, rim + 0.02 * UP, 10)
    move(environment, task.hole + 0.06 * UP, 15)
    move(environment, task.hole + 0.005 * UP, 15)
    np.testing.assert_allclose(simulation.tool_position[1], stopped_at, atol=1e-3)
    task.hole[1] = simulation.tool_position[1]
    assert task.success().all()
    assert list(environment.outcomes()) == ["success", TOO_FORCEFUL]


def test_the_force_on_the_tool_is_the_weight_that_it_carries():
    environment = started("pick-place", 3)
    for _ in range(45):
        environment.step(environment.expert_action())
    environment.simulation.peak_force[:] = 0
    environment.step(environment.expert_action())
    np.testing.assert_allclose(environment.measures()["peak_force_n"], 0.06 * 9.81, rtol=0.03)


@pytest.mark.parametrize(("joint", "what"), [(1, "world"), (2, "link")], ids=["table", "itself"])
def test_a_link_that_hits_something_stops_the_arm(joint, what):
    environment = started("peg-insertion", 1, "ur10")
    simulation = environment.simulation
    # Level, with the tool pointing up, so that only links can meet anything.
    simulation.joint_position[:] = [simulation.robot.home[0], -1.2 * joint / 2 - 0.1, 0, 0, 0, 0]
    simulation.joint_position[0, 3:5] = -np.pi / 2, np.pi / 2
    environment.task.hole[:] = 5
    simulation.refresh()
    for _ in range(60):
        environment.step(np.eye(6)[[joint]] * 0.6)
    assert list(environment.outcomes()) == [LINK_HIT]
    assert simulation.joint_position[0, joint] < {"world": 0.3, "link": 3.1}[what]


@pytest.mark.parametrize(
    ("task", "error"), [("keyed-peg", [0, 0, 0.3]), ("tilted-peg", [0.25, 0, 0])]
)
def test_a_peg_goes_in_only_when_it_is_turned_to_its_hole(task, error):
    environment = started(task, 2, "ur10")
    task = environment.task
    angles, axis = task.hole_angles + np.array([[0, 0, 0], error]), task.hole_rotation[:, :, 2]
    move(environment, task.hole + 0.08 * axis, 35, angles)
    for height in np.linspace(0.08, 0.005, 10):
        move(environment, task.hole + height * axis, 2, angles)
    move(environment, task.hole + 0.005 * axis, 8, angles)
    assert list(environment.success()) == [True, False]


@pytest.mark.parametrize("refinement", [1, 4])
def test_the_slot_has_no_chamfer(refinement):
    environment = started("keyed-peg", 2, "ur10", refinement=refinement)
    task = environment.task
    aside = task.hole + task.hole_rotation[:, :, 1] * [[0.0013], [0.0022]]
    move(environment, aside + 0.06 * UP, 40, task.hole_angles)
    for _ in range(8):
        drive(environment, np.tile([0, 0, -0.04, 0, 0, 0], (2, 1)))
    # The bar's contact with the rim flickers, and must stop the arm at once all the same.
    assert list(environment.simulation.stops) == ["", TOO_FORCEFUL]
    move(environment, aside + 0.005 * UP, 11, task.hole_angles)
    assert list(environment.outcomes()) == ["success", TOO_FORCEFUL]


def test_the_gripper_holds_by_friction_and_must_let_go():
    environment = started("stack", 3)
    task, simulation = environment.task, environment.simulation
    model = simulation.model
    slippery = [model.geom(name).id for name in ("left", "right", "small")]
    simulation.batch.expand("geom_friction")[2, slippery, 0] = 0.005
    for _ in range(task.steps):
        action = environment.expert_action()
        action[1, -1] = max(action[1, -1], task.held()[1])
        environment.step(action)
    assert model.neq == 0
    assert list(environment.outcomes()[:2]) == ["success", "not released"]
    assert task.small[2, 2] < 0.03


def test_a_task_and_a_mount_must_agree_on_the_freedoms():
    with pytest.raises(ValueError, match="needs the tool's yaw"):
        Environment(TASKS["stack"], flying_tool(DESK), 1)
    undeclared = type("Undeclared", (TASKS["stack"],), {"freedoms": ()})
    with pytest.raises(ValueError, match="freedoms"):
        Environment(undeclared, flying_tool(DESK), 1).expert_action()
    with pytest.raises(ValueError, match="'tilt' and 'yaw'"):
        DESK.turning("yaw")
