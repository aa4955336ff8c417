import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from envs.episodes.environment import Environment
from envs.episodes.fitness import expert_success
from envs.task import norm, towards
from envs.tasks import DEFAULT_TASKS, TASKS, ball_catch, gutter, peg_insertion
from envs.workspace import CONTROL_PERIOD

THESIS_TASKS = DEFAULT_TASKS["thesis"]
ARMS = ["panda", "ur10", "braccio"]
PAIRS = [(task, arm) for task in THESIS_TASKS for arm in ARMS] + [("gutter", "planar")]


def started(task, robot, count, seed=0):
    environment = Environment(TASKS[task], robot, count)
    environment.reset(np.random.default_rng(seed))
    return environment


def move(environment, goal, steps, switches=(), speed=0.6):
    simulation = environment.simulation
    for _ in range(steps):
        velocity = towards(goal - simulation.tool_position, speed=speed)
        command = environment.robot.joint_velocity(
            simulation.joint_position, velocity, CONTROL_PERIOD
        )
        environment.step(np.hstack([command, np.tile(switches, (environment.count, 1))]))


@pytest.mark.parametrize(("task", "arm"), PAIRS)
def test_the_expert_succeeds(task, arm, robots):
    assert expert_success(TASKS[task], robots[arm], episodes=200) >= 0.99


@pytest.mark.parametrize("size", [0, 1], ids=["zero", "random"])
@pytest.mark.parametrize(("task", "arm"), PAIRS)
def test_doing_nothing_or_anything_fails(task, arm, size, robots):
    environment = started(task, robots[arm], 400 if task == "ball-catch" else 40)
    limits = np.concatenate([robots[arm].chain.speed, np.ones(len(TASKS[task].switches))])
    rng = np.random.default_rng(1)
    for _ in range(TASKS[task].steps):
        _, reward = environment.step(
            size * rng.uniform(-limits, limits, (environment.count, len(limits)))
        )
        assert reward.min() >= -1.2 and reward.max() <= 1
    assert environment.task.success().mean() < 0.1


@pytest.mark.parametrize("task", THESIS_TASKS)
def test_every_robot_gets_the_same_episodes(task, robots):
    first, *others = (
        Environment(TASKS[task], robots[arm], 8).reset(np.random.default_rng(5)) for arm in ARMS
    )
    for other in others:
        np.testing.assert_allclose(other.task, first.task, atol=1e-4)


@pytest.mark.parametrize("task", TASKS.values())
def test_gymnasium_accepts_it(task):
    environment = gymnasium.make(f"orchestrate/{task.__name__}-v0", robot="ur10", delay=0.2)
    check_env(environment.unwrapped)
    environment.reset(seed=0)
    ends = [environment.step(environment.action_space.sample())[2] for _ in range(task.steps)]
    assert ends == [False] * (task.steps - 1) + [True]


def test_suction_needs_both_touch_and_command(robots):
    environment = started("pick-place", robots["ur10"], 10)
    task = environment.task
    assert norm(task.goal - task.cube).min() >= 0.1
    top, up = task.cube + np.array([0, 0, 0.025]), np.array([0, 0, 1.0])
    move(environment, top + 0.05 * up, 15, [-1])
    move(environment, top + 0.006 * up, 15, [-1], speed=0.05)
    move(environment, top + 0.006 * up, 3, [1])
    assert not task.held.any()
    move(environment, top, 10, [-1])
    assert not task.held.any()
    move(environment, top, 1, [1])
    move(environment, top + 0.1 * up, 10, [1])
    assert task.cube[:, 2].min() > 0.11
    move(environment, top + 0.1 * up, 8, [-1])
    assert task.cube[:, 2].max() < 0.03
    assert set(environment.outcomes()) <= {"dropped", "success"}


@pytest.mark.parametrize("arm", ARMS)
def test_the_hole_has_solid_walls_and_no_funnel(arm, robots):
    environment = started("peg-insertion", robots[arm], 10)
    beside = environment.task.hole + np.array([peg_insertion.HOLE_HALF_WIDTH + 0.004, 0, 0])
    move(environment, beside + np.array([0, 0, 0.1]), 20)
    move(environment, beside - np.array([0, 0, 0.02]), 4)
    height = (environment.simulation.tool_position - beside)[:, 2]
    assert height.min() > peg_insertion.DEPTH - 0.004


def test_a_peg_that_touched_the_rim_succeeds_but_earns_less(robots):
    environment = started("peg-insertion", robots["ur10"], 2)
    hole, aside = environment.task.hole, np.array([[0, 0, 0], [0.02, 0, 0]])
    up = np.array([0, 0, peg_insertion.DEPTH])
    for goal in (hole + aside + 2 * up, hole + aside + up, hole + 2 * up, hole):
        move(environment, goal, 12)
    clean, scraped = environment.task.reward()
    assert environment.task.success().all()
    assert clean > 0.95 and scraped < clean / 2


def test_the_peg_takes_short_steps_only_within_reach_of_the_block(robots):
    environment = started("peg-insertion", robots["ur10"], 4)
    task, simulation = environment.task, environment.simulation
    # At 0.5 m/s the tip covers 5 cm in a control step. The block's top is 4 cm up and 16 cm wide.
    offsets = [[0.05, 0, 0.08], [0, -0.13, 0.02], [0.05, 0, 0.1], [0, -0.15, 0.02]]
    task.hole[:] = simulation.tool_position - offsets
    assert task.timestep(np.tile([0.0, 0.5, 0], (4, 1))).tolist() == [0.005, 0.005, 0.02, 0.02]


def test_the_ball_flies_a_parabola_and_the_first_observation_hides_the_throw(robots):
    environment = Environment(TASKS["ball-catch"], robots["panda"], 20)
    first = environment.reset(np.random.default_rng(0)).task
    assert np.ptp(first[:, :6], axis=0).max() == 0
    path = []
    for _ in range(8):
        environment.step(np.zeros((20, 7)))
        path.append(environment.task.ball.copy())
    np.testing.assert_allclose(np.diff(path, 2, axis=0) / 0.1**2 - [0, 0, -9.81], 0, atol=1e-6)
    launch_speed = (path[0] - ball_catch.LAUNCHER)[:, 2] / 0.1 + 9.81 * 0.05
    np.testing.assert_allclose(environment.task.ball_velocity[:, 2], launch_speed - 9.81 * 0.8)


def test_the_gutter_follows_the_tool_and_its_ball_rolls(robots):
    environment = started("gutter", robots["ur10"], 4)
    batch, goal = environment.simulation.batch, np.array([0.03, 0.1, 0.13])
    end = batch.site("free_end").xpos
    move(environment, goal, 10)
    np.testing.assert_allclose(end[:, 2], environment.simulation.tool_position[:, 2], atol=1e-3)
    velocity = batch.joint("ball").qvel
    # On two rails, the ball turns about a line nearer to its centre than its radius.
    radius = gutter.BALL_RADIUS * np.sqrt(1 - (0.012 / 0.026) ** 2)
    assert norm(velocity[:, :3]).min() > 0.05
    np.testing.assert_allclose(norm(velocity[:, 3:]) * radius, norm(velocity[:, :3]), rtol=0.05)


def test_mujocos_profiler_is_off(robots):
    model = started("gutter", robots["ur10"], 1).simulation.model
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 100)
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration == 0


def test_a_tilted_peg_wedges_at_the_depth_that_finer_physics_gives(robots):
    def heights(refinement):
        environment = Environment(TASKS["peg-insertion"], robots["ur10"], 6, refinement=refinement)
        simulation = environment.simulation
        simulation.joint_position[:, 3] += np.linspace(0.2, 0.5, 6)
        simulation.refresh()
        environment.task.hole[:] = simulation.tool_position - [0, 0, peg_insertion.DEPTH]
        for _ in range(15):
            jacobian = environment.robot.chain.forward(simulation.joint_position).jacobian
            environment.step(np.linalg.pinv(jacobian) @ [0, 0, -0.08, 0, 0, 0])
        return (simulation.tool_position - environment.task.hole)[:, 2]

    np.testing.assert_allclose(heights(1), heights(4), atol=0.002)
