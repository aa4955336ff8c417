"""Expands a transfer experiment into the steps that compute it, and the cells of its table."""

from collections.abc import Iterator
from itertools import product

from envs.tasks import DEFAULT_TASKS
from envs.workspace import SETUPS, Setup
from orchestrator.engine.plan import Planned
from orchestrator.errors import BadInputError, choose, plain
from orchestrator.inputs.configuration import Request
from orchestrator.inputs.fleet import Fleet
from orchestrator.inputs.plugins.catalogue import Catalogue, Chosen, Found
from orchestrator.inputs.plugins.plugin import ALIGNER, METHOD, TASK, Kind
from orchestrator.inputs.roster import GridRobot
from orchestrator.runs.planning import Planner
from orchestrator.transfer.module_plan import ModulePlan, adapts
from orchestrator.transfer.settings import PRESETS, Experiment
from orchestrator.transfer.space_plan import SpacePlan, Variant

#: The setting that lists each kind of plug-in.
_LISTS = {TASK: "tasks", METHOD: "methods", ALIGNER: "align"}


class Plan(Planner):
    Settings = Experiment
    presets = PRESETS

    @classmethod
    def plugins(cls, request: Request, catalogue: Catalogue) -> list[Found]:
        return [
            catalogue.find(kind, name)
            for kind, field in _LISTS.items()
            for name in (*kind.built_in, *request.mentions(Experiment, field))
        ]

    def __init__(
        self, settings: Experiment, plan: Planned, catalogue: Catalogue, fleet: Fleet
    ) -> None:
        super().__init__(settings, plan, catalogue, fleet)
        self.experiment = settings
        self.robots = fleet.robots(settings.robots)
        names = [robot.name for robot in self.robots]
        self._sources = {choose("source", name, names) for name in settings.sources or names}
        self._tasks = self._found(TASK, settings.tasks or DEFAULT_TASKS[settings.setup])
        for task in self._tasks:
            if settings.setup not in (setups := task.plugin_class.setups):
                raise BadInputError(
                    f"{task.name} runs in the {' or '.join(setups)} set-up, not in {settings.setup}"
                )
        self._methods = self._found(METHOD, settings.methods)
        self._aligners = self._found(ALIGNER, settings.align)
        for method in self._methods:
            if method.plugin_class.trained_on == "tool" and plain(method.name) in map(plain, names):
                raise BadInputError(
                    f"{method.name} names a method's source, so no robot can use it"
                )
        self._spaces = SpacePlan(settings, self.robots, plan, fleet)

    def _found(self, kind: Kind, names: tuple[str, ...]) -> list[Found]:
        return list(dict.fromkeys(self.catalogue.find(kind, name) for name in names))

    @property
    def size(self) -> int:
        experiment, robots, pairs = self.experiment, len(self.robots), 0
        for method in (found.plugin_class for found in self._methods):
            sources = {"source": len(self._sources), "target": robots, "tool": 1}[method.trained_on]
            others = {"source": robots - 1, "target": 0, "tool": robots}[method.trained_on]
            stages = 1 + (experiment.finetune or adapts(method))
            alignments = len(self._aligners) if method.needs == "recordings" else 1
            pairs += alignments * sources * (1 + others * stages)
        delays = sum(len(experiment.delays or task.plugin_class.delays) for task in self._tasks)
        return pairs * delays * len(experiment.delay_modes) * experiment.seeds

    def expand(self) -> None:
        experiment, setup = self.experiment, SETUPS[self.experiment.setup]
        self.plan.point = self.plan.point | {"setup": setup.name}
        tasks = [self._chosen(found) for found in self._tasks]
        able = {task.name: self.fleet.able(self.robots, task, setup) for task in tasks}
        variants = list(self._variants())
        self._describe(variants)
        seeds = range(experiment.seed, experiment.seed + experiment.seeds)
        for seed, task, variant, mode in product(seeds, tasks, variants, experiment.delay_modes):
            modules = ModulePlan(self.plan, experiment, task, variant, mode, seed)
            space = setup.turning(task.loaded.freedoms)
            self._plan_modules(modules, able[task.name], variant, seed, space)

    def _chosen(self, found: Found, experiment: Experiment | None = None) -> Chosen:
        return self.catalogue.choose(found, found.settings_in(experiment or self.experiment))

    def _variants(self) -> Iterator[Variant]:
        for found in self._methods:
            shared = found.plugin_class.shares_modules_with
            with_bases = self.catalogue.find(METHOD, shared) if shared else found
            if found.plugin_class.needs != "recordings":
                yield Variant(self._chosen(found), self._chosen(with_bases), None)
                continue
            for aligner in map(self._chosen, self._aligners):
                experiment = self.experiment
                if not aligner.loaded.trains_vaes:
                    experiment = experiment.model_copy(
                        update={"bases": experiment.bases.without_dtw()}
                    )
                yield Variant(
                    self._chosen(found, experiment), self._chosen(with_bases, experiment), aligner
                )

    def _describe(self, variants: list[Variant]) -> None:
        """Keep what the tables and the pictures need to know besides the cells."""
        details = self.plan.details
        for method, _, _ in variants:
            traits = {"trained_on": method.loaded.trained_on, "needs": method.loaded.needs}
            details.setdefault("methods", {})[method.name] = traits
        for robot in self.robots:
            details.setdefault("meshes", {})[robot.name] = [m.model_dump() for m in robot.meshes]
            colours = robot.arm.model_dump(include={"colour", "joint_colour"})
            details.setdefault("colours", {})[robot.name] = colours
        for table in ("bases", "along_training"):
            details.setdefault(table, [])

    def _plan_modules(
        self,
        modules: ModulePlan,
        robots: list[GridRobot],
        variant: Variant,
        seed: int,
        setup: Setup,
    ) -> None:
        """Train on each of the method's sources, and put that module on each of its targets."""
        trained_on, name = variant.method.loaded.trained_on, variant.method.name
        if not robots or (trained_on == "source" and not self._sources & {r.name for r in robots}):
            return
        bodies = {robot.name: self._spaces.body(robot, variant, seed, setup) for robot in robots}
        if trained_on == "tool":
            modules.add(name, {name: self._spaces.body(None, variant, seed, setup)} | bodies)
        for source, body in bodies.items():
            if trained_on == "target":
                modules.add(source, {source: body})
            elif trained_on == "source" and source in self._sources:
                modules.add(source, bodies)
