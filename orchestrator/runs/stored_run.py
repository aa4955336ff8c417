"""One grid of a run, as later commands and notebooks see it. Each study has a subclass."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from orchestrator.errors import BadInputError
from orchestrator.runs.columns import Column, Design, Quantity, flatten, setting_column
from orchestrator.runs.export import plain_text
from orchestrator.runs.grid_record import GridRecord, built_in_metrics
from orchestrator.runs.grids import find_grid, recorded_grids
from orchestrator.runs.step_tables import MEASURE_PREFIX, curve_rows, episode_rows
from orchestrator.runs.stored_steps import StoredSteps
from orchestrator.runs.study import Study
from orchestrator.runs.summary import summary_rows, summary_texts
from orchestrator.runs.table import Table
from orchestrator.runs.text_table import TextTable
from orchestrator.store.steps import Store

#: Stands, among a study's columns, for a column for each metric of the built-in tasks. Every grid
#: has those, whichever tasks it ran.
BUILT_IN_METRICS = Column("")
_TERMINAL_ROWS = 60


class StoredRun(StoredSteps, ABC):
    study: ClassVar[Study]
    #: The study's axes and columns, before any are swept.
    declared: ClassVar[Design]

    def __init__(self, store: Store, record: GridRecord) -> None:
        if record.format_version == 1:
            preset = {"preset": record.settings["preset"]}
            record = record.model_copy(update={"cells": [preset | c for c in record.cells]})
            record = self.from_format_1(record)
        super().__init__(store, record)
        self.design = self.declared.with_conditions(record.sweep)

    @staticmethod
    def from_format_1(record: GridRecord) -> GridRecord:
        """The record with what its cells and details have gained since."""
        return record

    @classmethod
    def open(cls, location: str | Path, grid: str | None = None) -> Self:
        """The grid of that name, or else this study's latest."""
        return cls.open_all(location, grid)[0]

    @classmethod
    def open_all(cls, location: str | Path, grid: str | None = None) -> list[Self]:
        """This study's grids, newest first, or only the one of that name."""
        store = Store(location)
        records = recorded_grids(store) if grid is None else [find_grid(store, grid)]
        if not (runs := [cls(store, r) for r in records if r.study == cls.study.name]):
            where, other = location if grid is None else f"the grid {grid}", records[0].study
            raise BadInputError(f"{where} holds an {other} run, and no {cls.study.name} one")
        return runs

    @cached_property
    def _figures(self) -> list[dict[str, Any]]:
        """Those of each finished cell's step."""
        keys = dict.fromkeys(cell["key"] for cell in self.record.cells)
        return [self.manifests[key].figures for key in keys if key in self.manifests]

    @cached_property
    def _built_in_metrics(self) -> dict[str, Quantity]:
        recorded = self.record.built_in_metrics or built_in_metrics()
        return {name: Quantity(name, label, unit) for name, label, unit in recorded}

    def _measure_column(self, name: str) -> str:
        taken = {*self.design.axes, *(column.name for column in self.design.columns)}
        return f"{MEASURE_PREFIX}{name}" if name in taken else name

    @cached_property
    def metrics(self) -> list[Quantity]:
        """The measures that the grid's tasks want shown beside the score."""
        declared = {m[0]: Quantity(*m) for f in self._figures for m in f.get("metrics", ())}
        quantities = (self._built_in_metrics | declared).values()
        renamed = [q._replace(name=self._measure_column(q.name)) for q in quantities]
        return [q for q in renamed if q.name in self.cells and self.cells[q.name].notna().any()]

    @cached_property
    def measures(self) -> list[Quantity]:
        """The metrics, and then the tasks' other measures."""
        found = {metric.name: metric for metric in self.metrics}
        for name, column in self._measure_columns.items():
            found.setdefault(column, Quantity(column, name, form="{:z,.4g}"))
        return list(found.values())

    @cached_property
    def _measure_columns(self) -> dict[str, str]:
        names = dict.fromkeys(name for f in self._figures for name in f.get("measures", ()))
        return {name: self._measure_column(name) for name in names}

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each cell that has ended, with its step's figures or its error."""
        rows = []
        for cell in self.record.cells:
            if manifest := self.manifests.get(cell["key"]):
                means = manifest.figures.get("measures", {})
                measures = {self._measure_columns[name]: mean for name, mean in means.items()}
                rows.append(manifest.figures | measures | cell | {"status": "ok", "error": ""})
            elif cell["key"] in self.failures:
                rows.append(cell | {"status": "failed", "error": self.failures[cell["key"]]})
        columns: list[Column] = []
        for column in self.design.columns:
            columns += map(Column, self._built_in_metrics) if not column.name else [column]
        return self.frame(rows, [*columns, *map(Column, self._measure_columns.values())])

    def frame(self, rows: list[dict[str, Any]], columns: list[Column]) -> pd.DataFrame:
        """`rows` as a table of `columns` and of the swept settings. It knows the column `grid`."""
        types = {column.name: column.dtype for column in columns}
        frame = pd.DataFrame(rows, columns=list(types)).assign(grid=self.record.name).astype(types)
        swept = [key for key in self.record.sweep if key not in types]
        return frame.assign(**{key: setting_column([r.get(key) for r in rows]) for key in swept})

    @property
    def results(self) -> pd.DataFrame:
        return self.cells

    @property
    def scored(self) -> pd.DataFrame:
        """The results that a summary and a comparison are over."""
        return self.results

    @property
    def shown(self) -> pd.DataFrame:
        """`scored`, with its values worded for people."""
        return self.scored

    def step_costs(self) -> pd.DataFrame:
        columns = ["key", "stage", "label", "wall_s", "cpu_s", "peak_mb"]
        rows = [[getattr(step, name) for name in columns] for step in self.manifests.values()]
        return pd.DataFrame(rows, columns=columns)

    def settings_rows(self) -> pd.DataFrame:
        """Every setting by its dotted key, with a row for each point of the sweep."""
        points = [flatten(point) for point in self.record.points or [self.record.settings]]
        keys = dict.fromkeys([*self.record.sweep, *(key for point in points for key in point)])
        columns = {key: setting_column([point.get(key) for point in points]) for key in keys}
        return pd.DataFrame({"grid": self.record.name} | columns)

    def summary_texts(self) -> list[TextTable]:
        return summary_texts(self.shown, self.design, self.metrics)

    @abstractmethod
    def own_tables(self) -> dict[str, Table]:
        """The tables that are not the same for every study, by name. The first is `results`."""

    def tables(self) -> dict[str, Table]:
        design = self.design
        return self.own_tables() | {
            "summary": Table(
                lambda: summary_rows(self.scored, design, self.record.name), self.summary_texts
            ),
            "episodes": Table(lambda: episode_rows(self, self.results, design), "Episodes"),
            "curves": Table(lambda: curve_rows(self, self.results, design), "Learning curves"),
            "settings": Table(self.settings_rows, self._settings_texts),
        }

    def _settings_texts(self) -> list[TextTable]:
        (wide,) = Table(self.settings_rows, "").texts()
        lines = [list(line) for line in zip(wide.header, *wide.rows, strict=True)][1:]
        header = ["setting", *(f"point {i + 1}" for i in range(len(wide.rows)))]
        return [TextTable("Settings", header, lines, len(header))]

    @abstractmethod
    def highlights(self) -> list[TextTable]:
        """The few tables that the terminal shows after the summary."""

    def terminal_text(self) -> str:
        """What a finished grid prints."""
        texts = []
        for table in (*self.summary_texts(), *self.highlights()):
            if (more := len(table.rows) - _TERMINAL_ROWS) > 0:
                note = f"{table.note} `orchestrate export` has {more:,} more rows.".lstrip()
                table = table._replace(rows=table.rows[:_TERMINAL_ROWS], note=note)
            texts.append(plain_text(table))
        return "\n".join(texts)
