"""A recording file as a grid of cells with a header, whatever its format."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

from orchestrator.errors import BadInputError

LARGEST_FILE = 256 * 2**20
_LONGEST_PREAMBLE = 50
#: Rows are packed this many at a time; as Python strings they take ten times their size.
_CHUNK = 5000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|nan", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """The index of `cells` is each row's number as an editor or a spreadsheet shows it."""

    path: Path
    cells: pd.DataFrame
    #: Whether the file is bare numbers, positions and then velocities, with no header.
    bare: bool = False

    def complain(self, row: int, cause: str) -> BadInputError:
        """`row` counts the sheet's own rows, from 0."""
        return BadInputError(f"{self.path}, row {self.cells.index[row]}: {cause}")

    def numbers(self, column: str) -> np.ndarray:
        cells = self.cells[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(float, na_value=np.nan)
        else:
            text = cells.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
            commas = text.str.contains(",", regex=False)
            if commas.any() and text.str.contains(".", regex=False).any():
                raise self.complain(
                    commas.argmax(), f"{column} mixes decimal points with {cells[commas].iloc[0]!r}"
                )
            values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            shown = str(cells.iloc[bad[0]]).strip()
            raise self.complain(
                bad[0], f"{column} is {repr(shown) if shown else 'empty'}, not a number"
            )
        return values


def read_sheets(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    """One sheet for a file; for a LeRobot dataset's folder, one for each of its data files."""
    try:
        if path.is_dir():
            if not (files := sorted(path.glob("data/**/*.parquet"))):
                raise BadInputError(f"{path} is a folder, but has no LeRobot data/**/*.parquet")
            for file in files:
                yield from read_sheets(file, is_header)
        elif path.stat().st_size > LARGEST_FILE:
            raise BadInputError(f"{path} is over 256 MiB, the limit for one file; split it")
        elif path.suffix.lower() in (".parquet", ".pq"):
            yield _parquet(path)
        else:
            with path.open(encoding="utf-8-sig", errors="replace") as lines:
                yield _text(path, lines, is_header)
    except (OSError, csv.Error, pyarrow.ArrowException) as error:
        raise BadInputError(
            f"cannot read {path}: {getattr(error, 'strerror', '') or error}"
        ) from None


def _parquet(path: Path) -> Sheet:
    cells = pd.read_parquet(path)
    cells = cells.reset_index(drop=not any(cells.index.names))
    if "observation.state" in cells and len(cells):
        names = _lerobot_names(path)
        if (cells["observation.state"].str.len() != len(names)).any():
            raise BadInputError(
                f"{path}: observation.state lacks the {len(names)} values named for it"
            )
        states = pd.DataFrame(np.stack(cells["observation.state"]), columns=names)
        cells = pd.concat([cells.filter(["episode_index", "timestamp"]), states], axis=1)
    return Sheet(path, cells.set_axis(cells.index + 1).rename(columns=str))


def _lerobot_names(path: Path) -> list[str]:
    infos = (folder / "meta" / "info.json" for folder in path.resolve().parents)
    if not (info := next((info for info in infos if info.exists()), None)):
        raise BadInputError(
            f"{path} is LeRobot data, but no meta/info.json above it names its joints"
        )
    try:
        names = json.loads(info.read_bytes())["features"]["observation.state"]["names"]
        if isinstance(names, dict):
            lists = [group for group in names.values() if isinstance(group, list)]
            names = [name for group in lists for name in group] or sorted(names, key=names.get)  # type: ignore[arg-type]
        return [str(name) for name in names]
    except (ValueError, KeyError, TypeError):
        raise BadInputError(f"{info} does not name the joints of observation.state") from None


def _text(path: Path, lines: Iterator[str], is_header: Callable[[list[str]], bool]) -> Sheet:
    for number, line in enumerate(islice(lines, _LONGEST_PREAMBLE), 1):
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ",;\t|"}
        mark = max(splits, key=lambda mark: len(splits[mark]))
        header = [name.strip() for name in splits[mark]]
        if len(header) > 2 and is_header(header):
            reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
            # Files that were joined end to end repeat their header.
            rows = (
                (number + reader.line_num, row)
                for row in reader
                if [cell.strip() for cell in row] != header
            )
            return Sheet(path, _cells(path, rows, header))
        if len(words := line.split()) > 2 and all(map(_NUMBER.fullmatch, words)):
            header = [f"column {i + 1}" for i in range(len(words))]
            bare = enumerate(map(str.split, chain([line], lines)), number)
            return Sheet(path, _cells(path, bare, header), bare=True)
    raise BadInputError(
        f"{path} has no header that names the robot's joints, and is not rows of bare numbers;"
        " it must be UTF-8 text or Parquet"
    )


def _cells(path: Path, rows: Iterator[tuple[int, list[str]]], header: list[str]) -> pd.DataFrame:
    width, frames = len(header), []
    filled = ((n, row) for n, row in rows if "".join(row).strip() and row[0][:1] != "#")
    while chunk := dict(islice(filled, _CHUNK)):
        for number, row in chunk.items():
            if "".join(row[width:]).strip():
                raise BadInputError(f"{path}, row {number}: it has {len(row)} values, not {width}")
        padded = [(row + [""] * width)[:width] for row in chunk.values()]
        frames.append(pd.DataFrame(padded, index=list(chunk), columns=header, dtype=str))
    return pd.concat(frames) if frames else pd.DataFrame(columns=header)
