"""A policy traced into one ONNX graph in the real arm's units, and checked against torch."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from torch import Tensor, nn

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.robots.robot import Robot
from envs.task import Task
from orchestrator.errors import BadInputError
from pipelines.evaluate import play
from rllib_models.policy.policy import Policy, as_tensors

_OUTPUTS = ["joint_command", "switches"]
#: How far the graph's outputs may be from torch's, in rad/s.
_TOLERANCE = 1e-3
_CHECKED_EPISODES = 8


class InRealUnits(nn.Module):
    """The policy on real seconds, and on real joint values, which differ where a joint slides."""

    def __init__(self, policy: Policy, robot: Robot, time_scale: float) -> None:
        super().__init__()
        self.policy = policy
        position = torch.tensor(robot.joint_scale, dtype=torch.float32)
        velocity = position / time_scale
        #: What each real input is multiplied by.
        self.units = {
            "joint_position": position,
            "joint_velocity": velocity,
            "task": torch.ones(1),
            "delay": torch.full((1,), time_scale),
            "travel": position,
            "mean_travel": position,
            "last_command": velocity,
        }

    def forward(self, *observation: Tensor) -> tuple[Tensor, Tensor]:
        named = zip(Observation._fields, observation, strict=True)
        action = self.policy(*(real * self.units[name] for name, real in named))
        velocity = self.units["joint_velocity"]
        return action[:, : len(velocity)] / velocity, action[:, len(velocity) :]


def traced(
    policy: Policy, task: type[Task], robot: Robot, time_scale: float, longest_delay: int
) -> onnx.ModelProto:
    """Tracing freezes whatever is not a torch operation, so the graph is tried on other inputs."""
    real = InRealUnits(policy, robot, time_scale).eval()
    seen = _seen_in_play(policy, task, robot, longest_delay)
    inputs = {name: part / real.units[name] for name, part in seen.items()}
    names, file = [*inputs, *_OUTPUTS], io.BytesIO()
    try:
        # The tracing exporter is deprecated, but needs no further package.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                real,
                tuple(part[:2] for part in inputs.values()),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=_OUTPUTS,
                dynamic_axes={name: {0: "batch"} for name in names},
                dynamo=False,
            )
        model = onnx.load_from_string(file.getvalue())
        for rows in (slice(-2, None), slice(-1, None), slice(None)):
            _compare(model, real, {name: part[rows] for name, part in inputs.items()})
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise BadInputError(
            f"{type(policy.bases).__name__} cannot be written as ONNX: {reason}. Bases must"
            " compute with torch operations alone, and not branch on their inputs"
        ) from None
    return model


def _seen_in_play(
    policy: Policy, task: type[Task], robot: Robot, longest_delay: int
) -> dict[str, Tensor]:
    """Each field of every observation in a few episodes, step after step."""
    seen: list[list[Tensor]] = []

    def act(observation: Observation) -> np.ndarray:
        seen.append([part.clone() for part in as_tensors(observation)])
        return policy.act(observation)

    delays = np.resize(np.arange(longest_delay, -1, -1), _CHECKED_EPISODES)
    play(
        act, Delayed(Environment(task, robot, _CHECKED_EPISODES)), np.random.default_rng(0), delays
    )
    return dict(zip(Observation._fields, map(torch.cat, zip(*seen, strict=True)), strict=True))


@torch.no_grad()
def _compare(model: onnx.ModelProto, real: InRealUnits, inputs: dict[str, Tensor]) -> None:
    feed = {entry.name: inputs[entry.name].numpy() for entry in model.graph.input}
    with np.errstate(all="ignore"):
        outputs = ReferenceEvaluator(model).run(None, feed)
    error = np.abs(np.hstack(list(outputs)) - np.hstack(real(*inputs.values()))).max()
    if not error <= _TOLERANCE:
        raise ValueError(f"its traced graph is {error:.2g} rad/s off on other inputs")
