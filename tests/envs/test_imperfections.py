import mujoco
import numpy as np
import pytest

from envs.episodes.environment import Environment
from envs.episodes.imperfections import Imperfections
from envs.robots.robot import flying_tool
from envs.task import Task
from envs.tasks import TASKS
from envs.tasks.gutter import LENGTH
from pipelines.evaluate import evaluate, replay
from pipelines.settings import EvaluationSettings

EVERY = {"sensor_noise": 0.004, "encoder_noise": 0.01, "joint_offset": 0.02}
EVERY |= {"backlash": 0.02, "payload": 0.5, "latency": 0.13}


class Free(Task):
    """Nothing to touch, and one observation of each kind."""

    steps = 10
    switches = ("light",)
    tool = '<geom type="sphere" size="0.01" mass="0.2"/>'

    def reset(self, rng):
        self.switched = []

    def before_step(self, switches):
        self.switched.append((float(self.batch.time[0]), bool(switches[0, 0])))

    def observe(self):
        return {
            "tool": self.simulation.tool_position,
            "tool_velocity": self.simulation.tool_velocity,
            "flags": np.ones((self.count, 3), dtype=bool),
            "phase": np.ones((self.count, 1)),
        }

    def reward(self):
        return np.zeros(self.count)

    def success(self):
        return np.zeros(self.count, dtype=bool)


def started(task, robot, count=1, refinement=1, **levels):
    flaws = Imperfections(**levels)
    environment = Environment(task, robot, count, refinement=refinement, imperfections=flaws)
    return environment, environment.reset(np.random.default_rng(3))


def named(environment, sensed):
    ends = np.cumsum(list(environment.layout.values()))[:-1]
    return dict(zip(environment.layout, np.split(sensed.task, ends, axis=1), strict=True))


def errors_at_rest(task, robot, **levels):
    """What two successive readings add to the truth: joints, their velocities, and named parts."""
    environment, sensed = started(task, robot, 500, **levels)
    found = []
    for _ in range(2):
        simulation, truth = environment.simulation, environment.task.observe()
        found.append(
            {name: part - truth[name] for name, part in named(environment, sensed).items()}
            | {"q": sensed.joint_position - simulation.joint_position}
            | {"q_velocity": sensed.joint_velocity - simulation.joint_velocity}
        )
        sensed, _ = environment.step(np.zeros((500, robot.arm.dof + len(task.switches))))
    return found


@pytest.mark.parametrize("setting, part", [("sensor_noise", "tool"), ("encoder_noise", "q")])
def test_noise_is_white_and_its_velocity_is_its_difference(setting, part, robots):
    first, second = errors_at_rest(Free, robots["ur10"], **{setting: 0.01})
    assert second[part].std() == pytest.approx(0.01, rel=0.06)
    assert abs(np.corrcoef(first[part].ravel(), second[part].ravel())[0, 1]) < 0.08
    difference = (second[part] - first[part]) / 0.1
    np.testing.assert_allclose(second[f"{part}_velocity"], difference, atol=1e-5)
    for name in set(second) - {part, f"{part}_velocity"}:
        np.testing.assert_allclose(second[name], 0, atol=1e-6)


def test_a_joint_offset_lasts_an_episode(robots):
    first, second = errors_at_rest(Free, robots["ur10"], joint_offset=0.05)
    np.testing.assert_allclose(first["q"].std(axis=0), 0.05, rtol=0.12)
    np.testing.assert_allclose(first["q"], second["q"], atol=1e-6)
    np.testing.assert_allclose(second["q_velocity"], 0, atol=1e-6)


def test_radians_leave_sliding_joints_exact():
    _, errors = errors_at_rest(Free, flying_tool(), joint_offset=0.05, encoder_noise=0.05)
    np.testing.assert_allclose(errors["q"], 0, atol=1e-6)


def test_the_gutters_noise_is_in_metres_and_spares_its_goal():
    errors, _ = errors_at_rest(TASKS["gutter"], flying_tool(), sensor_noise=0.006)
    assert errors["ball"].std() * LENGTH == pytest.approx(0.006, rel=0.1)
    np.testing.assert_allclose(errors["goal"], 0, atol=1e-6)


def test_a_derived_part_follows_the_noisy_ones():
    environment, _ = started(TASKS["pick-place"], flying_tool(), 20, sensor_noise=0.01)
    for _ in range(25):
        parts = named(environment, environment.step(environment.expert_action())[0])
    assert (parts["held"] == 1).all()
    carried = parts["tool"] + parts["goal"] - parts["cube"]
    np.testing.assert_allclose(parts["aim"], carried, atol=1e-6)
    assert np.abs(parts["cube"] - environment.task.cube).mean() > 0.005


@pytest.mark.parametrize("lengths, message", [({}, "change nothing"), ({"tol": 1.0}, "tol")])
def test_sensor_noise_that_would_reach_nothing_is_refused(lengths, message):
    with pytest.raises(ValueError, match=message):
        started(type("Own", (Free,), {"lengths": lengths}), flying_tool(), sensor_noise=0.01)


def first_joint(robot, speeds, **levels):
    """The true and the sensed travel of the first joint, after each step."""
    environment, sensed = started(Free, robot, refinement=20, **levels)
    start, travels = sensed.joint_position[0, 0], []
    for speed in speeds:
        sensed, _ = environment.step(np.array([[speed, *[0] * (robot.arm.dof - 1), speed]]))
        travels.append([environment.simulation.joint_position[0, 0], sensed.joint_position[0, 0]])
    return *(np.array(travels) - start).T, environment.task


@pytest.mark.parametrize("latency", [0.004, 0.05, 0.1, 0.13, 0.3])
def test_latency_puts_a_moving_joint_behind_by_its_speed_times_that(latency, robots):
    prompt, _, _ = first_joint(robots["ur10"], [0.2] * 8)
    late, _, task = first_joint(robots["ur10"], [0.2] * 8, latency=latency)
    assert prompt[-1] - late[-1] == pytest.approx(0.2 * latency, abs=2e-5)
    assert min(time for time, on in task.switched if on) == pytest.approx(latency)
    assert len(task.switched) == 8


@pytest.mark.parametrize("latency", [0, 0.13])
def test_backlash_loses_its_width_on_a_reversal_unseen_by_the_encoder(latency, robots):
    speeds = [0.2] * 5 + [0] * 5 + [-0.2] * 4 + [0] * 5 + [0.1] * 2 + [0] * 5
    true, sensed, _ = first_joint(robots["ur10"], speeds, backlash=0.03, latency=latency)
    at_rest = [9, 18, 25]
    np.testing.assert_allclose(sensed[at_rest], [0.1, 0.02, 0.04], atol=2e-4)
    np.testing.assert_allclose(true[at_rest], [0.085, 0.035, 0.035], atol=2e-4)


def test_a_payload_pulls_on_servos_that_do_not_know_of_it(robots):
    robot, dof = robots["ur10"], 6
    bare, loaded = (started(Free, robot, payload=mass)[0].simulation for mass in (0, 2))
    inertias = np.empty((2, dof, dof))
    for simulation, inertia in zip((bare, loaded), inertias, strict=True):
        model, data = simulation.batch.get_model(0), simulation.batch.get_data(0)
        mujoco.mj_forward(model, data)
        mujoco.mj_fullM(model, data, inertia)
    jacobian = robot.chain.forward(bare.joint_position).jacobian[0, :3]
    np.testing.assert_allclose(inertias[1] - inertias[0], 2 * jacobian.T @ jacobian, atol=1e-6)

    for _ in range(5):
        loaded.step(np.zeros((1, dof)), 0.005)
    weight = robot.chain.forward(loaded.joint_position).jacobian[0, 2] * -2 * 9.81
    held_by_servos = bare.model.actuator_gainprm[:dof, 0] * loaded.joint_velocity[0]
    np.testing.assert_allclose(held_by_servos, weight, atol=0.1)


def test_levels_change_neither_the_episodes_nor_each_others_errors(robots):
    task = TASKS["pick-place"]
    ideal, _ = started(task, robots["ur10"], 5)
    noisy, alone = started(task, robots["ur10"], 5, sensor_noise=EVERY["sensor_noise"])
    flawed, together = started(task, robots["panda"], 5, **EVERY)
    for environment in (noisy, flawed):
        np.testing.assert_array_equal(environment.task.goal, ideal.task.goal)
    np.testing.assert_array_equal(named(noisy, alone)["cube"], named(flawed, together)["cube"])
    streams = np.random.default_rng(1), np.random.default_rng(1)
    ideal.reset(streams[0]), flawed.reset(streams[1])
    assert streams[0].random() == streams[1].random()


@pytest.mark.parametrize("setting", EVERY)
def test_each_reaches_the_evaluation_and_is_replayed(setting, robots):
    robot, task = robots["ur10"], type("Reach", (Free,), {"reward": lambda self: heights(self)})

    def heights(task):
        return task.simulation.joint_position[:, 1].copy()

    def act(observation):
        error = np.array(robot.home) + 0.1 - observation.joint_position
        return np.hstack([error + observation.task[:, :1], np.ones((3, 1))])

    settings = EvaluationSettings(**{setting: EVERY[setting]})
    ideal, flawed = (
        evaluate(act, task, robot, range(1), 3, 0, s)["return"][2] for s in (None, settings)
    )
    assert abs(ideal - flawed) > 1e-4
    states, _ = replay(act, task, robot, 0, 3, 0, settings, 2)
    assert states[1:, 2].sum() == pytest.approx(flawed, abs=1e-9)


@pytest.mark.parametrize(
    "method, value, message",
    [
        ("success", np.array([0.3, 0.0]), "booleans"),
        ("success", np.full(2, np.nan), "booleans"),
        ("success", np.array([7, 0]), "booleans"),
        ("success", np.ones((2, 1), dtype=bool), "one value for each"),
        ("success", True, "one value for each"),
        ("reward", np.array([0, np.inf]), "not finite"),
        ("reward", 0.0, "one value for each"),
        ("observe", {"far": np.full((2, 1), np.nan)}, "not finite in .'far'"),
        ("observe", {"flat": np.zeros(2)}, "'flat' has shape"),
    ],
)
def test_a_task_that_goes_wrong_late_is_refused(method, value, message):
    def spoilt(self):
        return value if len(self.switched) > 5 else getattr(Free, method)(self)

    task = type("Own", (Free,), {method: spoilt})
    with pytest.raises(ValueError, match=message):
        evaluate(lambda _: np.zeros((2, 4)), task, flying_tool(), range(1), 2, 0)
