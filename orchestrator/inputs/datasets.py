"""A folder of imported recordings, which `--robots` takes in place of a description file."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow
from pydantic import ValidationError

from envs.robots.arm import Arm
from envs.robots.description import Mesh
from orchestrator.engine.step import digest
from orchestrator.errors import BadInputError
from orchestrator.store.steps import Stored, check_format
from orchestrator.store.tables import from_parquet, to_parquet
from pipelines.alignment.recording import Recording

#: Every goal list given to users is this seed's, so one set of recordings serves all repeats.
GOAL_SEED = 0

_INDEX, _RECORDING = "dataset.json", "reaching.parquet"


class _Index(Stored):
    arm: Arm
    meshes: tuple[Mesh, ...]


@dataclass(frozen=True)
class Dataset:
    arm: Arm
    checksum: str
    #: How long each reach took, in seconds.
    durations: tuple[float, ...] = field(compare=False)
    parquet: bytes = field(compare=False, repr=False)
    meshes: tuple[Mesh, ...] = field(compare=False)


def dataset_files(arm: Arm, meshes: tuple[Mesh, ...], recording: Recording) -> dict[str, bytes]:
    index = _Index(arm=arm, meshes=meshes).model_dump_json(indent=1).encode()
    return {_RECORDING: to_parquet(recording.to_frame()), _INDEX: index}


def read_dataset(folder: Path) -> Dataset:
    try:
        content, parquet = (folder / _INDEX).read_bytes(), (folder / _RECORDING).read_bytes()
        check_format(content, str(folder))
        index = _Index.model_validate_json(content)
        durations = from_parquet(parquet).groupby("trajectory")["time_s"].max()
    except (OSError, ValidationError, KeyError, pyarrow.ArrowException):
        raise BadInputError(
            f"{folder} is a folder, but not a whole output of `orchestrate dataset import`"
        ) from None
    return Dataset(index.arm, digest(parquet), tuple(durations), parquet, index.meshes)
