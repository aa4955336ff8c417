import numpy as np
import pytest
import torch

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.plants.episodes import PlantEpisodes
from envs.plants.family import Family
from envs.tasks import TASKS
from pipelines.body import Body
from rllib_models.bases.interface import JointBases
from rllib_models.identify.plant_sampler import PlantTraining
from rllib_models.identify.universal import UniversalPolicy, UniversalShape
from rllib_models.policy.policy import new_task_module
from rllib_models.ppo.sampler import TaskTraining
from rllib_models.settings import ModuleSettings, PlantPpoSettings, PpoSettings


def test_a_state_bias_lasts_an_episode_and_touches_only_the_shared_state(robots):
    def features(state_bias):
        body, task = Body(robots["panda"], JointBases(robots["panda"])), TASKS["ball-catch"]
        environment = Environment(task, body.robot, 60)
        module = new_task_module(environment, body.bases, ModuleSettings(), "unaware")
        # With no command at all, the arm stands still whatever the module sees.
        module.command_scale.zero_()
        training = TaskTraining(
            body.policy(module), Delayed(environment), PpoSettings(), 0, False, (0,), state_bias
        )
        return training._play()[0]

    error = features(0.1) - features(0.0)
    torch.testing.assert_close(error, error[0].expand_as(error), atol=1e-5, rtol=0)
    assert error[0, :, :14].std(dim=0).mean() == pytest.approx(0.1, rel=0.1)
    assert not error[..., 14:].any()


def hopper_batch(iteration, **costs):
    """The rewards that the critic is taught, and the figures that are reported."""
    torch.manual_seed(0)
    sizes = {"state": 11, "memory": 0, "parameters": 1, "actions": 3}
    policy = UniversalPolicy(UniversalShape(settings={}, context="parameters", **sizes))
    episodes = PlantEpisodes(Family(ranges=[("mass", (2, 16))]), 4)
    settings = PlantPpoSettings(steps=2000, gamma=1e-9, **costs)
    training = PlantTraining(policy, episodes, 50, True, settings, (0,))
    training._restart(episodes.all_rows, np.random.default_rng(0))
    training.iteration = iteration
    batch, figures = training.sample()
    moments = policy.return_moments
    return batch.value_targets * moments.deviation + moments.mean, figures


@pytest.mark.parametrize(("iteration", "posture", "fall"), [(0, True, 0), (8, False, 240)])
def test_the_posture_cost_fades_the_fall_cost_grows_and_neither_is_reported(
    iteration, posture, fall
):
    plain, figures = hopper_batch(iteration, posture_cost=0, fall_cost=0)
    shaped, shaped_figures = hopper_batch(iteration, posture_cost=1, fall_cost=300)
    costs = plain - shaped
    assert shaped_figures == figures
    assert ((costs > 0.01) & (costs < 3)).any() == posture
    assert costs.max() == pytest.approx(fall, abs=3)
