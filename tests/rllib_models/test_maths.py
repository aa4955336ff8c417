import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.distributions import Normal
from torch.distributions import kl_divergence as torch_kl

from rllib_models.adam import Adam
from rllib_models.bases.losses import kl_divergence, paired_loss, soft_dtw_divergence
from rllib_models.bases.vae import make_vae
from rllib_models.identify.universal import UniversalPolicy, UniversalShape
from rllib_models.networks import RunningMoments
from rllib_models.ppo.actor_critic import ActorCritic, Minibatch, log_probability
from rllib_models.ppo.gradient import PpoGradient
from rllib_models.ppo.kernels import activate
from rllib_models.ppo.training import advantages
from rllib_models.settings import LossWeights, VaeSettings


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_advantages_worked_out_on_paper():
    errors = torch.tensor([[1.0], [-0.5], [1.0]])
    assert advantages(errors, 0.25).flatten().tolist() == [0.9375, -0.25, 1.0]
    ending_at_the_second_step = torch.tensor([[0.25], [0.0], [0.25]])
    assert advantages(errors, ending_at_the_second_step).flatten().tolist() == [0.875, -0.5, 1.0]


def embedded_policy():
    sizes = {"state": 2, "memory": 0, "parameters": 3, "embedding_dim": 1, "actions": 2}
    return UniversalPolicy(UniversalShape(settings={}, context="embedding", embedding={}, **sizes))


def actor_critic(*hidden):
    return lambda: ActorCritic(4, 2, 2, hidden, -0.3)


# The second is wide enough for its products to be taken in halves.
@pytest.mark.parametrize("make", [actor_critic(8, 7, 5), actor_critic(64, 128), embedded_policy])
def test_ppos_gradient_matches_autograd(make):
    module, obs, actions = make(), torch.randn(200, 6), torch.randn(200, 2)
    torch.nn.init.normal_(module.actor[-1].weight)
    module.critic[2].requires_grad_(False)
    inputs = module.inputs(obs)
    normal = Normal(module.actor(inputs.actor), module.log_std.exp())
    logp = normal.log_prob(actions).sum(1)
    batch = Minibatch(obs, actions, logp.detach() + 0.3 * torch.randn(200), *torch.randn(2, 200))
    ratio = (logp - batch.action_logp).exp()
    gain = torch.min(ratio * batch.advantages, ratio.clamp(0.8, 1.2) * batch.advantages)
    errors = module.critic(inputs.critic)[:, 0] - batch.value_targets
    loss = (0.5 * errors**2 - gain - 0.01 * normal.entropy().sum(1)).mean() + (inputs.loss or 0)
    adam = Adam(module.parameters())
    gradient, expected = PpoGradient(module), torch.autograd.grad(loss, adam.parameters)
    for _ in range(2):
        gradient.fill([column.numpy() for column in batch], clip=0.2, entropy=0.01)
        torch.testing.assert_close(
            torch.tensor(adam.gradient), torch.cat([part.flatten() for part in expected])
        )
        adam.step(0)


def test_the_compiled_silu_matches_torchs_however_large_its_input():
    x = torch.cat([torch.linspace(-30, 30, 6001), torch.tensor([-1e30, -1e3, 1e3, 1e30])])
    expected = torch.nn.functional.silu(x.requires_grad_())
    values, slopes = x.detach()[None].clone(), torch.empty(1, len(x))
    activate(values.numpy(), torch.zeros(len(x)).numpy(), slopes.numpy())
    torch.testing.assert_close(values[0], expected.detach())
    torch.testing.assert_close(slopes[0], torch.autograd.grad(expected.sum(), x)[0])


@pytest.mark.parametrize("cycling", [False, True])
def test_adam_matches_torchs(cycling):
    theirs = torch.nn.Parameter(torch.randn(50))
    ours = torch.nn.Parameter(theirs.detach().clone())
    adam, reference = Adam([ours], epsilon=1e-5), torch.optim.Adam([theirs], 0.01, eps=1e-5)
    schedule = cycling and torch.optim.lr_scheduler.OneCycleLR(reference, 0.01, 31, pct_start=0.2)
    for step in range(30):
        theirs.grad = torch.randn(50) * torch.logspace(-7, 1, 50)
        reference.step()
        share = adam.one_cycle(step, 31, 0.2) if cycling else 1
        adam.descend(ours @ theirs.grad, 0.01 * share)
        if schedule:
            schedule.step()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(adam.state, reference.state[theirs])


def test_gaussian_terms_match_torch_distributions():
    mean, action, log_std = torch.randn(5, 3), torch.randn(5, 3), torch.randn(3)
    normal = Normal(mean, log_std.exp())
    torch.testing.assert_close(
        log_probability(action, mean, log_std), normal.log_prob(action).sum(1)
    )
    torch.testing.assert_close(
        kl_divergence(mean, log_std), torch_kl(normal, Normal(0, 1)).sum(1).mean()
    )


def test_running_moments_equal_those_of_all_rows():
    rows, moments = 3 * torch.randn(100, 2) + torch.arange(100)[:, None], RunningMoments(2)
    for part in rows.split([7, 60, 33]):
        moments.update(part)
    torch.testing.assert_close(moments.mean, rows.mean(0))
    torch.testing.assert_close(moments.variance, rows.var(0, correction=0))


def test_equation_4_6_worked_out_on_paper():
    class Scaling:
        def __init__(self, gain):
            self.encode = lambda x: (gain * x, torch.zeros(1))
            self.decode = lambda z: z + 1

    weights = LossWeights(kl=0.1, similarity=2, cross=3)
    states = [torch.tensor([[1.0]]), torch.tensor([[2.0]])]
    # The latents are 1 and 4, which decode to 2 and 5.
    own, kl, similarity, cross = 1**2 + 3**2, 0.5 + 8, 3**2, 4**2 + 0**2
    expected = own + 0.1 * kl + 2 * similarity + 3 * cross
    assert paired_loss([Scaling(1), Scaling(2)], states, weights, None).item() == pytest.approx(
        expected
    )


def test_soft_dtw_divergence_matches_the_recursion():
    def soft_dtw(x, y, gamma=0.5):
        cost = np.full((len(x) + 1, len(y) + 1), np.inf)
        cost[0, 0] = 0
        for i, j in np.ndindex(len(x), len(y)):
            before = np.array([cost[i, j], cost[i + 1, j], cost[i, j + 1]])
            cost[i + 1, j + 1] = ((x[i] - y[j]) ** 2).sum() - gamma * np.logaddexp.reduce(
                -before / gamma
            )
        return cost[-1, -1]

    x, y = torch.randn(4, 2).numpy(), torch.randn(6, 2).numpy()
    expected = soft_dtw(x, y) - (soft_dtw(x, x) + soft_dtw(y, y)) / 2
    found = soft_dtw_divergence(0.5)(torch.tensor(x[None]), torch.tensor(y[None]))
    assert found.item() == pytest.approx(expected, rel=1e-4)


def test_tangent_latent_velocity_is_the_derivative_of_latent_position():
    vae = make_vae(5, VaeSettings())
    torch.nn.init.normal_(vae.encoder.bend[-1].weight, std=0.3)
    position, velocity = torch.randn(8, 5), torch.randn(8, 5)
    z, rate = torch.func.jvp(vae.encoder, (position,), (velocity,))
    latent, _ = vae.encode(torch.cat([position, velocity], dim=1))
    torch.testing.assert_close(latent, torch.cat([z, rate / 1.5], dim=1), atol=0.01, rtol=0.02)


def test_soft_dtw_leaves_torch_on_one_thread_where_numba_may_use_more():
    script = """
import torch
from rllib_models.bases.losses import soft_dtw_divergence
torch.set_num_threads(1)
soft_dtw_divergence(0.1)(torch.rand(2, 3, 1), torch.rand(2, 4, 1))
print(torch.get_num_threads())
"""
    variables = os.environ | {"NUMBA_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert printed.strip() == "1"
