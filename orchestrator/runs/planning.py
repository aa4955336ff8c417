"""Plans a grid of any study: from what the user asks, through each point of the sweep, to steps."""

from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from orchestrator.engine.plan import Plan
from orchestrator.errors import BadInputError, choose
from orchestrator.inputs.configuration import Layer, Point, Request, with_sections
from orchestrator.inputs.fields import GridSettings
from orchestrator.inputs.fleet import Fleet
from orchestrator.inputs.plugins.bundle import Bundle, Module
from orchestrator.inputs.plugins.catalogue import Catalogue, Found
from orchestrator.runs.grid_names import check_name
from orchestrator.runs.grid_record import stage_of
from orchestrator.runs.grids import readable_grids
from orchestrator.runs.study import Study
from orchestrator.store.steps import Store

LARGEST_GRID = 100_000


class Planner(ABC):
    """Plans one point of a study's sweep. Until `expand`, it only resolves names."""

    #: The study's own settings, and what each preset changes in them.
    Settings: ClassVar[type[GridSettings]]
    presets: ClassVar[dict[str, Layer]]

    def __init__(self, settings: Any, plan: Plan, catalogue: Catalogue, fleet: Fleet) -> None:
        self.plan, self.catalogue, self.fleet = plan, catalogue, fleet

    @classmethod
    def plugins(cls, request: Request, catalogue: Catalogue) -> list[Found]:
        """The plug-ins whose settings the user may give."""
        return []

    @classmethod
    def defaults(cls, given: Layer) -> list[Layer]:
        """The layers under the preset, where they depend on what the user gave."""
        return []

    @property
    @abstractmethod
    def size(self) -> int:
        """At most how many cells it will add."""

    @abstractmethod
    def expand(self) -> None:
        """Add its steps and cells to the plan."""


def plan_grid(
    study: Study,
    request: Request,
    name: str | None = None,
    out: str | Path | None = None,
    trust_code: bool = False,
) -> Plan:
    """`out` is the run whose stored code may stand in for a module that the user lacks."""
    plan = Plan(study.name, None if name is None else check_name(name))
    catalogue, fleet = Catalogue(plan, partial(_stored_bundle, out), trust_code), Fleet(plan)
    planner_class: type[Planner] = study.plan_class
    points = resolve_points(planner_class, request, catalogue)
    planners = [planner_class(point.settings, plan, catalogue, fleet) for point in points]
    if (cells := sum(planner.size for planner in planners)) > LARGEST_GRID:
        raise BadInputError(
            f"the grid has up to {cells:,} cells and the limit is {LARGEST_GRID:,};"
            " ask for fewer seeds, swept values or other axes at a time"
        )
    for (values, settings), planner in zip(points, planners, strict=True):
        plan.points.append(settings.model_dump(mode="json"))
        for key, value in values.items():
            if value not in plan.sweep.setdefault(key, []):
                plan.sweep[key].append(value)
        plan.point = values | {"preset": settings.preset}
        planner.expand()
    if not plan.cells:
        raise BadInputError(f"nothing to run: {'; '.join(plan.notes)}")
    return plan


def resolve_points(planner: type[Planner], request: Request, catalogue: Catalogue) -> list[Point]:
    """The study's and the plug-ins' settings at each point of the sweep."""
    plugins = planner.plugins(request, catalogue)
    model = with_sections(planner.Settings, plugins)
    # With every default spelled out, a change inside a group keeps the rest of that group.
    spelled_out = model().model_dump()

    def layers(given: Layer) -> list[Layer]:
        preset = choose("preset", str(given.get("preset", "standard")), planner.presets)
        own = [found.preset(preset) for found in plugins]
        return [spelled_out, *planner.defaults(given), planner.presets[preset], *own]

    return request.points(model, layers)


def _stored_bundle(out: str | Path | None, name: str) -> Bundle | None:
    """The code that the run's latest grid with this plug-in ran. Nothing in it is run here."""
    if out is None:
        return None
    store = Store(out)
    for record in readable_grids(store):
        for key, label in record.steps.items():
            if (stage_of(key), label) == ("code", name):
                return Bundle.read(store, key)
        # Format 1 kept a task's modules in the settings of each of its steps.
        for cell in record.cells:
            manifest = store.manifest(cell["key"]) if cell.get("task") == name else None
            if manifest and (sources := manifest.settings["task"].get("sources")):
                return Bundle({entry[0]: Module(*entry[:3]) for entry in sources})
    return None
