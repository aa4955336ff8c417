import pkgutil

import numpy as np
import pytest
import torch

from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.robots.tool_angles import angles_of
from envs.tasks import TASKS
from envs.workspace import BENCH, CONTROL_PERIOD, THESIS
from pipelines.aligners.time import Time
from pipelines.alignment.align import align
from pipelines.alignment.record import record
from pipelines.alignment.settings import BasesSettings
from pipelines.body import Body
from pipelines.evaluate import evaluate
from pipelines.methods.latent import Latent
from pipelines.settings import EvaluationSettings
from pipelines.training.imitation import commands_for
from pipelines.training.settings import TrainSettings
from pipelines.training.train import train
from rllib_models.bases.interface import CartesianBases, JointBases
from tests.support import ROOT

KEYED = TASKS["keyed-peg"]


def latent_bodies(setup):
    robots = tuple(place(builtin_arm(name), setup) for name in ("panda", "ur10"))
    recordings = tuple(record(robot, 500, 10) for robot in robots)
    bases = align(Latent(BasesSettings(steps=2000)), Time(), robots, recordings, 10).bases
    return list(map(Body, robots, bases))


def success(task, module, body, **conditions):
    act, settings = body.policy(module).act, EvaluationSettings(**conditions)
    return evaluate(act, task, body.robot, range(1), 50, 10, settings)["success"].mean()


@pytest.mark.parametrize("freedoms", [["yaw"], ["tilt"], ["tilt", "yaw"]])
def test_cartesian_commands_are_the_rates_of_the_free_coordinates(freedoms):
    robot, rng = place(builtin_arm("ur10"), BENCH.turning(freedoms)), np.random.default_rng(0)
    free = robot.setup.free
    before = [*BENCH.centre, 0, 0, 0] + rng.uniform(-1, 1, (20, 6)) * 0.1 * free * [
        1,
        1,
        1,
        3,
        3,
        6,
    ]
    q, rates = robot.reach(before, iterations=15), rng.uniform(-0.2, 0.2, (20, 6)) * free
    velocity = CartesianBases(robot).output_base(torch.tensor(rates[:, free]), torch.tensor(q))
    pose = robot.chain.forward(q + CONTROL_PERIOD * velocity.numpy())
    after = np.hstack([pose.position, angles_of(pose.rotation)])
    np.testing.assert_allclose((after - before) / CONTROL_PERIOD, rates, atol=2e-3)


@pytest.mark.parametrize("kind", [CartesianBases, JointBases])
def test_a_joint_velocity_gives_back_the_command_that_made_it(kind):
    robot = place(builtin_arm("panda"), BENCH.turning(["yaw"]))
    bases, noise = kind(robot), torch.Generator().manual_seed(0)
    _, scale = bases.command_range()
    position = torch.tensor(robot.home) + 0.1 * torch.randn((30, 7), generator=noise)
    actions = torch.randn((30, len(scale)), generator=noise)
    velocity = bases.output_base(scale * actions, position)
    found = commands_for(bases, robot, position.double(), velocity.double())
    np.testing.assert_allclose(found, actions, atol=0.01)


def test_a_warm_start_counts_its_steps_and_is_only_for_exacting_set_ups():
    settings = TrainSettings(
        imitation={"steps": 400, "rounds": 2, "updates": 2, "ppo_steps": 200},
        ppo={"batch_size": 100},
        validation_episodes=2,
    )
    robot = place(builtin_arm("ur10"), BENCH.turning(["yaw"]))
    trained = train(KEYED, Body(robot, JointBases(robot)), "history", 2, settings, 0)
    assert [row["steps"] for row in trained.curve] == [200, 400, 500, 600]
    assert sorted(trained.snapshots) == [200, 400, 600]
    peg = TASKS["peg-insertion"]
    assert [settings.imitates(peg.in_setup(setup)) for setup in (THESIS, BENCH)] == [False, True]


@pytest.mark.slow
def test_a_keyed_peg_transfers_at_true_size_and_bears_a_real_driver():
    panda, ur10 = latent_bodies(BENCH.turning(["yaw"]))
    module = train(KEYED, panda, "unaware", 0, TrainSettings(validation_episodes=10), 10).module
    assert success(KEYED, module, ur10) >= 0.92
    assert success(KEYED, module, ur10, latency=0.05, sensor_noise=0.001) >= 0.8


@pytest.mark.slow
def test_an_own_task_that_needs_yaw_transfers_without_an_expert(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    task = pkgutil.resolve_name("turn_to_heading:TurnToHeading")
    panda, ur10 = latent_bodies(THESIS.turning(task.freedoms))
    module = train(task, panda, "unaware", 0, TrainSettings(), 10).module
    assert success(task, module, ur10) >= 0.92
