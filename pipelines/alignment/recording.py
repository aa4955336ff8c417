"""Recorded motion of one robot, and its form as a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from envs.robots.arm import Arm

if TYPE_CHECKING:
    import pandas as pd

_TIP_COLUMNS = ["tool_x_m", "tool_y_m", "tool_z_m"]
_TOOL_COLUMNS = [*_TIP_COLUMNS, "tool_qx", "tool_qy", "tool_qz", "tool_qw"]
#: In a table, the `trajectory` of the rows that are anchors.
_ANCHOR = -1


def state_columns(arm: Arm) -> list[str]:
    """The names of a state's columns, with their units."""
    units = [(joint.name, "rad" if joint.kind == "hinge" else "m") for joint in arm.joints]
    return [f"{name}.position_{unit}" for name, unit in units] + [
        f"{name}.velocity_{unit}_s" for name, unit in units
    ]


@dataclass(frozen=True)
class Recording:
    """A robot's trajectories: its reaches to the goals of a list, or episodes of free motion."""

    columns: list[str]
    #: For each trajectory, its samples' seconds from its start, shape (N,).
    times: list[np.ndarray]
    #: For each trajectory, joint positions and then joint velocities, shape (N, 2 dof).
    states: list[np.ndarray]
    #: Each trajectory's number in the goal list, rising. None stands for 0, 1, 2 and so on.
    numbers: list[int] | None = None
    #: For each trajectory, the tool's tip and quaternion (x, y, z, w) in the task frame, (N, 7).
    tools: list[np.ndarray] | None = None
    #: Postures that the user matched: a tip in the task frame, then joint positions, (K, 3 + dof).
    anchors: np.ndarray | None = None

    @property
    def dof(self) -> int:
        return len(self.columns) // 2

    @property
    def reach_numbers(self) -> list[int]:
        return list(range(len(self.times))) if self.numbers is None else self.numbers

    def only(self, places: Sequence[int]) -> "Recording":
        """The trajectories at `places` in the lists, under the numbers that they have now."""
        numbers = self.reach_numbers
        return replace(
            self,
            times=[self.times[i] for i in places],
            states=[self.states[i] for i in places],
            numbers=[numbers[i] for i in places],
            tools=self.tools and [self.tools[i] for i in places],
        )

    def scaled(self, joint_scale: np.ndarray) -> "Recording":
        """With each joint's values multiplied by its entry of `joint_scale`."""
        anchors = None if self.anchors is None else self.anchors * [1, 1, 1, *joint_scale]
        states = [states * np.tile(joint_scale, 2) for states in self.states]
        return replace(self, states=states, anchors=anchors)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd  # A dry run imports this module, and has no other use for pandas.

        frame = pd.DataFrame(np.vstack(self.states, dtype=np.float32), columns=self.columns)
        lengths = [len(times) for times in self.times]
        frame.insert(0, "trajectory", np.repeat(self.reach_numbers, lengths))
        frame.insert(1, "time_s", np.concatenate(self.times))
        if self.tools:
            frame[_TOOL_COLUMNS] = np.vstack(self.tools, dtype=np.float32)
        if self.anchors is None:
            return frame
        columns = _TIP_COLUMNS + self.columns[: self.dof]
        anchors = pd.DataFrame(self.anchors.astype(np.float32), columns=columns)
        return pd.concat([frame, anchors.assign(trajectory=_ANCHOR)], ignore_index=True)

    @staticmethod
    def from_frame(frame: "pd.DataFrame") -> "Recording":
        columns = [name for name in frame.columns[2:] if name not in _TOOL_COLUMNS]
        anchors = None
        if (anchored := frame["trajectory"] == _ANCHOR).any():
            anchors = frame.loc[anchored, _TIP_COLUMNS + columns[: len(columns) // 2]].to_numpy()
            frame = frame[~anchored]
        starts = np.flatnonzero(np.diff(frame["trajectory"])) + 1

        def split(names: list[str]) -> list[np.ndarray]:
            return np.split(frame[names].to_numpy(np.float32), starts)

        return Recording(
            columns,
            np.split(frame["time_s"].to_numpy(), starts),
            split(columns),
            frame["trajectory"].iloc[[0, *starts]].tolist(),
            split(_TOOL_COLUMNS) if set(_TOOL_COLUMNS) <= set(frame) else None,
            anchors,
        )


def common_reaches(first: Recording, second: Recording) -> tuple[Recording, Recording]:
    """Both recordings cut to the reaches that both hold, so that they pair by place."""
    _, mine, theirs = np.intersect1d(first.reach_numbers, second.reach_numbers, return_indices=True)
    return first.only(mine.tolist()), second.only(theirs.tolist())


def interpolate(at: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Every column of `values`, sampled at `times`, read off at `at`."""
    return np.column_stack([np.interp(at, times, column) for column in values.T])
