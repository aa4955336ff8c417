"""The steps and rows of one grid, whichever study it is of."""

from collections.abc import Iterable
from typing import Any

from orchestrator.engine.code_digest import module_digests
from orchestrator.engine.stage import Settings, Stage
from orchestrator.engine.step import Step
from orchestrator.store.digests import json_digest


class Plan:
    """A study's planner fills it, once for each point of a sweep."""

    def __init__(self, study: str, name: str | None = None) -> None:
        self.study = study
        #: What `--name` gave.
        self.name = name
        #: The values of each swept setting, by its dotted key.
        self.sweep: dict[str, list[Any]] = {}
        #: All the settings at each point of the sweep.
        self.points: list[dict[str, Any]] = []
        #: The swept values of the point that is being planned.
        self.point: dict[str, Any] = {}
        #: By key, in an order that puts every step after its inputs.
        self.steps: dict[str, Step] = {}
        #: The files of the steps that the driver stores itself, by key.
        self.uploads: dict[str, dict[str, bytes]] = {}
        #: The digest of each of our modules that the steps' keys cover.
        self.code: dict[str, str] = {}
        #: The axes of each row of the results, and the `key` of the step that fills it.
        self.cells: list[dict[str, Any]] = []
        #: What was left out of the grid, and why.
        self.notes: list[str] = []
        #: What only the study knows how to read.
        self.details: dict[str, Any] = {}
        self._rows: set[str] = set()
        self._digests: dict[frozenset[str], str] = {}

    @property
    def settings(self) -> dict[str, Any]:
        return self.points[0]

    def code_digest(self, modules: Iterable[str]) -> str:
        """The digest of those modules and all of ours that they import."""
        if (names := frozenset(modules)) not in self._digests:
            self.code |= (digests := module_digests(names))
            self._digests[names] = json_digest(digests)[:20]
        return self._digests[names]

    def add(
        self,
        stage: Stage[Settings],
        settings: Settings,
        inputs: dict[str, str],
        label: str,
        cost: float = 1.0,
    ) -> str:
        """Plan a step, unless the same one is planned already, and return its key."""
        module = stage.run.__module__
        step = Step(
            stage.name,
            settings.model_dump(mode="json"),
            inputs,
            label,
            cost,
            f"{module}:{stage.run.__name__}",
            self.code_digest([module]),
            stage.trial,
            stage.trains,
            " ".join(f"{key}={self.point[key]}" for key in self.point if key in self.sweep),
        )
        return self.steps.setdefault(step.key, step).key

    def upload(self, stage: str, checksum: str, files: dict[str, bytes], label: str) -> str:
        """Plan a step whose files the driver has, such as a user's recordings."""
        step = Step(stage, {"checksum": checksum}, label=label, cost=0)
        self.uploads[step.key] = files
        return self.steps.setdefault(step.key, step).key

    def add_cell(self, **axes: Any) -> None:
        """Add a row to the results. Points of a sweep that overlap give it only once."""
        cell = self.point | axes
        if (identity := repr(cell)) not in self._rows:
            self._rows.add(identity)
            self.cells.append(cell)

    def add_detail(self, table: str, **row: Any) -> None:
        """Add a row to one of the study's further tables."""
        self.details.setdefault(table, []).append(self.point | row)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
