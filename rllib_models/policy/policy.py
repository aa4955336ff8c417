"""A policy: output base ∘ task module ∘ input base. To transfer is to change the bases."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.episodes.offsets import named_parts, squashed_offsets
from envs.robots.arm import Arm
from envs.robots.parts import Vector, as_vector
from envs.workspace import CONTROL_PERIOD
from rllib_models.bases.interface import Bases
from rllib_models.policy.task_module import DelayMode, ModuleShape, TaskModule
from rllib_models.settings import ModuleSettings
from rllib_models.tracing import traced

#: How far the commands in flight move the shared state is squashed at these scales.
_TRAVEL_SCALES = (0.15, 2.0)
#: While exploring, no approach slows the tool below this, in m/s. An action that has no effect
#: teaches nothing, and is free to drift.
_EXPLORING_SPEED = 0.08


def as_tensors(observation: Observation) -> list[Tensor]:
    return [torch.from_numpy(part) for part in observation]


class Policy(nn.Module):
    """Maps the fields of an `Observation`, in order, to joint velocities and switches."""

    speeds: Tensor
    #: Each (2, 1, joints), with a row for going down and a row for going up: the joints' limits
    #: over the control period, and the least and the most that a bound on the velocity can be.
    ends: Tensor
    least: Tensor
    most: Tensor

    def __init__(self, bases: Bases, task_module: TaskModule, arm: Arm) -> None:
        super().__init__()
        self.bases = bases
        self.task_module = task_module
        ends = torch.tensor([joint.range for joint in arm.joints]).T[:, None] / CONTROL_PERIOD
        speeds, down = torch.tensor([joint.speed for joint in arm.joints]), torch.eye(2)[0]
        self.register_buffer("speeds", speeds)
        self.register_buffer("ends", ends.contiguous())
        self.register_buffer("least", -down[:, None, None] * speeds)
        self.register_buffer("most", self.least + speeds)

    def forward(self, *observation: Tensor) -> Tensor:
        features = module_features(self.task_module.shape, self.bases, observation)
        return self.robot_action(self.task_module(features), observation, exploring=False)

    def robot_action(
        self, action: Tensor, observation: Sequence[Tensor], exploring: bool = True
    ) -> Tensor:
        """Pass the task module's action through the output base, and keep it within limits."""
        shape = self.task_module.shape
        position, _, task, _, travel, _, _ = observation
        if shape.delay_mode == "history":
            position = position + travel
        velocity = self.bases.output_base(self.task_module.command(action), position)
        if shape.approaches:
            least_limit = _EXPLORING_SPEED if exploring else 0.0
            velocity = velocity * self.task_module.speed_share(action, task, least_limit)
        # Slowing all joints together keeps the tool's direction; clipping each would bend it.
        velocity = velocity / (velocity.abs() / self.speeds).amax(dim=1, keepdim=True).clamp(min=1)
        to_ends = torch.sub(self.ends, position, alpha=1 / CONTROL_PERIOD)
        velocity = velocity.clamp(*to_ends.clamp(self.least, self.most).unbind())
        if not shape.switches:
            return velocity
        return torch.cat([velocity, action[..., shape.commands :]], 1)

    def quickened(
        self, function: Callable[..., Any], examples: Sequence[Tensor]
    ) -> Callable[..., Any]:
        """A `function` of this policy's weights for inference mode: traced, if the bases allow."""
        return traced(function, [self], examples) if self.bases.exportable else function

    @torch.inference_mode()
    def act(self, observation: Observation) -> np.ndarray:
        """The deterministic action, from the mean latent."""
        return self(*as_tensors(observation)).numpy()


class QuickAct:
    """`policy.act` for playing many steps. Its first call traces the policy."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._forward: Callable[..., Tensor] | None = None

    @torch.inference_mode()
    def __call__(self, observation: Observation) -> np.ndarray:
        tensors = as_tensors(observation)
        if self._forward is None:
            self._forward = self._policy.quickened(self._policy.forward, tensors)
        return self._forward(*tensors).numpy()


def task_features(shape: ModuleShape, task: Tensor) -> Tensor:
    """The task's observation, followed by its offsets squashed at several scales."""
    if not shape.offsets:
        return task
    squashed = squashed_offsets(named_parts(task, shape.layout), shape.offsets, torch)
    return torch.cat([task, *chain(*zip(*squashed, strict=True))], dim=-1)


def module_features(
    shape: ModuleShape,
    bases: Bases,
    observation: Sequence[Tensor],
    noise: torch.Generator | None = None,
) -> Tensor:
    """What the task module sees. Nothing about the joints reaches it but through the input base."""
    position, velocity, task, delay, travel, mean_travel, last_command = observation
    if shape.delay_mode == "history":
        state, then, now, between = bases.history_states(
            (position, velocity), (position + travel, last_command), position + mean_travel, noise
        )
        moved = [torch.tanh((now - then) / scale) for scale in _TRAVEL_SCALES]
        of_delay = [delay, *moved, between - then]
    else:
        state = bases.input_base(position, velocity, noise)
        of_delay = [delay] if shape.delay_mode == "aware" else []
    return torch.cat([state, task_features(shape, task), *of_delay], dim=1)


def new_task_module(
    environment: Environment, bases: Bases, settings: ModuleSettings, delay_mode: DelayMode
) -> TaskModule:
    """An untrained module that fits the task and the bases."""
    centre, scale = bases.command_range()
    observation = as_tensors(Delayed(environment).reset(np.random.default_rng(0)))
    approaches = environment.task.approaches if settings.offset_features else ()
    shape = ModuleShape(
        settings=settings,
        delay_mode=delay_mode,
        layout=tuple(environment.layout.items()),
        offsets=environment.task.offsets if settings.offset_features else (),
        approaches=approaches,
        tip_velocities=_tip_velocities(environment, bases) if approaches else (),
        state=bases.input_base(observation[0], observation[1]).shape[1],
        features=0,
        privileged=0,
        commands=len(centre),
        switches=len(environment.task.switches),
    )
    sizes = {
        "features": module_features(shape, bases, observation).shape[1],
        "privileged": task_features(shape, observation[2]).shape[1] + 1,
    }
    module = TaskModule(shape.model_copy(update=sizes))
    module.command_centre.copy_(centre)
    module.command_scale.copy_(scale)
    return module


@torch.no_grad()
def _tip_velocities(environment: Environment, bases: Bases) -> tuple[Vector, ...]:
    """What one unit of each command adds to the tip's velocity, averaged over the start poses."""
    simulation, (centre, scale) = environment.simulation, bases.command_range()
    position = torch.tensor(simulation.joint_position, dtype=torch.float32)

    def tip_velocity(command: Tensor) -> np.ndarray:
        joint_velocity = bases.output_base(command.expand(len(position), -1), position)
        return simulation.tip_velocity(joint_velocity.numpy()).mean(axis=0)

    return tuple(
        as_vector((tip_velocity(centre + unit) - tip_velocity(centre - unit)) / 2)
        for unit in scale.diag()
    )
