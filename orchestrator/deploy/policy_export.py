"""A composed policy as one ONNX file, and the JSON that says how to feed it."""

import io
import json
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from envs.episodes.delay import Delayed, Observation
from envs.episodes.environment import Environment
from envs.workspace import CONTROL_PERIOD
from orchestrator.deploy.real_frame import frame_mapping
from orchestrator.errors import BadInputError
from orchestrator.store.steps import FORMAT_VERSION
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from rllib_models.policy.policy import Policy, as_tensors

_MEANINGS = {
    "joint_position": "as sensed, in the order of `joints`",
    "joint_velocity": "as sensed, per second",
    "task": "the parts of `task_observation` end to end, as sensed, in the task frame",
    "delay": "the age of those readings in seconds: a whole number of control periods",
    "travel": "the sum of the commands sent during the delay, times the control period",
    "mean_travel": "the mean of that sum after each control period of the delay",
    "last_command": "the latest command sent; zero if there is no delay",
}


class _RealUnits(nn.Module):
    """The policy on the real arm's joint values, which differ from ours if a joint slides."""

    def __init__(self, policy: Policy, joint_scale: np.ndarray) -> None:
        super().__init__()
        self.policy = policy
        self.scale = torch.tensor(joint_scale, dtype=torch.float32)

    def forward(self, *observation: Tensor) -> tuple[Tensor, Tensor]:
        named = zip(Observation._fields, observation, strict=True)
        action = self.policy(*(x if n in ("task", "delay") else x * self.scale for n, x in named))
        return action[:, : len(self.scale)] / self.scale, action[:, len(self.scale) :]


def export_policy(run: Run, selection: Selection, trust_code: bool = False) -> dict[str, bytes]:
    (cell,) = selection.cells(run).to_dict("records")
    if cell["method"] in ("cartesian", "bam"):
        raise BadInputError(
            f"a {cell['method']} policy solves the arm's kinematics at each step, which ONNX"
            " cannot; choose --method latent, scratch or naive"
        )
    with StepInputs.of(run.store, run.manifests[cell["key"]], trust_code) as given:
        return _files(run, cell, given)


def _files(run: Run, cell: dict[Any, Any], given: StepInputs) -> dict[str, bytes]:
    robot, policy = given.robot, given.policy
    example = as_tensors(Delayed(Environment(given.task, robot, 2)).reset(np.random.default_rng(0)))
    inputs, outputs, model = list(Observation._fields), ["joint_command", "switches"], io.BytesIO()
    # The tracing exporter is deprecated, but needs no further package.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _RealUnits(policy, robot.joint_scale).eval(),
            tuple(example),
            model,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in inputs + outputs},
            dynamo=False,
        )
    used = [entry.name for entry in onnx.load_from_string(model.getvalue()).graph.input]
    description = {
        "format_version": FORMAT_VERSION,
        **{name: cell[name] for name in ("task", "method", "source", "target", "stage", "seed")},
        "control_rate_hz": 1 / CONTROL_PERIOD,
        "joints": _joints(given),
        "inputs": {name: _MEANINGS[name] for name in used},
        "task_observation": dict(policy.task_module.shape.layout),
        "outputs": {
            "joint_command": "joint velocities to ramp to over the next control period",
            "switches": "one for each name in `switches`; on if positive",
        },
        "switches": given.task.switches,
        "delay": {
            "mode": cell["delay_mode"],
            "longest_s": round(_longest_delay(run, cell["key"]) * CONTROL_PERIOD, 6),
        },
        "frames": frame_mapping(robot),
        "home": (np.array(robot.home) / robot.joint_scale).tolist(),
        "success_rate_in_simulation": {"delay_s": cell["delay_s"], "rate": cell["success_rate"]},
    }
    return {
        "policy.onnx": model.getvalue(),
        "policy.json": json.dumps(description, indent=1).encode(),
    }


def _joints(given: StepInputs) -> list[dict[str, Any]]:
    real = given.robot.arm.scaled(1 / given.robot.scale)
    return [
        {
            "name": j.name,
            "unit": "rad" if j.kind == "hinge" else "m",
            "range": j.range,
            "speed": j.speed,
        }
        for j in real.joints
    ]


def _longest_delay(run: Run, key: str) -> int:
    manifest = run.manifests[key]
    while "longest_delay" not in manifest.settings:
        manifest = run.manifests[manifest.inputs["module"]]
    return manifest.settings["longest_delay"]
