import runpy
import subprocess
import sys

import numpy as np
import pytest

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.robots.kinematics import Chain
from envs.workspace import CENTRE
from orchestrator.inputs.roster import resolve_robot
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from tests.support import ODD_NAMES, ROOT, in_process

EXAMPLE = ROOT / "examples" / "control_loop.py"
Controller = runpy.run_path(str(EXAMPLE))["Controller"]
SOURCE, _, TARGET = ODD_NAMES


def export(smoke, capsys, folder, *options):
    names = ["--task", "gutter", "--source", SOURCE, "--target", TARGET]
    return in_process(capsys, "policy", "export", smoke.run, *names, "--output", folder, *options)


@pytest.mark.parametrize(("mode", "delay"), [("unaware", 0), ("history", 3)])
def test_the_example_loop_matches_torch_in_closed_loop(mode, delay, smoke, tmp_path, capsys):
    assert export(smoke, capsys, tmp_path, "--delay-mode", mode)[0] == 0
    run = Run.open(smoke.run)
    (key,) = Selection("gutter", SOURCE, TARGET, delay_mode=mode).cells(run)["key"]
    given = StepInputs.of(run.store, run.manifests[key])
    delayed, controller = (
        Delayed(Environment(given.task, given.robot, 3)),
        Controller(tmp_path, delay / 10),
    )
    observation = delayed.reset(np.random.default_rng(0), delay)
    for _ in range(30):
        command, _ = controller.step(*observation[:3])
        np.testing.assert_allclose(command, given.policy.act(observation), atol=1e-4)
        observation, _ = delayed.step(command)
    assert np.abs(command).max() > 1e-3
    assert ("travel" in controller.about["inputs"]) == (mode == "history")


def test_commands_stay_within_the_limits_and_the_frames_map_to_the_real_arm(
    smoke, tmp_path, capsys
):
    export(smoke, capsys, tmp_path)
    controller, rng = Controller(tmp_path), np.random.default_rng(0)
    arm = resolve_robot(str(smoke.folder / "arm.urdf")).arm
    assert [joint["name"] for joint in controller.about["joints"]] == arm.joint_names
    real = Chain(arm, tool_length=controller.about["frames"]["real_tool_length_m"])
    tip = real.forward(np.array([controller.about["home"]])).position
    np.testing.assert_allclose(controller.to_task_frame(tip)[0], CENTRE, atol=1e-6)

    q = rng.uniform(real.lower, real.upper, (500, 6))
    command, _ = controller.step(q, rng.normal(0, 5, q.shape), rng.normal(0, 5, (500, 6)))
    assert 0.99 < np.abs(command / real.speed).max() <= 1 + 1e-6
    assert np.abs(q + 0.1 * command).max() <= real.upper.max() + 1e-5


def test_the_example_runs_by_itself(smoke, tmp_path, capsys):
    export(smoke, capsys, tmp_path)
    done = subprocess.run([sys.executable, EXAMPLE, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\n")) == (0, 10)


def test_a_policy_that_the_run_lacks_is_refused(smoke, tmp_path, capsys):
    status, _, error = export(smoke, capsys, tmp_path, "--seed", "7")
    assert (status, error) == (2, "error: unknown seed 7; choose from 0\n")
