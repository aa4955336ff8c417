"""A `full-grid` grid's columns and tables. A new column of the results is a line in `DESIGN`."""

from functools import cached_property
from typing import Any

import pandas as pd

from orchestrator.runs.columns import SUCCESS, Column, Design
from orchestrator.runs.grid_record import GridRecord
from orchestrator.runs.intervals import wilson_interval
from orchestrator.runs.stored_run import BUILT_IN_METRICS, StoredRun
from orchestrator.runs.table import Table
from orchestrator.runs.text_table import TextTable
from orchestrator.transfer.alignment_table import alignment_rows, alignment_texts
from orchestrator.transfer.matrices import Matrix, matrices
from orchestrator.transfer.method_table import method_rows, method_texts
from orchestrator.transfer.study import TRANSFER

#: A column is filled from the cell's axis, or its step's figure, of the same name.
DESIGN = Design(
    problem="task",
    conditions=("method", "alignment", "stage", "delay_mode", "delay_s", "setup"),
    robots=("source", "target"),
    training=("task", "method", "alignment", "delay_mode", "setup", "source", "seed"),
    score=SUCCESS,
    columns=(
        Column("task", "str"),
        Column("method", "str"),
        Column("alignment", "str", " ({})"),
        Column("source", "str"),
        Column("target", "str"),
        Column("delay_s", "float64", ", delay {} s"),
        Column("delay_mode", "str"),
        Column("seed", "int64"),
        Column("stage", "str"),
        Column("status", "str"),
        Column("episodes", "Int64"),
        Column("successes", "Int64"),
        Column("success_rate"),
        Column("ci_low"),
        Column("ci_high"),
        Column("mean_return"),
        BUILT_IN_METRICS,
        Column("train_steps", "Int64"),
        Column("finetune_steps", "Int64"),
        Column("steps_to_95", "Int64"),
        Column("steps_to_98", "Int64"),
        Column("preset", "str"),
        Column("error", "str"),
        Column("grid", "str"),
        Column("setup", "str", usual="thesis"),
        Column("zero_shot", "bool"),
        Column("key", "str"),
    ),
)
#: The methods that format 1 knew.
_FORMAT_1_METHODS = {
    "latent": {"trained_on": "source", "needs": "paired reaches of each robot"},
    "cartesian": {"trained_on": "source", "needs": "a kinematic model of each robot"},
    "bam": {"trained_on": "tool", "needs": "a kinematic model of each robot"},
    "scratch": {"trained_on": "target", "needs": "training on the target"},
    "naive": {"trained_on": "source", "needs": "training on the target"},
}


class Run(StoredRun):
    study = TRANSFER
    declared = DESIGN

    @staticmethod
    def from_format_1(record: GridRecord) -> GridRecord:
        def cell(old: dict[str, Any]) -> dict[str, Any]:
            zero_shot = old["stage"] == "zero-shot" and old["method"] != "scratch"
            return {"setup": "thesis", "zero_shot": zero_shot} | old

        details: dict[str, Any] = {"methods": _FORMAT_1_METHODS} | record.details
        for name in ("bases", "latent_sizes"):
            details[name] = [{"method": "latent"} | entry for entry in details.get(name, [])]
        return record.model_copy(
            update={"cells": list(map(cell, record.cells)), "details": details}
        )

    @cached_property
    def cells(self) -> pd.DataFrame:
        frame = super().cells
        successes, episodes = frame[["successes", "episodes"]].to_numpy(float).T
        low, high = wilson_interval(successes, episodes)
        return frame.assign(success_rate=successes / episodes, ci_low=low, ci_high=high)

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The transfers. A method that has none, as on a single robot, gives all its cells."""
        across = self.cells["source"] != self.cells["target"]
        return self.cells[across | ~across.groupby(self.cells["method"]).transform("any")]

    @property
    def shown(self) -> pd.DataFrame:
        """The results call every module's first stage zero-shot, even one trained on its target."""
        on_target = ~self.scored["zero_shot"] & (self.scored["stage"] == "zero-shot")
        return self.scored.assign(stage=self.scored["stage"].mask(on_target, "on the target"))

    def alignments(self) -> pd.DataFrame:
        return alignment_rows(self)

    @cached_property
    def matrices(self) -> list[Matrix]:
        return matrices(self)

    def first_matrices(self) -> list[Matrix]:
        """Each task's first."""
        first: dict[str, Matrix] = {}
        for matrix in self.matrices:
            first.setdefault(matrix.axes["task"], matrix)
        return list(first.values())

    def own_tables(self) -> dict[str, Table]:
        def result_texts() -> list[TextTable]:
            return [*(text for m in self.matrices for text in m.texts()), *method_texts(self)]

        return {
            "results": Table(lambda: self.results, result_texts),
            "alignments": Table(self.alignments, lambda: alignment_texts(self)),
            "methods": Table(lambda: method_rows(self), lambda: method_texts(self, always=True)),
        }

    def highlights(self) -> list[TextTable]:
        shown = [text for matrix in self.first_matrices() for text in matrix.texts()]
        if (more := len(self.matrices) - len(self.first_matrices())) > 0:
            note = f"{shown[-1].note} `orchestrate export` has {more:,} more matrices."
            shown[-1] = shown[-1]._replace(note=note.lstrip())
        return [*method_texts(self), *shown]
