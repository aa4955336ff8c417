"""Reaching trajectories of one robot, and their form as a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from envs.robots.arm import Arm


def state_columns(arm: Arm) -> list[str]:
    """The names of a state's columns, with their units."""
    units = [(joint.name, "rad" if joint.kind == "hinge" else "m") for joint in arm.joints]
    return [f"{name}.position_{unit}" for name, unit in units] + [
        f"{name}.velocity_{unit}_s" for name, unit in units
    ]


@dataclass(frozen=True)
class Recording:
    """For each goal, the sample times and the states: joint positions, then joint velocities."""

    columns: list[str]
    times: list[np.ndarray]
    states: list[np.ndarray]

    @property
    def dof(self) -> int:
        return len(self.columns) // 2

    def scaled(self, joint_scale: np.ndarray) -> "Recording":
        return Recording(
            self.columns, self.times, [s * np.tile(joint_scale, 2) for s in self.states]
        )

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(np.vstack(self.states, dtype=np.float32), columns=self.columns)
        lengths = [len(times) for times in self.times]
        frame.insert(0, "trajectory", np.repeat(np.arange(len(lengths)), lengths))
        frame.insert(1, "time_s", np.concatenate(self.times))
        return frame

    @staticmethod
    def from_frame(frame: pd.DataFrame) -> "Recording":
        columns = list(frame.columns[2:])
        starts = np.flatnonzero(np.diff(frame["trajectory"])) + 1
        times = np.split(frame["time_s"].to_numpy(), starts)
        return Recording(columns, times, np.split(frame[columns].to_numpy(np.float32), starts))


def interpolate(at: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Every column of `values`, sampled at `times`, read off at `at`."""
    return np.column_stack([np.interp(at, times, column) for column in values.T])
