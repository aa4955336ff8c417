import shutil

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.tasks import TASKS
from orchestrator.api import (
    compare,
    evaluate_policy,
    load_policy,
    load_results,
    make_env,
    make_vector_env,
)
from orchestrator.errors import BadInputError
from pipelines.body import Body
from pipelines.shared_spaces import SharedSpaces, placeholder_module
from rllib_models.bases.interface import CartesianBases
from rllib_models.settings import ModuleSettings
from tests.support import ODD_NAMES, in_process, orchestrate

SOURCE = ODD_NAMES[0]


@pytest.fixture
def run(smoke, tmp_path):
    return shutil.copytree(smoke.run, tmp_path / "run")


def stored_module(run, delay_mode):
    """The grid's own module, as if it had been trained elsewhere."""
    module = load_policy(run, "gutter", SOURCE, SOURCE, delay_mode=delay_mode).task_module
    limit = module.shape.settings.action_limit
    return lambda seen: module(torch.from_numpy(seen[:, :-1].copy())).detach().numpy() / limit


def test_the_grids_own_module_scores_exactly_the_same_from_outside(run, capsys):
    before = load_results(run)
    act = stored_module(run, "history")
    rows = evaluate_policy(act, run, "gutter", SOURCE, "mine", delay_mode="history", train_steps=7)
    same = before.query("task == 'gutter' and delay_mode == 'history' and stage == 'zero-shot'")
    paired = rows.merge(same, on=["source", "target", "delay_s", "seed"])
    assert len(paired) == len(rows) == 6 and paired["mean_return_x"].nunique() == 6
    np.testing.assert_allclose(paired["mean_return_x"], paired["mean_return_y"], rtol=1e-6)
    assert set(rows["train_steps"]) == {7} and set(rows["method"]) == {"mine"}
    assert len(load_results(run)) == len(before) + 6
    assert "mine" in (run / "report.html").read_text()

    assert in_process(capsys, "gc", run)[0] == 0
    assert len(load_results(run, "episodes").query("method == 'mine'")) == 6 * 8
    assert "mine" in compare(run, "method").to_string()
    choice = ("--task", "gutter", "--source", SOURCE, "--target", SOURCE, "--method", "mine")
    code, _, error = in_process(
        capsys, "policy", "export", run, *choice, "--output", run.parent / "p"
    )
    assert code == 2 and "trained elsewhere" in error


def test_a_second_policy_of_that_name_replaces_the_first(run):
    times_left = []

    def rising(seen):
        times_left.append(seen[0, -1])
        return np.full((len(seen), 3), 0.1)

    first = evaluate_policy(lambda seen: np.zeros((len(seen), 3)), run, "gutter", SOURCE, "mine")
    second = evaluate_policy(rising, run, "gutter", SOURCE, "mine")
    kept = load_results(run).query("method == 'mine'")["mean_return"]
    assert list(kept) == list(second["mean_return"]) != list(first["mean_return"])
    np.testing.assert_allclose(times_left, np.tile(np.linspace(1, 0.01, 100), 6), atol=1e-6)


@pytest.mark.parametrize(
    "action, source, name, message",
    [
        (np.zeros(3), SOURCE, "mine", r"must have shape \(8, 3\)"),
        (np.full((8, 3), np.nan), SOURCE, "mine", "not finite"),
        (np.zeros((8, 3)), "ur5", "mine", "unknown robot"),
        (np.zeros((8, 3)), SOURCE, "Latent", "cannot name a policy"),
    ],
)
def test_a_mistake_changes_no_table(action, source, name, message, smoke):
    before = (smoke.run / "grid.json").read_bytes()
    with pytest.raises(ValueError, match=message):
        evaluate_policy(lambda _: action, smoke.run, "gutter", source, name)
    assert (smoke.run / "grid.json").read_bytes() == before


def test_behind_its_bases_every_arm_has_the_same_spaces(smoke):
    first, *others = (make_env("gutter", name, [0, 0.3], run=smoke.run) for name in ODD_NAMES)
    for other in others:
        assert other.observation_space == first.observation_space
        assert other.action_space == first.action_space
    again = gymnasium.make(EnvSpec.from_json(first.spec.to_json()))
    np.testing.assert_array_equal(again.reset(seed=2)[0], first.reset(seed=2)[0])
    check_env(first, skip_render_check=True)


@pytest.mark.parametrize("task", ["peg-insertion", "pick-place"])
def test_a_controller_is_slowed_near_its_goal_as_a_module_is(task, robots):
    body = Body(robots["ur10"], CartesianBases(robots["ur10"]))
    policy = body.policy(placeholder_module(TASKS[task], body, ModuleSettings(), "unaware"))
    with torch.no_grad():
        policy.task_module.actor[-1].bias.fill_(1.0)
    observation = Delayed(Environment(TASKS[task], body.robot, 4)).reset(np.random.default_rng(0))
    observation.task[:] = 0.05
    spaces = SharedSpaces(policy)
    action = policy.task_module(torch.tensor(spaces.features(observation))).detach().numpy() / 4
    judged = spaces.controller(lambda _: action, 40)(observation)
    np.testing.assert_array_equal(judged, policy.act(observation))
    assert np.abs(spaces.robot_action(action, observation) - judged).max() > 0.01


def test_joint_spaces_have_a_spec_too_and_take_no_method():
    made = make_env("ball-catch", "ur10", 0.1)
    assert gymnasium.make(EnvSpec.from_json(made.spec.to_json())).action_space.shape == (6,)
    with pytest.raises(BadInputError, match="without `run`"):
        make_env("ball-catch", method="latent")


def test_stable_baselines_gets_each_episodes_end_and_the_next_ones_start():
    pytest.importorskip("stable_baselines3")
    from pipelines.stable_baselines import StableBaselinesEnv

    ours, theirs = (make_vector_env("ball-catch", "ur10", count=2) for _ in range(2))
    theirs, still = StableBaselinesEnv(theirs), np.zeros((2, 6))
    theirs.seed(5)
    np.testing.assert_array_equal(theirs.reset(), ours.reset(seed=5)[0])
    for _ in range(15):
        last, reward, *_ = ours.step(still)
        seen, their_reward, ended, infos = theirs.step(still)
        np.testing.assert_array_equal(their_reward, reward)
    assert ended.all()
    np.testing.assert_array_equal([info["terminal_observation"] for info in infos], last)
    np.testing.assert_array_equal(seen, ours.step(still)[0])


@pytest.mark.slow
def test_in_a_sweep_it_plays_every_point_that_has_its_bases(tmp_path):
    done = orchestrate(
        *("full-grid", "--preset", "smoke", "--out", tmp_path, "--tasks", "ball-catch"),
        *("--robots", "panda,braccio", "--sources", "panda", "--delays", "0"),
        *("--delay-modes", "unaware", "--sweep", "evaluation.latency=0,0.15"),
        *("--sweep", "bases.vae.latent_size=6,8"),
    )
    assert done.returncode == 0, done.stderr
    rows = evaluate_policy(
        lambda o: np.full((len(o), 3), 0.2), tmp_path, "ball-catch", "panda", "a"
    )
    assert list(rows["bases.vae.latent_size"]) == [6] * 4
    assert sorted(rows["evaluation.latency"]) == [0, 0, 0.15, 0.15]
    assert rows["mean_return"].nunique() == 4
