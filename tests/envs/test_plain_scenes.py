"""The work that a plain scene skips changes nothing."""

import mujoco
import numpy as np
import pytest

from envs.episodes.environment import Environment
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.tasks import TASKS
from envs.workspace import SETUPS

PLAIN = [name for name, task in TASKS.items() if task.plain_scene]


def contacts(environment):
    datas = [environment.simulation.batch.get_data(row) for row in range(environment.count)]
    for data in datas:
        mujoco.mj_forward(environment.simulation.model, data)
    return sum(data.ncon for data in datas)


def in_full(task):
    return type(task.__name__, (task,), {"plain_scene": False})


@pytest.mark.parametrize(
    ("name", "setup"), [*((name, "thesis") for name in PLAIN), ("keyed-peg", "bench")]
)
def test_a_plain_scene_moves_as_the_full_one_does(name, setup):
    task, rng = TASKS[name], np.random.default_rng(0)
    robot = place(builtin_arm("ur10"), SETUPS[setup].turning(task.freedoms))
    plain, full = (Environment(kind, robot, 12) for kind in (task, in_full(task)))
    assert bool(plain.simulation.model.npair) == (setup == "thesis")
    touched = 0
    for step in range(min(50, plain.task.steps)):
        action = full.expert_action()
        if step > 35:  # An expert may touch nothing.
            down = np.tile([0, 0, -0.2], (12, 1))
            action[:, :6] += robot.joint_velocity(full.simulation.joint_position, down, 0.1)
        action[:, :6] += rng.normal(0, 0.04, (12, 6))
        (sensed, reward), (expected, expected_reward) = plain.step(action), full.step(action)
        np.testing.assert_allclose(np.hstack(sensed), np.hstack(expected), atol=1e-5)
        np.testing.assert_allclose(reward, expected_reward, atol=1e-5)
        touched += contacts(full)
    assert touched


@pytest.mark.parametrize("name", ["gutter", "peg-insertion"])
def test_episodes_at_rest_take_no_steps_and_end_where_they_would_have(name, robots):
    task = TASKS[name]
    plain, full = (Environment(kind, robots["ur10"], 20) for kind in (task, in_full(task)))
    for environment in (plain, full):
        for _ in range(100):
            environment.step(environment.expert_action())
    assert plain.simulation.batch.time.mean() < 0.8 * full.simulation.batch.time.mean()
    assert plain.success().all()
    for part, expected in zip(*(e.task.observe().values() for e in (plain, full)), strict=True):
        np.testing.assert_allclose(part, expected, atol=1e-3)


@pytest.mark.parametrize("refinement", [1, 2])
def test_a_command_or_a_write_ends_a_rest_and_finer_physics_takes_none(refinement, robots):
    environment = Environment(TASKS["peg-insertion"], robots["ur10"], 3, refinement=refinement)
    action, clock = np.zeros((3, 6)), environment.simulation.batch.time
    for _ in range(5):
        environment.step(action)
    before, action[0, 0] = clock.copy(), 0.001
    environment.task.hole[1, 2] += 0.001
    environment.step(action)
    assert (clock > before).tolist() == [True, True, refinement > 1]


def test_a_ball_that_has_fallen_to_the_table_scores_as_if_it_had_rolled_on(robots):
    class Endless(TASKS["gutter"]):
        def after_step(self):
            super().after_step()
            self.simulation.ended[:] = False

    ending, endless = (Environment(t, robots["ur10"], 30) for t in (TASKS["gutter"], Endless))
    rng = np.random.default_rng(0)
    for _ in range(100):
        action = ending.expert_action() + rng.normal(0, 1.2, (30, 6))
        ending.step(action), endless.step(action)
    ended = ending.simulation.ended
    assert ended.sum() > 10
    assert (ending.outcomes()[ended] == "dropped").all()
    assert not endless.success()[ended].any()
    errors = [each.measures()["tracking_error"][ended] for each in (ending, endless)]
    assert np.median(np.abs(errors[0] - errors[1])) < 1e-6
    ending.reset(rng)
    assert not ending.simulation.ended.any()


def test_a_subclass_with_code_of_its_own_is_not_taken_for_plain():
    class Slippery(TASKS["pick-place"]):
        def reset(self, rng):
            super().reset(rng)
            self.batch.expand("geom_friction")[:] = 0.1

    assert not Slippery.plain_scene
    assert TASKS["pick-place"].in_setup(SETUPS["bench"]).plain_scene
