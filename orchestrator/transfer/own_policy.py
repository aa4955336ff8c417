"""Plays a policy that was trained elsewhere on a grid's arms, and makes rows of the grid of it."""

import time

from orchestrator.engine.step import Step
from orchestrator.engine.versions import package_versions
from orchestrator.errors import BadInputError, plain
from orchestrator.runs.grid_record import GridRecord, now, stage_of
from orchestrator.store.digests import json_digest
from orchestrator.store.steps import FORMAT_VERSION, Manifest
from orchestrator.transfer.stages.evaluation import episodes_output
from orchestrator.transfer.stored_space import Cell, StoredSpace
from pipelines.evaluate import evaluate
from pipelines.settings import EvaluationSettings
from pipelines.shared_spaces import Act

STAGE = "own-policy"
#: What a policy's rows have in common. Evaluating another with the same replaces them.
_POLICY_AXES = ("task", "method", "alignment", "source", "delay_mode", "seed")


class OwnPolicy:
    """`act`, which trained on `source` in `space`, as the method called `name`."""

    def __init__(
        self, act: Act, space: StoredSpace, source: str, name: str, train_steps: int | None
    ) -> None:
        self._act, self._space, self._train_steps = act, space, train_steps
        self._source, self.name = space.arm(source)["target"], name.strip()
        cells = space.run.record.cells
        taken = {plain(cell["method"]) for cell in cells if stage_of(cell["key"]) != STAGE}
        if not self.name or plain(name) in taken:
            raise BadInputError(f"{name!r} cannot name a policy: give one that no method here has")
        #: The rows, and the label of each one's step by its key, once it has been played.
        self.cells: list[Cell] = []
        self._labels: dict[str, str] = {}

    def play(self) -> None:
        """Play the episodes of each of the space's cells, and store them."""
        axes = {"method": self.name, "source": self._source, "delay_mode": self._space.delay_mode}
        keys: dict[str, str] = {}
        for cell in self._space.cells:
            if cell["key"] not in keys:
                keys[cell["key"]] = self._play(cell)
            self.cells.append(cell | axes | {"zero_shot": True, "key": keys[cell["key"]]})

    def _play(self, cell: Cell) -> str:
        started, cpu_started = time.monotonic(), time.process_time()
        run = self._space.run
        with self._space.inputs(cell) as given:
            settings, task, robot = given.settings, given.task, given.robot
            episodes = evaluate(
                self._space.spaces(given).controller(self._act, task.steps),
                task,
                robot,
                range(settings["delay"], settings["delay"] + 1),
                settings["episodes"],
                settings["seed"],
                EvaluationSettings.model_validate(settings["evaluation"]),
            )
            figures = {"train_steps": self._train_steps, "finetune_steps": 0}
            output = episodes_output(task, episodes, figures)
        # A function has no digest, so what it achieved stands for it in the key.
        outcome = json_digest([Manifest.checksums(output.files), self._train_steps])
        inputs = run.manifests[cell["key"]].inputs
        inputs = {role: key for role, key in inputs.items() if role in ("robot", "bases")}
        label = (
            f"{cell['task']}, {self.name}, seed {cell['seed']}:"
            f" {self._source} → {cell['target']}, {cell['delay_s']:g} s"
        )
        step = Step(STAGE, settings | {"outcome": outcome}, inputs, label)
        manifest = step.manifest(
            {key: run.store.require(key).fingerprint for key in inputs.values()},
            output,
            wall_s=time.monotonic() - started,
            cpu_s=time.process_time() - cpu_started,
            versions=package_versions(),
        )
        run.store.commit(manifest, output.files)
        self._labels[step.key] = label
        return step.key

    def added_to(self, record: GridRecord) -> GridRecord:
        """The grid with these rows too."""
        axes = [*_POLICY_AXES, *record.sweep]
        mine = [[cell[axis] for axis in axes] for cell in self.cells]
        cells = [cell for cell in record.cells if [cell[axis] for axis in axes] not in mine]
        used = {cell["key"] for cell in cells}
        steps = {k: v for k, v in record.steps.items() if stage_of(k) != STAGE or k in used}
        methods = record.details["methods"]
        traits = methods[self._space.cells[0]["method"]] | {"trained_on": "source"}
        changes = {
            "format_version": FORMAT_VERSION,
            "asked_at": now(),
            "cells": cells + self.cells,
            "steps": steps | self._labels,
            "details": record.details | {"methods": methods | {self.name: traits}},
        }
        return record.model_copy(update=changes)
