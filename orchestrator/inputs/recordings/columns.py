"""Finds which of a sheet's columns hold each joint, the clock and the reaches, by their names."""

import re
from functools import lru_cache
from typing import NamedTuple

from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.sheets import Sheet

_POSITION = {"", "position", "positions", "pos", "q", "angle", "state"}
_VELOCITY = {"velocity", "velocities", "vel", "speed", "qd", "dq", "qdot", "v"}
_DEGREES = {"deg", "degree", "degrees"}
_PER_SECOND = {"s", "sec"}
_UNITS = {"rad", "radian", "radians", "m", "mm", "per"} | _PER_SECOND | _DEGREES
_IGNORED = {"main", "actual", "measured"} | _UNITS
_CLOCKS = {"time", "timestamp", "stamp", "t"}
_SECONDS = dict.fromkeys(["", "s", "sec", "secs", "seconds"], 1.0)
_SECONDS |= {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_REACHES = {"trajectory", "reach", "goal", "episode"}
#: Loggers that number the joints from the base: their words for positions and for velocities.
#: Universal Robots' RTDE, and robomimic, whose velocities ripple within each control step.
_NUMBERED = {"actual q": "actual qd", "robot0 joint pos": None}


class JointColumns(NamedTuple):
    """A column's name for each joint, in the arm's order."""

    positions: list[str]
    velocities: list[str | None]


@lru_cache(maxsize=4096)
def spelled(name: str) -> str:
    """The name's words in lower case, with one space between them."""
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _rest(column: str, joint: str) -> set[str] | None:
    """The words of a column's name besides the joint's, or None if it does not hold that."""
    before, found, after = f" {spelled(column)} ".partition(f" {spelled(joint)} ")
    return set((before + " " + after).split()) if found else None


def _quantity(column: str, joint: str) -> str | None:
    """Whether the column is the joint's `position` or its `velocity`, or neither."""
    if (rest := _rest(column, joint)) is None:
        return None
    word = " ".join(rest - _IGNORED)
    if word in _VELOCITY or (not word and rest & _PER_SECOND):
        return "velocity"
    return "position" if word in _POSITION else None


def is_header(layout: Layout, cells: list[str]) -> bool:
    """Whether the cells name columns, as those of a title above them do not."""
    names = [spelled(cell) for cell in cells if cell]
    if len(names) < 3 or "field name0" in names:
        return "field name0" in names
    joints = sum(any(_rest(name, joint) is not None for name in names) for joint in layout.names)
    indexed = sum(name[-1:].isdigit() and not name[:1].isdigit() for name in names)
    clocked = any(_seconds(name) or name == "actual q 0" for name in names)
    return joints >= min(3, layout.arm.dof) or (clocked and (indexed > 1 or "time s" in names))


def is_plotjuggler(header: list[str]) -> bool:
    """Whether the columns are those of PlotJuggler's export: its clock, and topics' paths."""
    return any(name.lower() == "__time" or name.startswith("/") for name in header)


def joint_columns(sheet: Sheet, layout: Layout) -> JointColumns:
    by_words = {spelled(column): column for column in sheet.cells}
    for position, velocity in _NUMBERED.items():
        count = sum(bool(re.fullmatch(rf"{position} \d+", words)) for words in by_words)
        numbers = range(layout.arm.dof)
        if count and not layout.aliases:
            if count != layout.arm.dof or any(f"{position} {i}" not in by_words for i in numbers):
                raise BadInputError(
                    f"{sheet.path} has {count} columns of {position.replace(' ', '_')}, and the arm"
                    f" has {layout.arm.dof} joints; choose among them with --columns"
                )
            return JointColumns(
                [by_words[f"{position} {i}"] for i in numbers],
                [by_words.get(f"{velocity} {i}") for i in numbers],
            )
    shortened, found = _within_topic(sheet, layout), JointColumns([], [])
    for joint, name in zip(layout.arm.joint_names, layout.names, strict=True):
        if not (column := _column(sheet, shortened, name, "position", joint in layout.aliases)):
            raise _lacks(sheet, name)
        found.positions.append(column)
        alias = layout.aliases.get(f"{joint}.velocity")
        found.velocities.append(_column(sheet, shortened, alias or name, "velocity", bool(alias)))
        if alias and not found.velocities[-1]:
            raise _lacks(sheet, alias)
    return found


def _lacks(sheet: Sheet, name: str) -> BadInputError:
    return BadInputError(
        f"{sheet.path} has no column for {name}; it has {', '.join(sheet.cells):.400}."
        " --columns says which column is which joint"
    )


def _column(
    sheet: Sheet, shortened: dict[str, str], name: str, quantity: str, aliased: bool
) -> str | None:
    if aliased and name in sheet.cells:
        return name
    columns = [column for column, short in shortened.items() if _quantity(short, name) == quantity]
    if len(columns) > 1:
        raise BadInputError(
            f"{sheet.path}: both {' and '.join(columns)} could be {name}; choose with --columns"
        )
    return columns[0] if columns else None


def _within_topic(sheet: Sheet, layout: Layout) -> dict[str, str]:
    """Each column's name. Where they are paths, TOPIC/JOINT/position, one topic's without it."""
    topics: dict[str, dict[str, str]] = {}
    for column in sheet.cells:
        parts = column.split("/")
        for start in range(len(parts) - 2, 0, -1):
            short = "/".join(parts[start:])
            if any(_quantity(short, name) for name in layout.names):
                topics.setdefault("/".join(parts[:start]), {})[column] = short
                break
    if topics:
        return topics[layout.choose_topic(list(topics), sheet.path)]
    return {column: column for column in sheet.cells}


def in_degrees(column: str) -> bool:
    return bool(_DEGREES.intersection(spelled(column).split()))


def in_millimetres(column: str) -> bool:
    return "mm" in spelled(column).split()


def _seconds(column: str) -> float | None:
    name, _, unit = spelled(column).partition(" ")
    return _SECONDS.get(unit) if name in _CLOCKS else None


def clock_column(sheet: Sheet) -> tuple[str, float] | None:
    """The clock's name, and its unit in seconds."""
    units = ((column, 1e-9 if column == "%time" else _seconds(column)) for column in sheet.cells)
    return next(((column, unit) for column, unit in units if unit), None)


def reach_column(sheet: Sheet) -> str | None:
    for column in sheet.cells:
        name, _, rest = spelled(column).partition(" ")
        if name in _REACHES and rest in ("", "index", "id"):
            return column
    return None
