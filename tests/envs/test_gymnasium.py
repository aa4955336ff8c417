import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from envs.episodes.gymnasium_env import ArmEnv, ArmVectorEnv
from envs.tasks import TASKS
from envs.workspace import SETUPS
from tests.support import ROOT

CATCH = "orchestrate/BallCatch-v0"


def python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_importing_registers_every_task_without_loading_mujoco():
    code = "import sys, envs, gymnasium; print(*gymnasium.registry, 'mujoco' in sys.modules)"
    *names, loaded = python(code, **os.environ).split()
    assert {f"orchestrate/{task.__name__}-v0" for task in TASKS.values()} <= set(names)
    assert loaded == "False"


@pytest.mark.parametrize("action", [0.5, [0.5], np.zeros(5), np.zeros((1, 6)), [np.nan] * 6])
def test_a_wrong_action_is_refused_and_costs_no_step(action, robots):
    environment = ArmEnv("ball-catch", robots["ur10"])
    environment.reset(seed=0)
    with pytest.raises(ValueError, match=r"must have shape \(6,\)|not finite"):
        environment.step(action)
    assert environment.step([0.0] * 6)[0][-1] == pytest.approx(14 / 15)


def test_the_spec_survives_json_and_passes_the_checker():
    made = gymnasium.make(CATCH, robot="ur10", delay=0.2, render_mode="rgb_array")
    again = gymnasium.make(EnvSpec.from_json(made.spec.to_json()))
    np.testing.assert_array_equal(again.reset(seed=1)[0], made.reset(seed=1)[0])
    check_env(again.unwrapped)


def test_rendering_needs_no_screen_and_shows_the_ball_fall():
    code = f"""
import mujoco, envs, gymnasium, numpy as np
env = gymnasium.make("{CATCH}", render_mode="rgb_array")
env.reset(seed=0)
for _ in range(7):
    env.step(np.zeros(7))
for _ in range(3):
    env.step(np.zeros(7))
    red, green, _ = env.render().astype(int).transpose(2, 0, 1)
    print(np.nonzero((red > 3 * green) & (red > 60))[0].mean())
"""
    unset = ("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    rows = np.array(python(code, **variables).split(), dtype=float)
    assert (np.diff(rows) > 20).all()


def test_a_set_up_is_named():
    small = gymnasium.make("orchestrate/PickPlace-v0", robot="braccio", setup="desk")
    tool = small.reset(seed=0)[0][10:13]
    assert (SETUPS["desk"].low <= tool + 1e-3).all() and (tool - 1e-3 <= SETUPS["desk"].high).all()
    with pytest.raises(ValueError, match="not in 'table'"):
        gymnasium.make(CATCH, setup="table")


def test_an_unknown_render_mode_is_refused(robots):
    with pytest.raises(ValueError, match="choose rgb_array"):
        ArmEnv("ball-catch", robots["ur10"], render_mode="human")


def test_a_batch_of_one_is_the_single_environment_through_two_episodes(robots):
    single = gymnasium.make_vec(CATCH, 1, "sync", robot=robots["ur10"], delay=0.1)
    batched = gymnasium.make_vec(CATCH, 1, robot=robots["ur10"], delay=0.1)
    assert isinstance(batched, ArmVectorEnv)
    np.testing.assert_equal(batched.reset(seed=4), single.reset(seed=4))
    for action in np.random.default_rng(0).uniform(-0.1, 0.1, (31, 1, 6)):
        np.testing.assert_equal(batched.step(action), single.step(action))


def test_a_batch_plays_different_episodes_and_takes_gymnasiums_wrappers(robots):
    batch = RecordEpisodeStatistics(ArmVectorEnv("ball-catch", robots["ur10"], num_envs=4))
    batch.reset(seed=0)
    with pytest.raises(ValueError, match=r"must have shape \(4, 6\)"):
        batch.step(np.zeros(6))
    *_, info = [batch.step(np.zeros((4, 6))) for _ in range(15)][-1]
    assert list(info["episode"]["l"]) == [15] * 4
    assert len(set(info["episode"]["r"])) == 4
