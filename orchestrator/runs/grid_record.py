"""What a run remembers of the grid that was asked for, so that later commands need not plan it."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pydantic import ValidationError

from orchestrator.errors import BadInputError
from orchestrator.engine.plan import Planned, Study
from orchestrator.engine.step import json_digest
from orchestrator.store.steps import Store, Stored, check_format

_PACKAGES = (
    "skill-transfer-orchestrator ray torch mujoco gymnasium numpy scipy pandas pyarrow tslearn"
)
LATEST = "grid.json"


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES.split()
    }


class GridRecord(Stored):
    study: Study
    asked_at: str
    command: list[str]
    settings: dict[str, Any]
    versions: dict[str, str]
    notes: list[str]
    #: Each step's label by its key, which begins with its stage.
    steps: dict[str, str]
    cells: list[dict[str, Any]]
    bases: list[dict[str, Any]] = []
    along_training: list[dict[str, Any]] = []
    latent_sizes: list[dict[str, Any]] = []
    relevance: list[dict[str, Any]] = []
    #: For pictures: where each robot's meshes were, by its name.
    meshes: dict[str, list[dict[str, Any]]] = {}

    @staticmethod
    def of(plan: Planned, command: list[str]) -> "GridRecord":
        return GridRecord(
            study=plan.study,
            asked_at=datetime.now(UTC).isoformat(timespec="seconds"),
            command=command,
            settings=plan.settings,
            versions=package_versions(),
            notes=plan.notes,
            steps={key: step.label for key, step in plan.steps.items()},
            cells=plan.cells,
            **plan.details(),
        )

    @staticmethod
    def load(store: Store, name: str = LATEST) -> "GridRecord":
        where = store.storage.location
        content = store.storage.read(name)
        if content is None:
            raise BadInputError(f"{where} holds no run; give what was given as --out")
        check_format(content, where)
        try:
            return GridRecord.model_validate_json(content)
        except ValidationError:
            raise BadInputError(f"{name} in {where} is damaged; run that grid again") from None

    @property
    def name(self) -> str:
        return f"grids/{json_digest(sorted(self.steps))[:20]}.json"

    def keep(self, store: Store) -> None:
        """Every grid stays under `grids/`, which is how `gc` knows what is still wanted."""
        check_format(store.storage.read(LATEST) or b"", store.storage.location)
        store.storage.write(self.name, self.model_dump_json().encode())

    def make_latest(self, store: Store) -> None:
        store.storage.write(LATEST, self.model_dump_json().encode())


def stage_of(key: str) -> str:
    return key.rpartition("-")[0]
