"""JointState messages as `rostopic echo -p` and `ros2 topic echo --csv` print them.

A row is one message: its header, its N names, and then N positions, N velocities and N efforts.
Rows differ in length, and ROS 1's header row describes the first message alone.
"""

import re
from collections.abc import Iterator
from itertools import starmap, takewhile
from pathlib import Path

from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.ros import Message, message_sheet
from orchestrator.inputs.recordings.sheets import Sheet

#: Each row's number in its file, and its cells.
Rows = Iterator[tuple[int, list[str]]]

_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE
)
_WHOLE = re.compile(r"\d+([.,]0*)?")
_KINDS = ("position", "velocity")
#: A ROS 2 row starts with its stamp's seconds and nanoseconds, and its frame.
_ROS2_HEADER = 3


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_ros2_row(cells: list[str]) -> bool:
    stamped = len(cells) > _ROS2_HEADER + 1 and all(map(_WHOLE.fullmatch, cells[:2]))
    return stamped and not is_number(cells[2]) and any(map(is_number, cells[_ROS2_HEADER:]))


def read_ros2_echo(path: Path, rows: Rows, layout: Layout) -> Sheet:
    def message(number: int, row: list[str]) -> Message:
        names = _names(row[_ROS2_HEADER:], layout)
        if not _about_the_arm(row, layout):
            return Message(number, 0, 0, names, [], [])
        # An array with no entries is printed as one empty cell.
        values = _values(path, number, names, row[_ROS2_HEADER + len(names) :])
        seconds, nanoseconds = _floats(path, number, row[:2])
        arrays = values[: len(names)], values[len(names) : 2 * len(names)]
        return Message(number, seconds + nanoseconds / 1e9, 0, names, *arrays)

    return message_sheet(path, starmap(message, rows), layout, "row")


def read_ros1_echo(path: Path, header: list[str], rows: Rows, layout: Layout) -> Sheet:
    header = [name.lower() for name in header]
    slots = range(sum(name.startswith("field.name") for name in header))
    start = header.index("field.name0")
    first_names: list[str] = []

    def message(number: int, row: list[str]) -> Message:
        cells = dict(zip(header, row, strict=False))
        used = [slot for slot in slots if cells.get(f"field.name{slot}")]
        names, own_names = (
            [cells[f"field.name{slot}"] for slot in used],
            _names(row[start:], layout),
        )
        first_names[:] = first_names or sorted(names)
        if not _about_the_arm(row, layout):
            return Message(number, 0, 0, own_names, [], [])
        clocks = [cells.get(name) or "0" for name in ("field.header.stamp", "%time")]
        stamp, arrival = (nanoseconds / 1e9 for nanoseconds in _floats(path, number, clocks))
        count, rest = len(own_names), row[start + len(own_names) :]
        # The header fits its own publisher's rows, and those that a program has padded to it.
        padded = len(names) > count or not any(rest[:1])
        fits = len(own_names) <= len(names) and _names(names, layout) == names
        if fits and (padded or (sorted(names) == first_names and not any(row[len(header) :]))):
            q, qd = ([cells.get(f"field.{kind}{slot}", "") for slot in used] for kind in _KINDS)
            velocities = _floats(path, number, qd) if any(qd) else []
            return Message(number, stamp, arrival, names, _floats(path, number, q), velocities)
        values = _values(path, number, own_names, rest)
        # An array with no entries leaves no trace, so the second of two may be the efforts.
        arrays = values[:count], values[count : 2 * count]
        return Message(number, stamp, arrival, own_names, *arrays, len(values) == 2 * count)

    return message_sheet(path, starmap(message, rows), layout, "row")


def _about_the_arm(row: list[str], layout: Layout) -> bool:
    return not layout.lower_names.isdisjoint(map(str.lower, row))


def _values(path: Path, number: int, names: list[str], cells: list[str]) -> list[float]:
    """The numbers that the cells begin with: one, two or three for each name."""
    values = list(takewhile(is_number, cells))
    if not names or len(values) not in (len(names), 2 * len(names), 3 * len(names)):
        _floats(path, number, list(filter(None, cells[len(values) :][:1])))
        raise BadInputError(
            f"{path}, row {number}: {len(values)} numbers follow its {len(names)} names"
            f" ({', '.join(names):.200}); a value is missing, or is not a number"
        )
    return _floats(path, number, values)


def _names(cells: list[str], layout: Layout) -> list[str]:
    """The names that the cells begin with. Some arms number their joints; values have a point."""
    numbered = layout.names[0].isdecimal()

    def is_name(cell: str) -> bool:
        return bool(cell) and (not is_number(cell) or (numbered and cell.isdecimal()))

    return list(takewhile(is_name, cells))


def _floats(path: Path, number: int, cells: list[str]) -> list[float]:
    try:
        return [float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for cell in cells]
    except ValueError:
        shown = next(cell for cell in cells if not is_number(cell))
        cause = f"{shown!r:.40} is not a number" if shown else "a value is missing"
        raise BadInputError(f"{path}, row {number}: {cause}") from None
