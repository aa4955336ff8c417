"""A grid's arms behind their stored bases, for a policy that is trained elsewhere."""

from pathlib import Path
from typing import Any, cast, get_args

from orchestrator.errors import BadInputError, choose
from orchestrator.transfer.selection import Selection
from orchestrator.transfer.step_inputs import StepInputs
from pipelines.shared_spaces import SharedSpaces, placeholder_module
from rllib_models.policy.task_module import DelayMode, TaskModule
from rllib_models.settings import ModuleSettings

Cell = dict[str, Any]


class StoredSpace:
    """One task with the bases of one method, alignment and seed. `choices` are `Selection`'s."""

    def __init__(
        self,
        location: str | Path,
        grid: str | None,
        task: str,
        delay_mode: str,
        trust_code: bool,
        **choices: Any,
    ) -> None:
        selection = Selection.of(task, None, stage="zero-shot", **choices)
        self.run = run = selection.find(location, grid)
        self._trust_code = trust_code
        self.delay_mode = cast(DelayMode, choose("delay mode", delay_mode, get_args(DelayMode)))
        chosen = selection.cells(run).iloc[0]
        axes = ["task", "method", "alignment", "seed", "stage"]
        related = [
            cell
            for cell in run.record.cells
            if cell["key"] in run.manifests
            and all(cell[axis] == chosen[axis] for axis in axes)
            and cell["target"] != cell["method"]
        ]
        point = self._point(next((c for c in related if c["key"] == chosen["key"]), related[0]))
        #: A finished cell of each arm, by its name.
        self.arms = {cell["target"]: cell for cell in related if self._point(cell) == point}
        bodies = list(map(self._body, self.arms.values()))
        #: A cell for each arm, delay, and point of the sweep that has those same bases.
        self.cells = list(
            {
                repr((self._point(cell), cell["target"], cell["delay_s"])): cell
                for cell in related
                if self._body(cell) in bodies
            }.values()
        )
        self._module = self._common_module()

    def _point(self, cell: Cell) -> list[Any]:
        return [cell[key] for key in self.run.record.sweep]

    def _body(self, cell: Cell) -> list[Any]:
        """All that a cell's task, robot and bases come from."""
        manifest = self.run.manifests[cell["key"]]
        return [
            *map(manifest.inputs.get, ("robot", "bases")),
            *map(manifest.settings.get, ("task", "bases", "side")),
        ]

    def arm(self, name: str) -> Cell:
        return self.arms[choose("robot", name, self.arms)]

    def inputs(self, cell: Cell) -> StepInputs:
        return StepInputs.of(self.run.store, self.run.manifests[cell["key"]], self._trust_code)

    def spaces(self, given: StepInputs) -> SharedSpaces:
        return SharedSpaces(given.body.policy(self._module))

    def _common_module(self) -> TaskModule:
        """The first arm's placeholder module, which has to fit all the others."""
        settings = ModuleSettings.model_validate(self.run.record.settings["train"]["module"])
        modules = []
        for cell in self.arms.values():
            with self.inputs(cell) as given:
                modules.append(
                    placeholder_module(given.task, given.body, settings, self.delay_mode)
                )
        if len({(module.shape.features, module.shape.commands) for module in modules}) > 1:
            raise BadInputError(
                f"the bases of {cell['method']} give each arm spaces of its own size, so no policy"
                " fits them all; name a method with a shared space, such as method='latent'"
            )
        return modules[0]
