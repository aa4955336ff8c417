"""Expands a transfer experiment into the steps that compute it, and the cells of its table."""

from collections.abc import Iterator
from itertools import product

from envs.tasks import DEFAULT_TASKS
from envs.workspace import SETUPS, Setup
from orchestrator.engine.plan import Plan
from orchestrator.errors import BadInputError, choose, plain
from orchestrator.inputs.configuration import Request
from orchestrator.inputs.fleet import Fleet
from orchestrator.inputs.plugins.catalogue import Catalogue, Chosen, Found
from orchestrator.inputs.plugins.plugin import ALIGNER, METHOD, TASK, Kind
from orchestrator.inputs.roster import GridRobot
from orchestrator.runs.planning import Planner
from orchestrator.transfer.module_plan import ModulePlan, OtherPair
from orchestrator.transfer.settings import PRESETS, Experiment
from orchestrator.transfer.space_plan import SpacePlan, Variant

#: The setting that lists each kind of plug-in.
_LISTS = {TASK: "tasks", METHOD: "methods", ALIGNER: "align"}
#: The kinds of method that have no one source, and give their own name in its place.
_NAMELESS = ("tool", "others")
#: What a method needs, by its `needs`, and what an aligner does, by its `shared`.
_DATA_NEEDED = {
    "kinematics": "a kinematic model of each robot",
    "nothing": "training on the target",
    "recordings": "recordings of each robot",
}
_LOGS_NEEDED = {
    "goals-and-times": "reaches to the same goals, at the same pace",
    "goals": "reaches to the same goals",
    "nothing": "unpaired logs of each robot",
}


class TransferPlanner(Planner):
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
        self, settings: Experiment, plan: Plan, catalogue: Catalogue, fleet: Fleet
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
            if method.plugin_class.trained_on in _NAMELESS and plain(method.name) in map(
                plain, names
            ):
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
            sources = {"source": len(self._sources), "target": robots}.get(method.trained_on, 1)
            others = {"source": robots - 1, "target": 0}.get(method.trained_on, robots)
            stages = 1 + (experiment.finetune or method.adapts())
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
            if variant.method.loaded.trained_on != "others":
                self._plan_modules(modules, able[task.name], variant, seed, space)
                continue
            for target in able[task.name]:
                if others := self._other_pairs(task, target, variant, tasks, able):
                    body = self._spaces.body(target, variant, seed, space)
                    modules.add_unseen(target.name, body, others)

    def _other_pairs(
        self,
        task: Chosen,
        target: GridRobot,
        variant: Variant,
        tasks: list[Chosen],
        able: dict[str, list[GridRobot]],
    ) -> list[OtherPair]:
        """Every task on the sources and on `target`, but `task` on `target`. None, with a note, if
        that leaves either of the two untrained.
        """
        setup = SETUPS[self.experiment.setup]
        pairs = [
            (other, robot)
            for other in tasks
            for robot in able[other.name]
            if (robot.name in self._sources if robot != target else other.name != task.name)
        ]
        if task.name in (t.name for t, _ in pairs) and target in (robot for _, robot in pairs):
            return [
                OtherPair(t, robot.name, self.fleet.mount(robot, setup.turning(t.loaded.freedoms)))
                for t, robot in pairs
            ]
        self.plan.note(
            f"{variant} leaves out {task.name} on {target.name}: it needs that task on another"
            " source, and another task on that robot"
        )
        return []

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
        for method, _, aligner in variants:
            needs = method.loaded.data_needed or _DATA_NEEDED[method.loaded.needs]
            traits = {"trained_on": method.loaded.trained_on, "needs": needs}
            details.setdefault("methods", {})[method.name] = traits
            if aligner:
                needs = aligner.loaded.data_needed or _LOGS_NEEDED[aligner.loaded.shared]
                details.setdefault("alignments", {})[aligner.name] = {"needs": needs}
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
