"""Finds the clock, the reaches and each joint's values among a sheet's columns, and checks them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from envs.robots.arm import Arm
from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.sheets import Sheet

_POSITION = {"", "position", "positions", "pos", "q", "angle", "state"}
_VELOCITY = {"velocity", "velocities", "vel", "speed", "qd", "dq", "qdot", "v"}
_DEGREES = {"deg", "degree", "degrees"}
_UNITS = {"rad", "radian", "radians", "m", "s", "sec", "per", "main"} | _DEGREES
_CLOCKS = {"time", "timestamp", "stamp", "t"}
_SECONDS = {
    "": 1.0,
    "s": 1.0,
    "sec": 1.0,
    "secs": 1.0,
    "seconds": 1.0,
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
}
_REACHES = {"trajectory", "reach", "goal", "episode"}
#: How far past its limit a joint may read, in radians, before the units are in doubt.
_OVERSHOOT = 0.2


@dataclass(frozen=True)
class Samples:
    """A row for each of the sheet's, in seconds and radians, with the joints in the arm's order."""

    sheet: Sheet
    times: np.ndarray | None
    reaches: np.ndarray | None
    positions: np.ndarray
    #: NaN in the columns that the file lacks.
    velocities: np.ndarray


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _rest(column: str, joint: str) -> set[str] | None:
    """The words of a column's name besides the joint's, or None if it does not hold that."""
    before, found, after = f" {' '.join(_words(column))} ".partition(f" {' '.join(_words(joint))} ")
    return set((before + " " + after).split()) if found else None


def is_header(arm: Arm, cells: list[str]) -> bool:
    if "field.name0" in map(str.lower, cells):
        return True
    named = sum(any(_rest(cell, joint) is not None for joint in arm.joint_names) for cell in cells)
    return named >= 2 or any(" ".join(_words(cell)) in ("time s", "timestamp") for cell in cells)


def read_samples(sheet: Sheet, arm: Arm, degrees: bool) -> Samples:
    if sheet.cells.empty:
        raise BadInputError(f"{sheet.path} has no rows of data")
    if repeated := [name for name in sheet.cells.columns[sheet.cells.columns.duplicated()] if name]:
        raise BadInputError(f"{sheet.path} has two columns named {repeated[0]!r}")
    if sheet.bare:
        positions, velocities = _by_order(sheet, arm)
    elif "field.name0" in map(str.lower, sheet.cells):
        sheet = _unfold_ros(sheet, arm)
    if not sheet.bare:
        positions, velocities = _by_name(sheet, arm, degrees)
    if degrees:
        unit = np.array([np.pi / 180 if joint.kind == "hinge" else 1 for joint in arm.joints])
        positions, velocities = positions * unit, velocities * unit
    _check_ranges(sheet, arm, positions, degrees)
    return Samples(sheet, _times(sheet), _reaches(sheet), positions, velocities)


def _by_order(sheet: Sheet, arm: Arm) -> list[np.ndarray]:
    if (width := sheet.cells.shape[1]) != 2 * arm.dof:
        raise sheet.complain(
            0, f"it has {width} values, not {arm.dof} positions and as many velocities"
        )
    return np.hsplit(np.column_stack([sheet.numbers(column) for column in sheet.cells]), 2)


def _unfold_ros(sheet: Sheet, arm: Arm) -> Sheet:
    """Give each joint its own columns. Every message lists the joints in an order of its own."""
    cells = sheet.cells.rename(columns=str.lower)
    slots = [name.removeprefix("field.name") for name in cells if name.startswith("field.name")]
    names = (
        cells[[f"field.name{slot}" for slot in slots]].map(lambda n: n.strip().lower()).to_numpy()
    )
    holds = [names == joint.lower() for joint in arm.joint_names]
    # Messages about other joints, such as a gripper's, share the topic.
    kept = np.any(holds, axis=(0, 2))
    if not kept.any():
        raise sheet.complain(0, f"it names {', '.join(names[0])}, not {', '.join(arm.joint_names)}")
    unfolded = cells.loc[kept, [name for name in cells if not name.startswith("field.")]]
    for joint, held in zip(arm.joint_names, holds, strict=True):
        if len(lacking := np.flatnonzero(kept & ~held.any(axis=1))):
            raise sheet.complain(lacking[0], f"the message does not name {joint}")
        for kind in ("position", "velocity"):
            columns = [f"field.{kind}{slot}" for slot in slots]
            if set(columns) <= set(cells):
                unfolded[f"{joint} {kind}"] = cells[columns].to_numpy()[
                    kept, held[kept].argmax(axis=1)
                ]
    # The driver's own stamp is nearer to the truth than the time of arrival.
    if (
        "field.header.stamp" in cells
        and Sheet(sheet.path, cells[kept]).numbers("field.header.stamp").all()
    ):
        unfolded["%time"] = cells.loc[kept, "field.header.stamp"]
    return Sheet(sheet.path, unfolded)


def _by_name(sheet: Sheet, arm: Arm, degrees: bool) -> np.ndarray:
    values = np.full((2, len(sheet.cells), arm.dof), np.nan)
    for i, joint in enumerate(arm.joint_names):
        rests = {c: rest for c in sheet.cells if (rest := _rest(c, joint)) is not None}
        for kind, words in enumerate((_POSITION, _VELOCITY)):
            columns = [c for c, rest in rests.items() if " ".join(rest - _UNITS) in words]
            if len(columns) > 1:
                raise BadInputError(f"{sheet.path}: both {' and '.join(columns)} could be {joint}")
            if columns and rests[columns[0]] & _DEGREES and not degrees:
                raise BadInputError(
                    f"{sheet.path}: {columns[0]} is in degrees; give --units degrees"
                )
            if columns:
                values[kind, :, i] = sheet.numbers(columns[0])
            elif not kind:
                present = ", ".join(sheet.cells)
                raise BadInputError(
                    f"{sheet.path} has no column for {joint}; it has {present:.400}"
                )
    return values


def _check_ranges(sheet: Sheet, arm: Arm, positions: np.ndarray, degrees: bool) -> None:
    lower, upper = np.array([joint.range for joint in arm.joints]).T
    outside = (positions < lower - _OVERSHOOT) | (positions > upper + _OVERSHOOT)
    if outside.any():
        row, joint = np.argwhere(outside)[0]
        hint = "check the joint's zero and direction against the description"
        if not degrees and np.abs(positions).max() > 2 * np.pi + _OVERSHOOT:
            hint = "the values look like degrees; give --units degrees"
        raise sheet.complain(
            row,
            f"{arm.joint_names[joint]} is at {positions[row, joint]:.4g} rad, outside its range of"
            f" {lower[joint]:.3g} to {upper[joint]:.3g}; {hint}",
        )


def _times(sheet: Sheet) -> np.ndarray | None:
    for column in sheet.cells:
        name, *unit = _words(column) or [""]
        if name in _CLOCKS and " ".join(unit) in _SECONDS:
            cells = sheet.cells[column]
            if pd.api.types.is_datetime64_any_dtype(cells) or ":" in str(cells.iloc[0]):
                stamps = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
                if stamps.isna().any():
                    row = stamps.isna().argmax()
                    raise sheet.complain(
                        row, f"{cells.iloc[row]!r} is not seconds or an ISO 8601 time"
                    )
                return (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
            scale = 1e-9 if column == "%time" else _SECONDS[" ".join(unit)]
            values = sheet.numbers(column)
            return (values - values[0]) * scale
    return None


def _reaches(sheet: Sheet) -> np.ndarray | None:
    for column in sheet.cells:
        name, *rest = _words(column) or [""]
        if name in _REACHES and rest in ([], ["index"], ["id"]):
            return sheet.numbers(column)
    return None
