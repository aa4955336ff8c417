"""What the scheduler and the run's record need of a plan, whichever study it is of."""

from typing import Any, ClassVar, Literal

from envs.data import Data
from orchestrator.engine.step import Step
from orchestrator.errors import BadInputError

Study = Literal["full-grid", "identify"]
LARGEST_GRID = 100_000


class Planned:
    """`steps` is in an order that puts every step after its inputs."""

    study: ClassVar[Study]

    def __init__(self, experiment: Data) -> None:
        self.settings = experiment.model_dump()
        self.steps: dict[str, Step] = {}
        #: What `--name` gave.
        self.name: str | None = None
        #: The values of each swept setting, by its dotted key. `settings` holds the first ones.
        self.sweep: dict[str, list[Any]] = {}
        #: The digest of each of our modules that the steps' keys cover.
        self.code: dict[str, str] = {}
        #: The axes of each row of the results, and the `key` of the step that fills it.
        self.cells: list[dict[str, Any]] = []
        #: What was left out of the grid, and why.
        self.notes: list[str] = []
        #: The Parquet of each `import` step, which the driver stores itself.
        self.imports: dict[str, bytes] = {}

    def add(self, step: Step) -> str:
        return self.steps.setdefault(step.key, step).key

    def details(self) -> dict[str, Any]:
        """The fields of a `GridRecord` that only this study fills."""
        return {}


def check_size(cells: int, axes: str) -> None:
    if cells > LARGEST_GRID:
        raise BadInputError(
            f"the grid has up to {cells:,} cells and the limit is {LARGEST_GRID:,};"
            f" ask for fewer {axes} at a time"
        )
