"""What a run remembers of a grid that was asked for, so that later commands need not plan it."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from pydantic import model_validator

from orchestrator.engine.versions import package_versions
from orchestrator.runs.grid_names import check_name, readable_name
from orchestrator.store.digests import json_digest
from orchestrator.store.steps import Stored

if TYPE_CHECKING:
    from orchestrator.engine.plan import Plan


class GridRecord(Stored):
    #: Empty until `record_grid` has given an unnamed grid its name.
    name: str = ""
    study: str
    asked_at: str
    command: list[str]
    #: With the first value of each swept setting.
    settings: dict[str, Any]
    #: The values of each swept setting, by its dotted key.
    sweep: dict[str, list[Any]] = {}
    #: Every setting of each point of the sweep.
    points: list[dict[str, Any]] = []
    #: The packages of the driver that asked. Each step's manifest has those that made it.
    versions: dict[str, str]
    #: The digest of each module that the steps' keys cover.
    code: dict[str, str] = {}
    #: Each has a column, whichever tasks ran. Format 1 did not keep them.
    built_in_metrics: list[tuple[str, str, str]] = []
    notes: list[str]
    #: Each step's label by its key, which begins with its stage.
    steps: dict[str, str]
    #: The axes of each row of the results, and the `key` of the step that fills it.
    cells: list[dict[str, Any]]
    #: What only its study knows how to read.
    details: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 had no names, and kept the details among the other fields."""
        if not isinstance(fields, dict) or "details" in fields:
            return fields
        details = {name: value for name, value in fields.items() if name not in cls.model_fields}
        name = readable_name(json_digest(fields.get("steps")))
        return fields | {"details": details, "name": name}

    @staticmethod
    def of(plan: "Plan", command: list[str]) -> "GridRecord":
        return GridRecord(
            name="" if plan.name is None else check_name(plan.name),
            study=plan.study,
            asked_at=now(),
            command=command,
            settings=plan.settings,
            sweep=plan.sweep,
            points=plan.points,
            versions=package_versions(),
            code=plan.code,
            built_in_metrics=built_in_metrics(),
            notes=plan.notes,
            steps={key: step.label for key, step in plan.steps.items()},
            cells=plan.cells,
            details=plan.details,
        )

    @property
    def identity(self) -> str:
        """Two records with the same steps and rows are of the same grid."""
        return json_digest([sorted(self.steps), self.cells])

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """The settings that all points of the sweep share. A swept preset changes many others."""
        return _shared(self.points or [self.settings])

    @property
    def folder(self) -> str:
        """Where its record, tables and report are, within the run."""
        return f"grids/{self.name}"


def _shared(sections: list[dict[str, Any]]) -> dict[str, Any]:
    shared = {}
    for name in dict.fromkeys(name for section in sections for name in section):
        first, *_ = values = [section[name] for section in sections if name in section]
        if all(value == first for value in values):
            shared[name] = first
        elif all(isinstance(value, dict) for value in values):
            shared[name] = _shared(values)
    return shared


def built_in_metrics() -> list[tuple[str, str, str]]:
    """The name, label and unit of each metric of the built-in tasks. Asking loads MuJoCo."""
    from envs.tasks import TASKS

    return list(dict.fromkeys(metric for task in TASKS.values() for metric in task.metrics))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def stage_of(key: str) -> str:
    return key.rpartition("-")[0]
