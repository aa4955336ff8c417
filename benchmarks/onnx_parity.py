"""An exported policy beside the table: its success in closed loop, and its distance from torch.

python benchmarks/onnx_parity.py RUN TASK SOURCE TARGET DELAY

Where the export has a faster clock, it also has lower speed limits than the table's policy.
"""

import runpy
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from envs.episodes.delay import Observation, delay_steps
from orchestrator.deploy.policy_export import export_policy
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.evaluate import episode_chunks, play
from pipelines.settings import EvaluationSettings

Controller = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "control_loop.py"))[
    "Controller"
]


def main(location: str, task: str, source: str, target: str, delay: float) -> None:
    selection = Selection(task, source, target, delay_s=delay)
    run = selection.find(location)
    (cell,) = selection.cells(run).itertuples()
    given = StepInputs.of(run.store, run.manifests[cell.key])
    policy, differences, successes = given.policy, [], 0

    def act(controller: Any, observation: Observation) -> np.ndarray:
        position, velocity, sensed = observation[:3]
        command, switches = controller.step(position, velocity * faster, sensed)
        command = command / faster
        differences.append(np.abs(command - policy.act(observation)[:, : command.shape[1]]).max())
        return np.hstack([command, switches])

    with tempfile.TemporaryDirectory() as folder:
        for name, content in export_policy(run, selection).items():
            Path(folder, name).write_bytes(content)
        faster = Controller(Path(folder)).about["frames"]["time_scale"]
        chunks = episode_chunks(
            given.task, given.robot, cell.episodes, cell.seed, EvaluationSettings()
        )
        for delayed, rng in chunks:
            controller = Controller(Path(folder), delay / faster)
            play(partial(act, controller), delayed, rng, delay_steps(delay))
            successes += delayed.environment.success().sum()
    print(
        f"table {cell.successes}, ONNX {successes} of {cell.episodes};"
        f" differs by {max(differences):.1e} rad/s"
    )


if __name__ == "__main__":
    main(*sys.argv[1:5], float(sys.argv[5]))
