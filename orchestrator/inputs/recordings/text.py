"""Reads text files: tables with a header, ROS's echoed messages, and bare rows of numbers."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from orchestrator.errors import BadInputError
from orchestrator.inputs.recordings.columns import is_header, is_plotjuggler
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.ros_echo import (
    Rows,
    is_number,
    is_ros2_row,
    read_ros1_echo,
    read_ros2_echo,
)
from orchestrator.inputs.recordings.sheets import Sheet

_LONGEST_PREAMBLE = 50
#: Rows are packed this many at a time; as Python strings they take ten times their size.
_CHUNK = 5000
#: A spreadsheet's error, such as #DIV/0!, is a cell and no comment.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")


def read_text(path: Path, lines: Iterator[str], layout: Layout) -> Sheet:
    for number, line in enumerate(islice(lines, _LONGEST_PREAMBLE), 1):
        words = line.split()
        if len(words) > 2 and all(map(is_number, words)):
            header = [f"column {i + 1}" for i in range(len(words))]
            rows = _rows(chain([line], lines), None, number)
            return Sheet(path, _cells(path, rows, header), bare=True)
        mark = _separator(line)
        _, header = next(_rows(iter([line.lstrip("# ")]), mark, number), (0, []))
        if is_ros2_row(header):
            return read_ros2_echo(path, _rows(chain([line], lines), mark, number), layout)
        if is_header(layout, header):
            # Files that were joined end to end repeat their header.
            rows = ((n, row) for n, row in _rows(lines, mark, number + 1) if row != header)
            if "field.name0" in map(str.lower, header):
                return read_ros1_echo(path, header, rows, layout)
            return Sheet(path, _cells(path, rows, header), sparse=is_plotjuggler(header))
    raise BadInputError(
        f"{path} has no header that names the robot's joints ({', '.join(layout.names)}), and is"
        " not rows of bare numbers; it must be UTF-8 text, and --columns gives other names"
    )


def _separator(line: str) -> str | None:
    """What separates the line's cells. None stands for spaces."""
    counts = {mark: len(next(csv.reader([line], delimiter=mark), [])) for mark in ",;\t|"}
    mark = max(counts, key=counts.__getitem__)
    return mark if counts[mark] > 1 else None


def _rows(lines: Iterator[str], mark: str | None, first: int) -> Rows:
    """The rows that are neither empty nor comments, with their line numbers from `first`."""
    if mark is None:
        rows: Rows = enumerate((line.replace('"', "").split() for line in lines), first)
    else:
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
        rows = ((first - 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return ((number, row) for number, row in rows if any(row) and not _COMMENT.match(row[0]))


def _cells(path: Path, rows: Rows, header: list[str]) -> pd.DataFrame:
    width, frames = len(header), []
    while chunk := dict(islice(rows, _CHUNK)):
        for number, row in chunk.items():
            if any(row[width:]):
                raise BadInputError(f"{path}, row {number}: it has {len(row)} values, not {width}")
        padded = [(row + [""] * width)[:width] for row in chunk.values()]
        frames.append(pd.DataFrame(padded, index=list(chunk), columns=header, dtype=str))
    return pd.concat(frames) if frames else pd.DataFrame(columns=header)
