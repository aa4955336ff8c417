"""A folder of imported recordings, which `--robots` takes in place of a description file."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow
from pydantic import ValidationError

from envs.robots.arm import Arm
from envs.robots.description import Mesh
from envs.simulation.reaching import reaching_goals, reaching_seconds
from envs.workspace import THESIS, Setup
from orchestrator.errors import BadInputError
from orchestrator.store.digests import digest
from orchestrator.store.steps import Stored, check_format
from orchestrator.store.tables import from_parquet, to_parquet
from pipelines.alignment.recording import Recording

#: Every goal list given to users is this seed's, so one set of recordings serves all repeats.
GOAL_SEED = 0
FEWEST_REACHES, MOST_REACHES = 20, 50_000
#: Seconds by which a recorded reach may miss its time.
_CLOCK_SLACK = 0.06

DATASET_FILES = _INDEX, _RECORDING = "dataset.json", "reaching.parquet"


class _Index(Stored):
    arm: Arm
    meshes: tuple[Mesh, ...]
    free_motion: bool = False
    setup: Setup = THESIS


@dataclass(frozen=True)
class Dataset:
    """An arm and its recordings. `parquet` holds `Recording.to_frame()`."""

    arm: Arm
    checksum: str
    #: Whether the motion follows no goal list, so that it pairs with nothing.
    free_motion: bool
    #: The set-up whose goals were played, and whose task frame the recordings are in.
    setup: Setup
    #: Each reach's number in the goal list. Those that were left out are missing.
    numbers: tuple[int, ...] = field(compare=False)
    #: How long each reach took, in seconds.
    durations: tuple[float, ...] = field(compare=False)
    parquet: bytes = field(compare=False, repr=False)
    meshes: tuple[Mesh, ...] = field(compare=False)
    path: Path = field(compare=False)

    @property
    def goal_count(self) -> int:
        """How many goals a simulated robot plays so as to pair with every reach."""
        return self.numbers[-1] + 1

    def check_pairing(self, partner: "Dataset | None", by_time: bool) -> None:
        """Refuse recordings that do not pair with `partner`'s, or with simulated ones if None."""
        if self.free_motion:
            raise BadInputError(
                f"{self.path} holds free motion, which pairs with nothing; use --align unpaired"
            )
        if partner is None:
            goals = reaching_goals(self.goal_count, GOAL_SEED, self.setup)
            seconds = reaching_seconds(goals, self.setup)
            numbers = np.arange(self.goal_count)
        elif partner.free_motion:
            return partner.check_pairing(self, by_time)
        else:
            seconds, numbers = np.array(partner.durations), np.array(partner.numbers)
        common, mine, theirs = np.intersect1d(self.numbers, numbers, return_indices=True)
        if partner and len(common) < FEWEST_REACHES:
            raise BadInputError(
                f"{self.path} and {partner.path} share {len(common)} reaches,"
                f" and it takes {FEWEST_REACHES}"
            )
        durations, expected = np.array(self.durations)[mine], seconds[theirs]
        # A recording may run on after the arm has stopped, but one that ends early went faster.
        early = np.mean(durations < expected - _CLOCK_SLACK) > 0.1
        late = np.ptp(np.quantile(durations - expected, [0.1, 0.9])) > 2 * _CLOCK_SLACK
        if by_time and (early or late):
            worst = np.abs(durations - expected).argmax()
            raise BadInputError(
                f"the reaches in {self.path} do not keep the times that they pair with (reach"
                f" {common[worst]} takes {durations[worst]:.2f} s, not {expected[worst]:.2f});"
                " use --align dtw"
            )


def dataset_files(
    arm: Arm, meshes: tuple[Mesh, ...], recording: Recording, free_motion: bool, setup: Setup
) -> dict[str, bytes]:
    index = _Index(arm=arm, meshes=meshes, free_motion=free_motion, setup=setup)
    return {
        _RECORDING: to_parquet(recording.to_frame()),
        _INDEX: index.model_dump_json(indent=1).encode(),
    }


def check_replaceable(folder: Path) -> None:
    """Refuse a folder in which a dataset's files would replace others of the same names."""
    if any((folder / name).exists() for name in DATASET_FILES):
        try:
            index = (folder / _INDEX).read_bytes()
            check_format(index, str(folder))
            _Index.model_validate_json(index)
        except (OSError, ValidationError):
            name = next(name for name in DATASET_FILES if (folder / name).exists())
            raise BadInputError(
                f"cannot write {folder}: its {name} is not a dataset's, and would be replaced"
            ) from None


def read_dataset(folder: Path) -> Dataset:
    try:
        content, parquet = (folder / _INDEX).read_bytes(), (folder / _RECORDING).read_bytes()
        check_format(content, str(folder))
        index = _Index.model_validate_json(content)
        durations = from_parquet(parquet).groupby("trajectory")["time_s"].max().dropna()
    except (OSError, ValidationError, KeyError, pyarrow.ArrowException):
        raise BadInputError(
            f"{folder} is a folder, but not a whole output of `orchestrate dataset import`"
        ) from None
    return Dataset(
        index.arm,
        digest(parquet),
        index.free_motion,
        index.setup,
        tuple(durations.index),
        tuple(durations),
        parquet,
        index.meshes,
        folder,
    )
