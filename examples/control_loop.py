"""Drives an arm with an exported policy, using only onnxruntime and NumPy.

    python examples/control_loop.py EXPORTED_FOLDER

As it stands it drives a pretend arm. Replace `PretendArm` with your own driver and sensors.
"""

import json
import sys
import time
from collections import deque
from pathlib import Path

import numpy as np
import onnxruntime


class Controller:
    """Keeps the record of sent commands that a `history` policy needs. Use one for each episode."""

    def __init__(self, folder: Path, delay_s: float = 0.0) -> None:
        self.about = json.loads((folder / "policy.json").read_text(encoding="utf-8"))
        self.period = 1 / self.about["control_rate_hz"]
        self._session = onnxruntime.InferenceSession(folder / "policy.onnx")
        self._delay_s = delay_s
        self._steps = round(delay_s / self.period)
        self._sent: deque[np.ndarray] = deque(maxlen=self._steps)

    def to_task_frame(self, point: np.ndarray) -> np.ndarray:
        """From metres in the real arm's base frame. For a velocity, leave out the translation."""
        frames = self.about["frames"]
        return frames["scale"] * point @ np.array(frames["rotation"]).T + frames["translation"]

    def step(
        self, position: np.ndarray, velocity: np.ndarray, task: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Joint velocities and switches. Each array has one row for each arm driven."""
        sent = np.array(self._sent or [np.zeros_like(position)])
        travelled = self.period * np.cumsum(sent, axis=0)
        known = {
            "joint_position": position,
            "joint_velocity": velocity,
            "task": task,
            "delay": np.full((len(position), 1), self._delay_s),
            "travel": travelled[-1],
            "mean_travel": travelled.sum(axis=0) / max(self._steps, 1),
            "last_command": sent[-1],
        }
        feed = {name: known[name].astype(np.float32) for name in self.about["inputs"]}
        command, switches = self._session.run(None, feed)
        self._sent.append(command)
        return command, switches > 0


class PretendArm:
    """Follows its commands exactly, and senses every part of the task as zero."""

    def __init__(self, about: dict) -> None:
        self.position = np.array([about["home"]])
        self.velocity = np.zeros_like(self.position)
        self.task = np.zeros((1, sum(about["task_observation"].values())))

    def send(self, command: np.ndarray, switches: np.ndarray, period: float) -> None:
        self.position, self.velocity = self.position + period * command, command


def main(folder: Path) -> None:
    controller = Controller(folder)
    arm = PretendArm(controller.about)
    start = time.monotonic()
    for step in range(1, 11):
        command, switches = controller.step(arm.position, arm.velocity, arm.task)
        arm.send(command, switches, controller.period)
        print(np.round(command[0], 3))
        time.sleep(max(0, start + step * controller.period - time.monotonic()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
