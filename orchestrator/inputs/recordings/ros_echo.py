"""JointState messages as `rostopic echo -p` and `ros2 topic echo --csv` print them.

A row is one message: its header, its N names, and then N positions, N velocities and N efforts.
Rows differ in length, and ROS 1's header row describes the first message alone.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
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
#: A ROS 2 row starts with its stamp's seconds and nanoseconds, and its frame.
_ROS2_HEADER = 3


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_ros2_row(cells: list[str]) -> bool:
    stamped = len(cells) > _ROS2_HEADER + 1 and cells[0].isdecimal() and cells[1].isdecimal()
    return stamped and not is_number(cells[2]) and any(map(is_number, cells[_ROS2_HEADER:]))


def read_ros2_echo(path: Path, rows: Rows, layout: Layout) -> Sheet:
    def messages() -> Iterator[Message]:
        for number, row in rows:
            if names := _names(row[_ROS2_HEADER:], layout):
                rest, count = row[_ROS2_HEADER + len(names) :], len(names)
                # An array with no entries is printed as one empty cell.
                velocities = rest[count : 2 * count] if any(rest[count : count + 1]) else []
                arrays = (row[:2], rest[:count], velocities)
                stamp, *values = (_floats(path, number, cells) for cells in arrays)
                yield Message(number, stamp[0] + stamp[1] / 1e9, 0, names, values[0], values[1])

    return message_sheet(path, messages(), layout, "row")


def read_ros1_echo(path: Path, header: list[str], rows: Rows, layout: Layout) -> Sheet:
    place = {name.lower(): i for i, name in enumerate(header)}
    slots = range(sum(name.startswith("field.name") for name in place))

    def messages() -> Iterator[Message]:
        first_names = None
        for number, row in rows:
            cells = dict(zip(place, row, strict=False))
            used = [slot for slot in slots if cells.get(f"field.name{slot}")]
            names = [cells[f"field.name{slot}"] for slot in used]
            positions, velocities = (
                [cells.get(f"field.{kind}{slot}", "") for slot in used]
                for kind in ("position", "velocity")
            )
            first_names = first_names or sorted(names)
            unpadded = row[place["field.name0"] :]
            own_names = _names(unpadded, layout)
            values = list(takewhile(bool, unpadded[len(own_names) :]))
            count, in_doubt = len(own_names), False
            follows_header = sorted(names) == first_names and not any(row[len(header) :])
            if not follows_header and values and not any(unpadded[count + len(values) :]):
                names, positions, velocities = own_names, values[:count], values[count : 2 * count]
                # An array with no entries leaves no trace, so two arrays may be either two.
                in_doubt = len(values) == 2 * count
            clocks = [cells.get(name) or "0" for name in ("field.header.stamp", "%time")]
            arrays = (clocks, positions, velocities if any(velocities) else [])
            (stamp, arrival), q, qd = (_floats(path, number, part) for part in arrays)
            yield Message(number, stamp / 1e9, arrival / 1e9, names, q, qd, in_doubt)

    return message_sheet(path, messages(), layout, "row")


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
