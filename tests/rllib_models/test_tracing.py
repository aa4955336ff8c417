"""A traced policy or loss does what it would do untraced."""

from collections import Counter
from itertools import product
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.tasks import TASKS
from pipelines.alignment.settings import BasesSettings
from pipelines.alignment.vae_pair import VaePair
from pipelines.body import Body
from rllib_models import tracing
from rllib_models.adam import Adam
from rllib_models.bases.interface import Bases, JointBases
from rllib_models.bases.losses import paired_loss
from rllib_models.bases.vae import TangentVae, make_vae
from rllib_models.policy.policy import QuickAct, as_tensors, new_task_module
from rllib_models.ppo.sampler import TaskTraining
from rllib_models.settings import ModuleSettings, PpoSettings, VaeSettings
from rllib_models.tracing import traced


class Branching(JointBases):
    def output_base(self, command, position):
        return command if command.sum() > 0 else -command


def untrained(robot, bases, count, task="pick-place", mode="history"):
    episodes = Delayed(Environment(TASKS[task], robot, count))
    module = new_task_module(episodes.environment, bases, ModuleSettings(), mode)
    return Body(robot, bases).policy(module), episodes


@pytest.mark.parametrize("branching", [False, True])
def test_it_follows_new_weights_and_other_batch_sizes(branching, robots):
    torch.manual_seed(0)
    robot, rng = robots["panda"], np.random.default_rng(0)
    bases = Branching(robot) if branching else TangentVae(7, VaeSettings())
    policy, episodes = untrained(robot, bases, 5)
    act, seen = QuickAct(policy), episodes.reset(rng, 2)
    act(seen)
    assert (act._forward == policy.forward) == branching
    seen = untrained(robot, bases, 9)[1].reset(rng, 1)
    for _ in range(8):
        torch.nn.init.normal_(policy.task_module.actor[-1].weight)
        policy.task_module.feature_moments.mean.normal_()
        np.testing.assert_allclose(act(seen), policy.act(seen), atol=1e-6)


def operations(call):
    with torch.profiler.profile() as profile:
        call()
    return Counter(event.name for event in profile.events())


def test_a_trace_encodes_the_present_posture_once_and_converts_few_numbers(robots):
    policy, episodes = untrained(robots["panda"], TangentVae(7, VaeSettings()), 5)
    act, seen = QuickAct(policy), episodes.reset(np.random.default_rng(0), 2)
    act(seen)
    quick, plain = operations(lambda: act(seen)), operations(lambda: policy.act(seen))
    assert plain["aten::linear"] - quick["aten::linear"] == 4  # the encoder's layers
    assert quick["aten::_to_copy"] < plain["aten::_to_copy"] / 4


def test_the_static_runtime_gives_torch_s_numbers_for_every_operation_it_is_given(robots):
    robot, rng, met = robots["panda"], np.random.default_rng(0), set()
    static = tracing._static

    def noting(graph, weights):
        met.update(node.kind().split("::")[1] for node in graph.nodes())
        return static(graph, weights)

    torch.manual_seed(0)
    vaes = [make_vae(7, VaeSettings(architecture=kind)) for kind in ("tangent", "plain")]
    for bases, task in product([JointBases(robot), *vaes], ["ball-catch", "pick-place"]):
        for mode in ("unaware", "history"):
            policy, episodes = untrained(robot, bases, 6, task, mode)
            training = TaskTraining(policy, episodes, PpoSettings(), 3, True, (0,))
            with mock.patch.object(tracing, "_static", side_effect=noting) as made:
                explore, act = training._explore, QuickAct(policy)
                act(seen := episodes.reset(rng, 2))
            assert made.call_count == 2
            for rows in (6, 70, 1, 33):
                for weights in policy.parameters():
                    torch.nn.init.normal_(weights, std=0.2)
                seen = Observation(*(np.float32(rng.normal(size=(rows, p.shape[1]))) for p in seen))
                np.testing.assert_array_equal(act(seen), policy.act(seen))
                sizes = len(training.module.log_std), training.module.shape.features
                inputs = [*(torch.randn(rows, size) for size in sizes), *as_tensors(seen)]
                results = []
                for function in (explore, training._exploring):
                    training.noise.manual_seed(rows)
                    with torch.inference_mode():
                        results.append(function(*inputs))
                torch.testing.assert_close(*results, rtol=0, atol=0)
    assert met == set(tracing._STATIC.split())


def test_other_operations_are_traced_without_the_static_runtime():
    x = torch.linspace(0.1, 0.9, 5)
    with mock.patch.object(tracing, "_static", side_effect=AssertionError):
        quick = traced(torch.logit, [], [x])
    assert quick is not torch.logit
    torch.testing.assert_close(quick(x / 2), torch.logit(x / 2), rtol=0, atol=0)


def test_weights_that_start_equal_stay_apart():
    network = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
    network[1].load_state_dict(network[0].state_dict())
    x = torch.ones(3, 2)
    quick = traced(network.forward, [network], [x])
    optimizer = Adam(network.parameters())
    optimizer.weights += np.arange(12, dtype=np.float32)
    torch.testing.assert_close(quick(x), network(x))


def test_numbers_keep_their_precision_in_double_arithmetic():
    def mixed(x):
        return x.double() * 0.1, x / 0.3, x.sum().double() + 0.7

    x = torch.linspace(1, 2, 5)
    torch.testing.assert_close(traced(mixed, [], [x])(x), mixed(x), rtol=0, atol=0)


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


@pytest.mark.parametrize("architecture", ["tangent", "plain"])
def test_a_traced_paired_loss_trains_the_very_same_vaes(architecture):
    settings = BasesSettings(vae=VaeSettings(architecture=architecture), input_noise=0.1)

    def trained(quick):
        torch.manual_seed(0)
        vaes = [make_vae(dof, settings.vae) for dof in (5, 7)]
        logs = [SimpleNamespace(states=[torch.randn(40, 2 * vae.dof).numpy()]) for vae in vaes]
        noise = torch.Generator().manual_seed(1)
        pair = VaePair(vaes, SimpleNamespace(noise=noise, recordings=logs), settings)

        def loss():
            rows = int(torch.randint(8, 40, ()))
            states = [torch.from_numpy(log.states[0][:rows]) for log in logs]
            if quick:
                return pair.paired_loss(states)
            return paired_loss(vaes, states, settings.weights, noise, 0.1)

        pair.minimise(loss, 6)
        if quick:
            with mock.patch.object(vaes[0], "encode", side_effect=AssertionError("not traced")):
                assert loss().requires_grad
        return [vae.state_dict() for vae in vaes]

    torch.testing.assert_close(trained(True), trained(False), rtol=0, atol=0)
