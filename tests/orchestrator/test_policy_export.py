import json
import math
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.robots.kinematics import Chain
from envs.robots.robot import flying_tool
from envs.tasks import TASKS
from envs.workspace import CENTRE, THESIS
from orchestrator.deploy.onnx_graph import traced
from orchestrator.deploy.real_limits import within_real_limits
from orchestrator.deploy.real_time import time_scale_of
from orchestrator.errors import BadInputError
from orchestrator.inputs.roster import resolve_robot
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.body import Body
from rllib_models.bases.interface import JointBases
from rllib_models.policy.policy import new_task_module
from rllib_models.settings import ModuleSettings
from tests.support import ROOT, compute, in_process, planned, urdf

EXAMPLE = ROOT / "examples" / "control_loop.py"
Controller = runpy.run_path(str(EXAMPLE))["Controller"]
FollowPath = runpy.run_path(str(ROOT / "examples" / "follow_path.py"))["FollowPath"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A run with barely trained modules, and the description of its second arm."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "arm.urdf").write_text(urdf())
    common = {"preset": "smoke", "sources": "panda", "delays": "0.3"}
    arms = f"panda,{folder / 'arm.urdf'}"
    compute(planned(robots=arms, tasks="gutter,peg-insertion", **common), folder / "run")
    plan = planned(robots="panda", tasks="ball-catch", methods="scratch,cartesian", **common)
    compute(plan, folder / "run")
    return folder


@pytest.fixture
def export(project, capsys, tmp_path):
    def run(task, target, *options):
        names = ["--task", task, "--source", "panda", "--target", target, "--output", tmp_path]
        return in_process(capsys, "policy", "export", project / "run", *names, *options)

    return run


@pytest.mark.parametrize(
    ("task", "mode", "delay"),
    [("gutter", "unaware", 0), ("gutter", "history", 3), ("peg-insertion", "history", 2)],
)
def test_the_example_matches_torch_in_closed_loop(task, mode, delay, project, export, tmp_path):
    assert export(task, "arm", "--delay-mode", mode)[0] == 0
    selection = Selection(task, "panda", "arm", delay_mode=mode)
    run = selection.find(project / "run")
    given = StepInputs.of(run.store, run.manifests[selection.cells(run)["key"].item()])
    faster = math.sqrt(given.robot.scale) if task == "gutter" else 1
    controller = Controller(tmp_path, delay / 10 / faster)
    assert given.robot.scale > 1.1 and controller.period == pytest.approx(0.1 / faster)
    delayed = Delayed(Environment(given.task, given.robot, 3))
    observation = delayed.reset(np.random.default_rng(0), delay)
    for _ in range(20):
        position, velocity, sensed = observation[:3]
        command = controller.step(position, velocity * faster, sensed)[0] / faster
        np.testing.assert_allclose(command, given.policy.act(observation), atol=1e-4)
        observation, _ = delayed.step(command)
    assert np.abs(command).max() > 1e-3
    assert ("travel" in controller.about["inputs"]) == (mode == "history")
    longest = 0 if mode == "unaware" else given.task.delay_range / faster
    assert controller.about["delay"]["longest_s"] == pytest.approx(longest, abs=1e-6)


def test_commands_keep_to_the_real_limits_and_the_frames_map_to_the_real_arm(
    project, export, tmp_path
):
    export("gutter", "arm")
    controller, rng = Controller(tmp_path), np.random.default_rng(0)
    arm, frames = resolve_robot(str(project / "arm.urdf")).arm, controller.about["frames"]
    assert [joint["name"] for joint in controller.about["joints"]] == arm.joint_names
    assert (frames["base_frame"], frames["flange"]["joint"]) == ("link0", "j6")
    real = Chain(arm, tool_length=frames["real_tool_length_m"])
    tip = real.forward(np.array([controller.about["home"]])).position
    np.testing.assert_allclose(controller.to_task_frame(tip)[0], CENTRE, atol=1e-6)
    base = controller.about["scene"]["base"]
    on_the_table = base["position_m"] + base["rotation"] @ tip[0]
    np.testing.assert_allclose(on_the_table * frames["scale"], CENTRE, atol=1e-5)
    # Whatever falls for one period in the lab must seem to have fallen for 0.1 s.
    fall = controller.to_task_velocity(np.array([0, 0, -9.81 * controller.period]))
    np.testing.assert_allclose(fall, [0, 0, -0.981], atol=1e-9)

    q = rng.uniform(real.lower, real.upper, (500, 6))
    command, _ = controller.step(q, rng.normal(0, 5, q.shape), rng.normal(0, 5, (500, 6)))
    assert 0.99 < np.abs(command / real.speed).max() <= 1 + 1e-6
    assert np.abs(q + controller.period * command).max() <= real.upper.max() + 1e-5


def test_the_scene_is_given_at_its_real_size(export, tmp_path):
    export("peg-insertion", "panda")
    about = json.loads((tmp_path / "policy.json").read_text())
    scene, scale = about["scene"], about["frames"]["scale"]

    def simulated(lengths):
        return pytest.approx(np.divide(lengths, scale), abs=2e-3)

    assert about["episode"] == {"steps": 40, "seconds": 4.0}
    assert scene["tool"]["tool"]["shapes"][0]["size_m"] == simulated([0.019, 0.019, 0.1295])
    parts = [scene["tool"]["tool"]["shapes"], scene["objects"]["hole"]["shapes"], scene["fixed"]]
    assert [shape["solid"] for shapes in parts for shape in shapes] == [True] * 7
    assert scene["dimensions"]["hole_sides_m"] == simulated([0.0225, 0.0225])
    assert scene["objects"]["hole"]["start_position_m"]["high"] == simulated([0.08, 0.25, 0.11])
    assert scene["tip_start_m"]["low"] == simulated([-0.1, -0.3, 0.19])
    assert "bottom" in about["task_observation_parts"]["hole"]["meaning"]

    export("ball-catch", "panda")
    ball = json.loads((tmp_path / "policy.json").read_text())["scene"]["objects"]["ball"]
    assert [shape["solid"] for shape in ball["shapes"]] == [True]
    # The throw is as high as the scene is large, under real gravity.
    rise = ball["start_velocity_m_per_s"]["high"][2] ** 2 / (2 * 9.81)
    assert rise * scale == pytest.approx((9.81 * 1.05 / 2 - 0.035 / 1.05) ** 2 / (2 * 9.81), 0.01)


def test_every_built_in_task_explains_all_that_it_observes():
    for task in TASKS.values():
        layout = Environment(task, flying_tool(THESIS.turning(task.freedoms)), 1).layout
        assert list(task.observation_notes) == list(layout)


def test_an_own_task_gets_the_faster_clock_if_anything_in_it_can_fall(robots):
    class Drop(FollowPath):
        scene = (
            FollowPath.scene + '<worldbody><body><freejoint/><geom size=".1"/></body></worldbody>'
        )

    class Declared(FollowPath):
        quasi_static = False

    clocks = [time_scale_of(task, robots["braccio"]) for task in (FollowPath, Drop, Declared)]
    assert clocks == pytest.approx([1, *[math.sqrt(robots["braccio"].scale)] * 2])


def untrained(task, robot, bases):
    return new_task_module(Environment(task, robot, 2), bases, ModuleSettings(), "unaware")


def test_a_policy_that_needs_more_speed_than_the_real_arm_has_is_refused(robots):
    robot = robots["ur10"]

    class Dash(FollowPath):
        steps = 3

        def success(self):
            return self.simulation.joint_velocity[:, 0] > 0.7 * robot.chain.speed[0]

    body = Body(robot, JointBases(robot))
    module = untrained(Dash, robot, body.bases)
    module.command_centre[0] = 100
    assert within_real_limits(Dash, body, module, 1.1, 0, 0)[2] == 1
    with pytest.raises(BadInputError, match="succeeds in 0% of episodes, not 100%"):
        within_real_limits(Dash, body, module, 2, 0, 0)


def test_a_module_that_trained_without_approaches_is_exported_with_them(robots):
    class Brief(TASKS["peg-insertion"]):
        steps = 1

    body = Body(robots["ur10"], JointBases(robots["ur10"]))
    environment = Environment(Brief, body.robot, 2)
    module = new_task_module(
        environment, body.bases, ModuleSettings(offset_features=False), "unaware"
    )
    inserted = Delayed(environment).reset(np.random.default_rng(0))
    inserted.task[:, 3:] = inserted.task[:, :3]
    _, limited, _ = within_real_limits(Brief, body, module, 1.0, 0, 0)
    assert body.policy(module).act(inserted).all() and not body.policy(limited).act(inserted).any()


class ThroughNumpy(JointBases):
    def output_base(self, command, position):
        return command + torch.from_numpy(np.sin(position.detach().numpy()) / 10)


class Branching(JointBases):
    def output_base(self, command, position):
        return command + (0.1 if len(position) == 2 else -0.1)


@pytest.mark.parametrize("kind", [ThroughNumpy, Branching])
def test_bases_that_tracing_would_freeze_are_refused(kind, robots):
    robot = robots["ur10"]
    policy = Body(robot, kind(robot)).policy(untrained(FollowPath, robot, kind(robot)))
    with pytest.raises(BadInputError, match=f"{kind.__name__} cannot be written as ONNX"):
        traced(policy, FollowPath, robot, 1.0, 0)


def test_the_example_runs_by_itself(export, tmp_path):
    export("gutter", "arm")
    done = subprocess.run([sys.executable, EXAMPLE, tmp_path], capture_output=True, text=True)
    seconds = json.loads((tmp_path / "policy.json").read_text())["episode"]["seconds"]
    assert done.returncode == 0 and done.stdout.startswith(f"after {seconds:.1f} s")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--seed", "7"), "unknown seed 7; choose from 0"),
        (("--method", "cartesian"), "outside"),
        (("--output", "policy.onnx"), "is the folder"),
    ],
)
def test_a_policy_that_cannot_be_had_is_refused(options, message, export, tmp_path):
    status, _, error = export("ball-catch", "panda", *options)
    assert status == 2 and message in error and not list(tmp_path.iterdir())
