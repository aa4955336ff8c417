"""Tells the formats of recordings apart."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow

from orchestrator.errors import BadInputError
from orchestrator.inputs.datasets import FEWEST_REACHES
from orchestrator.inputs.recordings.demonstrations import lerobot_files, read_hdf5, read_parquet
from orchestrator.inputs.recordings.layout import Layout
from orchestrator.inputs.recordings.ros import is_bag, read_bags
from orchestrator.inputs.recordings.sheets import Sheet
from orchestrator.inputs.recordings.text import read_text

LARGEST_FILE = 256 * 2**20


def read_sheets(paths: Sequence[Path], layout: Layout, one_session: bool) -> Iterator[Sheet]:
    """A sheet for each file, or for each data file of a LeRobot dataset.

    With `one_session`, bags that are too few to be a reach each are the parts of a split one.
    """
    path = paths[0]
    try:
        if one_session and len(paths) < FEWEST_REACHES and all(map(is_bag, paths)):
            yield read_bags(paths, layout)
            return
        for given in paths:
            path = given
            for path in lerobot_files(given) if given.is_dir() and not is_bag(given) else [given]:
                yield _read_file(path, layout)
    except (OSError, csv.Error, pyarrow.ArrowException) as error:
        raise BadInputError(
            f"cannot read {path}: {getattr(error, 'strerror', '') or error}"
        ) from None


def _read_file(path: Path, layout: Layout) -> Sheet:
    # Bags and HDF5 files are mostly pictures, which are never loaded, so they may have any size.
    if is_bag(path):
        return read_bags([path], layout)
    if path.suffix.lower() in (".hdf5", ".h5"):
        return read_hdf5(path)
    if path.stat().st_size > LARGEST_FILE:
        raise BadInputError(f"{path} is over 256 MiB, the limit for one file; split it")
    if path.suffix.lower() in (".parquet", ".pq"):
        return read_parquet(path)
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        return read_text(path, lines, layout)
