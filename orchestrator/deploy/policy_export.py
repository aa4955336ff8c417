"""A composed policy as one ONNX file, and the JSON that says how to feed it and build its scene."""

import json
import re
from typing import Any

import numpy as np

from envs.robots.robot import Robot
from envs.simulation.true_size import FORCE_LIMIT, FORCE_SECONDS
from envs.workspace import CONTROL_PERIOD
from orchestrator.deploy.onnx_graph import traced
from orchestrator.deploy.real_frame import frame_mapping
from orchestrator.deploy.real_limits import within_real_limits
from orchestrator.deploy.real_scene import RealScene
from orchestrator.deploy.real_time import time_scale_of
from orchestrator.errors import BadInputError
from orchestrator.store.steps import FORMAT_VERSION
from orchestrator.transfer.results import Run
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs

_MEANINGS = {
    "joint_position": "as sensed, in the order of `joints`",
    "joint_velocity": "as sensed, per second",
    "task": "the parts of `task_observation` end to end, in the task frame and its time; see"
    " `frames`",
    "delay": "the age of those readings in seconds: a whole number of control periods",
    "travel": "the sum of the commands sent during the delay, times the control period",
    "mean_travel": "the mean of that sum after each control period of the delay",
    "last_command": "the latest command sent; zero if there is no delay",
}
_AXES = ("task", "method", "source", "target", "stage", "seed", "setup", "grid")


def export_policy(run: Run, selection: Selection, trust_code: bool = False) -> dict[str, bytes]:
    """The contents of `policy.onnx` and `policy.json`, by name."""
    (cell,) = selection.cells(run).to_dict("records")
    with StepInputs.of(run.store, run.manifests[cell["key"]], trust_code) as given:
        if not given.body.bases.exportable:
            raise BadInputError(
                f"a {cell['method']} policy's bases compute outside torch, as when they solve the"
                " arm's kinematics, and ONNX cannot hold that; choose another --method"
            )
        return _files(given, cell, _longest_delay(run, cell["key"]), run)


def _files(
    given: StepInputs, cell: dict[Any, Any], longest_delay: int, run: Run
) -> dict[str, bytes]:
    task, robot, module = given.task, given.robot, given.trained.module
    time_scale = time_scale_of(task, robot)
    period, delay = CONTROL_PERIOD / time_scale, given.settings["delay"]
    success = {"delay_s": round(delay * period, 6), "rate": cell["success_rate"]}
    body, module, rate = within_real_limits(
        task, given.body, module, time_scale, delay, cell["seed"]
    )
    if rate is not None:
        success["rate_within_real_limits"] = rate
    model = traced(body.policy(module), task, body.robot, time_scale, longest_delay)
    scene = RealScene(task, robot, time_scale)
    description = {
        "format_version": FORMAT_VERSION,
        **{name: cell[name] for name in _AXES},
        "sweep": {key: cell[key] for key in run.record.sweep},
        "control_rate_hz": time_scale / CONTROL_PERIOD,
        "episode": {"steps": task.steps, "seconds": round(task.steps * period, 6)},
        "joints": _joints(robot),
        "home": (np.array(robot.home) / robot.joint_scale).tolist(),
        "inputs": {entry.name: _MEANINGS[entry.name] for entry in model.graph.input},
        "task_observation": dict(module.shape.layout),
        "task_observation_parts": scene.observation(),
        "outputs": {
            "joint_command": "joint velocities to ramp to over the next control period",
            "switches": "one for each name in `switches`; on if positive",
        },
        "switches": task.switches,
        "delay": {"mode": cell["delay_mode"], "longest_s": round(longest_delay * period, 6)},
        "approaches": [approach._asdict() for approach in module.shape.approaches],
        "force_stop": {
            "newtons": FORCE_LIMIT,
            "seconds": FORCE_SECONDS,
            "in_simulation": robot.setup.true_size,
        },
        "frames": frame_mapping(robot)
        | {
            "time_scale": time_scale,
            "time_formula": "task_seconds = time_scale * seconds",
            "velocity_formula": "task_velocity = scale / time_scale * rotation @ base_velocity",
        },
        "scene": scene.description(),
        "success_rate_in_simulation": success,
    }
    return {"policy.onnx": model.SerializeToString(), "policy.json": _json(description)}


def _joints(robot: Robot) -> list[dict[str, Any]]:
    """Only at true size did the policy learn to live with acceleration limits."""
    real = robot.arm.scaled(1 / robot.scale)
    return [
        {
            "name": joint.name,
            "unit": "rad" if joint.kind == "hinge" else "m",
            "range": joint.range,
            "speed": joint.speed,
            "acceleration": acceleration if robot.setup.true_size else None,
        }
        for joint, acceleration in zip(real.joints, robot.acceleration, strict=True)
    ]


def _longest_delay(run: Run, key: str) -> int:
    manifest = run.manifests[key]
    while "longest_delay" not in manifest.settings:
        manifest = run.manifests[manifest.inputs["module"]]
    return manifest.settings["longest_delay"]


def _json(description: dict[str, Any]) -> bytes:
    """With each list of numbers on one line. No string can match: none holds a line break."""
    text = json.dumps(description, indent=1)
    return re.sub(r"\[\n[-+.,e\d\s]+\]", lambda m: json.dumps(json.loads(m[0])), text).encode()
