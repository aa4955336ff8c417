"""A traced policy does what the policy itself would."""

import numpy as np
import pytest
import torch

from envs.episodes.delay import Delayed
from envs.episodes.environment import Environment
from envs.tasks import TASKS
from pipelines.body import Body
from rllib_models.bases.interface import Bases, JointBases
from rllib_models.bases.vae import TangentVae
from rllib_models.policy.policy import QuickAct, new_task_module
from rllib_models.ppo.sampler import TaskTraining
from rllib_models.settings import ModuleSettings, PpoSettings, VaeSettings
from rllib_models.tracing import CALLS_TO_PAY, traced


class Branching(JointBases):
    def output_base(self, command, position):
        return command if command.sum() > 0 else -command


def untrained(robot, bases, count):
    episodes = Delayed(Environment(TASKS["pick-place"], robot, count))
    module = new_task_module(episodes.environment, bases, ModuleSettings(), "history")
    return Body(robot, bases).policy(module), episodes


@pytest.mark.parametrize("branching", [False, True])
def test_it_follows_new_weights_and_other_batch_sizes(branching, robots):
    torch.manual_seed(0)
    robot, rng = robots["panda"], np.random.default_rng(0)
    bases = Branching(robot) if branching else TangentVae(7, VaeSettings())
    policy, episodes = untrained(robot, bases, 5)
    act, seen = QuickAct(policy), episodes.reset(rng, 2)
    for _ in range(CALLS_TO_PAY):
        act(seen)
    assert (act._forward == policy.forward) == branching
    seen = untrained(robot, bases, 9)[1].reset(rng, 1)
    for _ in range(8):
        torch.nn.init.normal_(policy.task_module.actor[-1].weight)
        policy.task_module.feature_moments.mean.normal_()
        np.testing.assert_allclose(act(seen), policy.act(seen), atol=1e-6)


def test_numbers_keep_their_precision_in_double_arithmetic():
    class Mixed(torch.nn.Module):
        def forward(self, x):
            return x.double() * 0.1, x / 0.3, x.sum().double() + 0.7

    x = torch.linspace(1, 2, 5)
    torch.testing.assert_close(traced(Mixed(), [x])(x), Mixed()(x), rtol=0, atol=0)


@pytest.mark.parametrize("sampled", [False, True])
def test_the_tangent_vae_s_shortcut_gives_the_history_of_its_input_base(sampled):
    torch.manual_seed(0)
    vae = TangentVae(7, VaeSettings())
    for weights in (vae.encoder.bend[-1].weight, vae.latent_mean, vae.log_std):
        torch.nn.init.normal_(weights)
    vae.fit_scale(torch.randn(50, 14) * torch.linspace(0.2, 1, 14) + 1)
    a, b, c, d, between = torch.randn(5, 20, 7)
    quick, plain = (
        states(vae, (a, b), (c, d), between, torch.Generator().manual_seed(1) if sampled else None)
        for states in (TangentVae.history_states, Bases.history_states)
    )
    torch.testing.assert_close(quick, plain, atol=1e-3, rtol=0)


def test_a_traced_sampler_draws_the_same_batches(robots):
    def batches(exportable):
        torch.manual_seed(0)
        bases = TangentVae(7, VaeSettings())
        bases.exportable = exportable
        policy, episodes = untrained(robots["panda"], bases, 4)
        training = TaskTraining(policy, episodes, PpoSettings(), 3, True, (0,), 0.05, length=6)
        assert hasattr(training._explore, "__self__") != exportable
        for training.iteration in range(2):
            yield training.sample().batch

    torch.testing.assert_close(list(batches(True)), list(batches(False)))
