"""Drives an arm with an exported policy, using only onnxruntime and NumPy.

    python examples/control_loop.py EXPORTED_FOLDER

As it stands it drives a pretend arm, and no real arm has run it. For yours, write a `Driver`.
"""

import json
import sys
from collections import deque
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import onnxruntime

#: About how many position targets the arm is sent each second.
SERVO_RATE = 200
#: Readings may be this many seconds older than the delay that the policy is told of.
SPARE_AGE = 0.1
#: What stands in for the keys that a policy.json of format 1 lacks.
FORMAT_1 = {"episode": {"steps": 10}, "force_stop": {"newtons": 50.0, "seconds": 0.02}}


class Reading(NamedTuple):
    #: When the oldest of these was measured, on the driver's clock.
    time: float
    position: np.ndarray
    velocity: np.ndarray
    #: The parts of `task_observation`, end to end; see `Controller.to_task_frame`.
    task: np.ndarray
    #: On the tool, in newtons, less its weight. This one must not be delayed.
    force: float


class Driver(Protocol):
    """An arm and its sensors. Joints are in the order and units of `joints` in policy.json."""

    def wait_until(self, seconds: float) -> float:
        """Sleep until the clock shows `seconds`, if it does not yet, and return what it shows."""

    def read(self) -> Reading:
        """The latest measurements, at once."""

    def send(self, target: np.ndarray, velocity: np.ndarray, switches: np.ndarray) -> None:
        """Joint positions to follow, how fast they are changing, and the switches."""

    def stop(self) -> None:
        """Hold the joints where they now are, which releases any force, and leave the switches."""


class SafetyStopError(RuntimeError):
    """The arm was stopped before the episode's end."""


class Controller:
    """Keeps the record of sent commands that a `history` policy needs. Use one for each episode."""

    def __init__(self, folder: Path, delay_s: float = 0.0) -> None:
        self.about = FORMAT_1 | json.loads((folder / "policy.json").read_text(encoding="utf-8"))
        self.period = 1 / self.about["control_rate_hz"]
        self._session = onnxruntime.InferenceSession(folder / "policy.onnx")
        self._steps = round(delay_s / self.period)
        self.delay_s = self._steps * self.period
        self._sent: deque[np.ndarray] = deque(maxlen=self._steps)

    def to_task_frame(self, point: np.ndarray) -> np.ndarray:
        """From metres in the real arm's base frame."""
        frames = self.about["frames"]
        return frames["scale"] * point @ np.array(frames["rotation"]).T + frames["translation"]

    def to_task_velocity(self, velocity: np.ndarray) -> np.ndarray:
        """From metres per second in the real arm's base frame."""
        frames = self.about["frames"]
        return frames["scale"] / frames["time_scale"] * velocity @ np.array(frames["rotation"]).T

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
            "delay": np.full((len(position), 1), self.delay_s),
            "travel": travelled[-1],
            "mean_travel": travelled.sum(axis=0) / max(self._steps, 1),
            "last_command": sent[-1],
        }
        feed = {name: known[name].astype(np.float32) for name in self.about["inputs"]}
        command, switches = self._session.run(None, feed)
        self._sent.append(command)
        return command, switches > 0


class Guard:
    """Reads the driver, and raises `SafetyStopError` if it is not safe to go on."""

    def __init__(self, driver: Driver, controller: Controller) -> None:
        self._driver, self._oldest = driver, controller.delay_s + SPARE_AGE
        self._limit = controller.about["force_stop"]
        self._pressed_since = np.inf

    def read_at(self, due: float) -> Reading:
        now, reading = self._driver.wait_until(due), self._driver.read()
        if not np.isfinite(np.hstack(reading)).all():
            raise SafetyStopError("a reading is not a number")
        if now - reading.time > self._oldest:
            raise SafetyStopError(f"the readings are {now - reading.time:.2f} s old")
        if now - due > SPARE_AGE:
            raise SafetyStopError(f"the loop is {now - due:.2f} s behind")
        pressed = reading.force > self._limit["newtons"]
        self._pressed_since = min(self._pressed_since, now) if pressed else np.inf
        if now - self._pressed_since > self._limit["seconds"] - 1e-9:
            raise SafetyStopError(f"the tool is pressing with {reading.force:.0f} N")
        return reading


def run_episode(controller: Controller, driver: Driver) -> None:
    """Play one episode, from where the arm rests. However it ends, the arm is stopped.

    Through each control period the velocity ramps from the last command to the new one, and is
    integrated into position targets.
    """
    joints, period = controller.about["joints"], controller.period
    most_change = period * np.array([joint.get("acceleration") or np.inf for joint in joints])
    lower, upper = np.array([joint["range"] for joint in joints]).T
    ticks, guard = round(period * SERVO_RATE), Guard(driver, controller)
    try:
        due = driver.wait_until(-np.inf)
        reading = guard.read_at(due)
        target, last = reading.position, np.zeros(len(joints))
        for _ in range(controller.about["episode"]["steps"]):
            sensed = (part[None] for part in (reading.position, reading.velocity, reading.task))
            (command,), (switches,) = controller.step(*sensed)
            # Shrinking all joints' changes together keeps the tool's direction.
            change = (command - last) / max(1, np.abs((command - last) / most_change).max())
            for tick in range(ticks):
                velocity = last + change * (tick + 0.5) / ticks
                target = np.clip(target + velocity * period / ticks, lower, upper)
                driver.send(target, velocity, switches)
                due += period / ticks
                reading = guard.read_at(due)
            last = last + change
    finally:
        driver.stop()


class PretendArm:
    """Follows its targets exactly, touches nothing, and senses every part of the task as zero."""

    def __init__(self, about: dict) -> None:
        self.position = np.array(about["home"])
        self.velocity = np.zeros_like(self.position)
        self.task = np.zeros(sum(about["task_observation"].values()))
        self.clock = 0.0

    def wait_until(self, seconds: float) -> float:
        """A real driver sleeps here, and its clock is `time.monotonic()`."""
        self.clock = max(self.clock, seconds)
        return self.clock

    def read(self) -> Reading:
        return Reading(self.clock, self.position, self.velocity, self.task, force=0.0)

    def send(self, target: np.ndarray, velocity: np.ndarray, switches: np.ndarray) -> None:
        self.position, self.velocity = target, velocity

    def stop(self) -> None:
        self.velocity = np.zeros_like(self.position)


def main(folder: Path) -> None:
    controller = Controller(folder)
    arm = PretendArm(controller.about)
    run_episode(controller, arm)
    print(f"after {arm.clock:.1f} s the joints are at {arm.position.round(3)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
