"""A sheet's clock, reach numbers and joint values, as arrays in seconds, radians and metres."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from envs.robots.arm import Arm
from envs.simulation.reaching import SAMPLE_PERIOD
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.columns import (
    JointColumns,
    clock_column,
    in_degrees,
    in_millimetres,
    joint_columns,
    reach_column,
)
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.sheets import Sheet

#: In seconds; samples further apart than this mean a gap, or a clock in other units.
LONGEST_GAP = 0.5
#: How far past its limit a joint may read, in radians, before the reading is in doubt.
OVERSHOOT = 0.2
TURN = 2 * np.pi


@dataclass(frozen=True)
class Samples:
    """A row for each of the sheet's, with the joints in the arm's order.

    A cell that holds no number is NaN. That is a fault only in a trajectory that is kept.
    """

    sheet: Sheet
    arm: Arm
    columns: JointColumns
    times: np.ndarray
    #: The file's own number of each row's reach or episode, if it has such a column.
    labels: np.ndarray | None
    positions: np.ndarray
    velocities: np.ndarray

    @cached_property
    def noise(self) -> np.ndarray:
        """Each joint's standard deviation of noise, in position and in velocity; shape (2, dof)."""
        if len(self.times) < 4:
            return np.zeros((2, self.arm.dof))
        # Third differences leave little of smooth motion; white noise's have a median of 3 sigma.
        thirds = np.abs(np.diff(np.nan_to_num([self.positions, self.velocities]), 3, axis=1))
        return np.minimum(np.median(thirds, axis=1) / 3, [[0.02], [0.5]])


def read_samples(sheet: Sheet, layout: Layout) -> Samples:
    if sheet.cells.empty:
        raise BadInputError(f"{sheet.path} has no rows of data")
    if repeated := [name for name in sheet.cells.columns[sheet.cells.columns.duplicated()] if name]:
        raise BadInputError(f"{sheet.path} has two columns named {repeated[0]!r}")
    arm = layout.arm
    columns = _by_order(sheet, arm) if sheet.bare else joint_columns(sheet, layout)
    if sheet.sparse:
        sheet = _dense(sheet, columns, layout)
    positions, velocities = (joint_values(sheet, names, layout) for names in columns)
    if not layout.degrees:
        _refuse_degrees(sheet, arm, positions)
    labels = sheet.numbers(column) if (column := reach_column(sheet)) else None
    return Samples(sheet, arm, columns, _times(sheet, layout), labels, positions, velocities)


def joint_values(sheet: Sheet, names: list[str] | list[str | None], layout: Layout) -> np.ndarray:
    """The named columns, one for each joint, in radians or metres. NaN where the name is None."""
    values = np.full((len(sheet.cells), len(names)), np.nan)
    for i, (joint, name) in enumerate(zip(layout.arm.joints, names, strict=True)):
        if name and joint.kind == "hinge":
            degrees = layout.degrees or in_degrees(name)
            values[:, i] = sheet.values(name) * (np.pi / 180 if degrees else 1)
        elif name:
            values[:, i] = sheet.values(name) * (1e-3 if in_millimetres(name) else 1)
    return values


def _by_order(sheet: Sheet, arm: Arm) -> JointColumns:
    if (width := sheet.cells.shape[1]) != 2 * arm.dof:
        raise sheet.complain(
            0, f"it has {width} values, not {arm.dof} positions and as many velocities"
        )
    return JointColumns(list(sheet.cells)[: arm.dof], list(sheet.cells)[arm.dof :])


def _dense(sheet: Sheet, columns: JointColumns, layout: Layout) -> Sheet:
    """The rows that hold the first joint, with joints from other publishers read off at those."""
    filled = [sheet.filled(name) for name in columns.positions]
    kept = filled[0]
    if not kept.any():
        raise BadInputError(f"{sheet.path}: {columns.positions[0]} is empty")
    cells = sheet.cells[kept]
    for own, position, velocity in zip(filled, *columns, strict=True):
        if own[kept].all():
            continue
        times = _times(sheet, layout)
        heard = np.concatenate([[times[kept].min()], times[own], [times[kept].max()]])
        if (silence := np.diff(heard)).max() > LONGEST_GAP:
            row = int(np.argmax(times >= heard[silence.argmax()]))
            raise sheet.complain(
                row, f"nothing gives {position} for the next {silence.max():.3g} s"
            )
        for name in filter(None, (position, velocity)):
            values = np.interp(times[kept], times[own], sheet.values(name)[own])
            cells = cells.assign(**{name: values})
    return replace(sheet, cells=cells)


def _refuse_degrees(sheet: Sheet, arm: Arm, positions: np.ndarray) -> None:
    """One joint may have wound up several turns, and one sample may be wild, but not most."""
    hinges = [i for i, joint in enumerate(arm.joints) if joint.kind == "hinge"]
    large = np.abs(positions[:, hinges]) > TURN + OVERSHOOT
    limited = [not turns_freely(arm)[i] for i in hinges]
    often = large.mean(axis=0) > 0.25
    if 2 * often.sum() > len(hinges) or (often.sum() > 1 and often[limited].any()):
        row, joint = np.argwhere(large)[0]
        raise sheet.complain(
            row,
            f"{arm.joint_names[hinges[joint]]} is at {positions[row, hinges[joint]]:.4g} rad;"
            " the values look like degrees; give --units degrees",
        )


def turns_freely(arm: Arm) -> np.ndarray:
    """Which joints can make a whole turn, so that drivers report them modulo one or beyond."""
    return np.array(
        [j.kind == "hinge" and j.range[1] - j.range[0] > TURN - 0.01 for j in arm.joints]
    )


def _times(sheet: Sheet, layout: Layout) -> np.ndarray:
    if not (clock := clock_column(sheet)):
        if layout.rate is None and not sheet.bare:
            raise BadInputError(f"{sheet.path} has no time column, such as time_s; give --rate")
        return np.arange(len(sheet.cells)) / (layout.rate or 1 / SAMPLE_PERIOD)
    column, unit = clock
    cells = sheet.cells[column]
    if pd.api.types.is_datetime64_any_dtype(cells) or ":" in str(cells.iloc[0]):
        stamps = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
        if stamps.isna().any():
            row = stamps.isna().argmax()
            raise sheet.complain(row, f"{cells.iloc[row]!r} is not seconds or an ISO 8601 time")
        return (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    values = sheet.numbers(column)
    return (values - values[0]) * unit
