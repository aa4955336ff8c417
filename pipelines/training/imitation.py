"""The warm start: a new module imitates the task's scripted expert on its source.

This is DAgger (Ross et al., 2011). The expert plays the first round and the module the others,
and the expert says what it would have done in every state that either of them meets.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss, softplus

from envs.episodes.delay import Delayed
from envs.robots.kinematics import pseudo_inverse
from envs.robots.robot import Robot, within
from pipelines.training.settings import ImitationSettings
from rllib_models.adam import Adam
from rllib_models.bases.interface import Bases
from rllib_models.policy.policy import Policy, as_tensors, module_features, task_features
from rllib_models.ppo.training import advantages

#: When commands are compared: what the tool's speed in m/s and rad/s, and the joints', count for.
_TOOL_WEIGHTS, _JOINT_WEIGHT = np.array([1, 1, 1, 0.1, 0.1, 0.1]), 0.005
#: The loss is quadratic in an action's error up to about here, and linear beyond, so that the
#: small commands that line a tool up are fitted as closely as the large ones.
_FINE_ERROR = 0.02
_CRITIC_UPDATES = 300


class Lesson(NamedTuple):
    """A row for each control step."""

    features: Tensor
    privileged: Tensor
    #: The expert's, as the module would have to give them.
    actions: Tensor
    returns: Tensor


def imitate(
    policy: Policy,
    episodes: Delayed,
    longest_delay: int,
    discount: float,
    settings: ImitationSettings,
    seed: tuple[int, ...],
) -> Iterator[dict[str, float]]:
    """Train the policy's module in place. Each round plays `episodes` and yields their figures."""
    module, lessons = policy.task_module, []
    rng = np.random.default_rng(seed)
    noise = torch.Generator().manual_seed(int(rng.integers(2**62)))
    for turn in range(settings.rounds):
        delays = rng.integers(0, longest_delay + 1, episodes.environment.count)
        disturbance = settings.disturbance if turn else None
        lesson, figures = _play(policy, episodes, rng, delays, noise, discount, disturbance)
        lessons.append(lesson)
        if not turn:
            module.update_moments(lesson.features[None], lesson.privileged[None])
            # The fit is too exact to survive a change of units, so later data must not move them.
            module.feature_moments.count.fill_(1e12)
        last = turn == settings.rounds - 1
        everything = Lesson(*map(torch.cat, zip(*lessons, strict=True)))
        _fit_actor(policy, everything, settings, 3 if last else 1, noise)
        if last:
            _fit_critic(policy, lesson, settings, noise)
            module.log_std.data.fill_(settings.log_std)
        yield figures


@torch.no_grad()
def _play(
    policy: Policy,
    episodes: Delayed,
    rng: np.random.Generator,
    delays: np.ndarray,
    noise: torch.Generator,
    discount: float,
    disturbance: float | None,
) -> tuple[Lesson, dict[str, float]]:
    """The module plays, with its commands disturbed, or with no `disturbance` the expert does."""
    module, environment = policy.task_module, episodes.environment
    simulation, shape = environment.simulation, module.shape
    steps, count = environment.task.steps, environment.count
    # Each episode's commands are off by a constant, as another arm's bases would make them, and by
    # fresh noise. Some episodes are disturbed much more than others.
    jolts = torch.randn((steps + 1, count, len(module.log_std)), generator=noise)
    jolts *= (disturbance or 0) * torch.rand((count, 1), generator=noise)
    observation, rows = episodes.reset(rng, delays), []
    for jolt in jolts[1:] + jolts[0] / 2:
        tensors, action = as_tensors(observation), environment.expert_action()
        features = module_features(shape, policy.bases, tensors)
        seen = (episodes.present.task, simulation.joint_position, action, simulation.stops == "")
        rows.append([features, *map(torch.tensor, seen)])
        if disturbance is not None:
            action = policy.robot_action(module(features) + jolt, tensors, exploring=False).numpy()
        observation, reward = episodes.step(action)
        rows[-1].append(torch.from_numpy(reward).float())
    features, present, position, wanted, running, rewards = map(
        torch.stack, zip(*rows, strict=True)
    )
    time_left = torch.linspace(1, 1 / steps, steps)[:, None, None].expand(steps, count, 1)
    privileged = torch.cat([task_features(shape, present), time_left], dim=-1)
    velocity, switches = wanted[running].tensor_split([environment.robot.arm.dof], dim=1)
    commands = commands_for(policy.bases, environment.robot, position[running], velocity)
    commands = within(commands, np.array(shape.settings.action_limit))
    actions = torch.cat([torch.from_numpy(commands), switches.sign()], dim=1).float()
    returns = advantages(rewards, discount)
    figures = {
        "mean_return": float(rewards.sum(dim=0).mean()),
        "success_rate": float(environment.success().mean()),
    }
    return Lesson(features[running], privileged[running], actions, returns[running]), figures


def commands_for(bases: Bases, robot: Robot, position: Tensor, velocity: Tensor) -> np.ndarray:
    """The commands, in units of their range, for which the output base comes nearest to the joint
    `velocity` at `position`, both (N, joints). The tool's free coordinates count most.
    """
    centre, scale = bases.command_range()
    free, dof = robot.setup.free, robot.arm.dof
    tool = (_TOOL_WEIGHTS[:, None] * robot.chain.forward(position.numpy()).jacobian)[:, free]
    joints = np.broadcast_to(_JOINT_WEIGHT * np.eye(dof), (len(position), dof, dof))
    weights = np.concatenate([tool, joints], axis=1)

    def shortfall(actions: np.ndarray) -> np.ndarray:
        answer = bases.output_base(centre + scale * torch.tensor(actions).float(), position.float())
        return weights @ (velocity - answer).numpy()[:, :, None]

    # Gauss-Newton, with the slope that the output base has at rest.
    actions, nudge = np.zeros((len(position), len(centre))), 0.5
    left = shortfall(actions)
    slope = np.concatenate(
        [(left - shortfall(actions + nudge * axis)) / nudge for axis in np.eye(len(centre))], axis=2
    )
    inverse = pseudo_inverse(slope, 1e-8)
    actions = (inverse @ left)[:, :, 0]
    return actions + (inverse @ shortfall(actions))[:, :, 0]


def _fit_actor(
    policy: Policy,
    lesson: Lesson,
    settings: ImitationSettings,
    turns: int,
    noise: torch.Generator,
) -> None:
    """The shared state is blurred, as no two arms' agree exactly."""
    module, shared = policy.task_module, policy.task_module.shape.state
    inputs, commands = module.feature_moments(lesson.features), module.shape.commands
    blur = settings.state_noise / module.feature_moments.deviation[:shared]

    def loss(rows: Tensor) -> Tensor:
        batch, wanted = inputs[rows], lesson.actions[rows]
        batch[:, :shared] += blur * torch.randn((len(rows), shared), generator=noise)
        given = module.actor(batch)
        errors = (given[:, :commands] - wanted[:, :commands]).square().sum(dim=1)
        switches = softplus(-4 * given[:, commands:] * wanted[:, commands:]).sum(dim=1)
        return ((errors + _FINE_ERROR**2).sqrt() + switches).mean()

    _minimise(loss, module.actor, len(inputs), turns * settings.updates, settings, noise)


def _fit_critic(
    policy: Policy, lesson: Lesson, settings: ImitationSettings, noise: torch.Generator
) -> None:
    """So that PPO's first updates follow the reward, and not a random critic."""
    module = policy.task_module
    module.return_moments.update(lesson.returns[:, None])
    inputs = module.normalise(lesson.features, lesson.privileged)
    targets = module.return_moments(lesson.returns[:, None])

    def loss(rows: Tensor) -> Tensor:
        return mse_loss(module.critic(inputs[rows]), targets[rows])

    updates = min(settings.updates, _CRITIC_UPDATES)
    _minimise(loss, module.critic, len(inputs), updates, settings, noise)


def _minimise(
    loss: Callable[[Tensor], Tensor],
    network: torch.nn.Module,
    rows: int,
    updates: int,
    settings: ImitationSettings,
    noise: torch.Generator,
) -> None:
    """Adam on random batches of the `rows`, at a rate that falls linearly to zero."""
    optimizer = Adam(network.parameters())
    for update in range(updates):
        rate = settings.learning_rate * min((update + 1) / 20, 1 - update / updates)
        optimizer.descend(loss(torch.randint(rows, (settings.batch_size,), generator=noise)), rate)
