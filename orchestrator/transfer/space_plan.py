"""The part of a plan that gives each robot its bases: recordings, and fits to a shared space."""

from typing import NamedTuple

from envs.workspace import Setup
from orchestrator.engine.plan import Plan
from orchestrator.errors import BadInputError, plain, unknown
from orchestrator.inputs.datasets import GOAL_SEED, Dataset
from orchestrator.inputs.fleet import Fleet, turning
from orchestrator.inputs.plugins.catalogue import Chosen
from orchestrator.inputs.plugins.plugin import Plugin
from orchestrator.inputs.roster import GridRobot
from orchestrator.store.tables import from_parquet
from orchestrator.transfer.settings import Experiment
from orchestrator.transfer.stages import fitting, recording
from pipelines.alignment.recording import Recording

#: Rough seconds of one core.
_REACH_COST = 1.3e-3
#: The default founders, by whether the set-up is exacting. The Braccio is too small for a bench,
#: and cannot tilt its tool.
_FOUNDERS = {False: ("braccio", "panda"), True: ("panda", "ur10")}


class Variant(NamedTuple):
    """A method, with its aligner if it needs recordings."""

    method: Chosen
    #: The method whose bases it has; most often itself.
    bases: Chosen
    aligner: Chosen | None

    @property
    def alignment(self) -> str:
        return self.aligner.name if self.aligner else ""

    def __str__(self) -> str:
        return f"{self.method.name}/{self.alignment}" if self.aligner else self.method.name


class BodyKeys(NamedTuple):
    """Where a step finds a robot and its bases; see `OnRobot`."""

    bases: Plugin
    side: str
    inputs: dict[str, str]


class SpacePlan:
    """The founders are a setting, not the first robots asked for. So a robot's bases, and all that
    is trained between them, never depend on which other robots are in the grid.
    """

    def __init__(
        self, experiment: Experiment, robots: list[GridRobot], plan: Plan, fleet: Fleet
    ) -> None:
        self._experiment, self._plan, self._fleet = experiment, plan, fleet
        self._founders = {}
        for exacting, usual in _FOUNDERS.items():
            given = experiment.founders or usual
            prefix = "built-in:" if given in _FOUNDERS.values() else ""
            self._founders[exacting] = founders = [fleet.robot(prefix + name) for name in given]
        first, second = (robot.arm.without_looks() for robot in founders)
        if first == second or first.planar or second.planar:
            raise BadInputError("founders must be two different arms with five joints or more")
        names = {plain(robot.name) for robot in founders + robots} | set(Experiment().speeds)
        for name in experiment.speeds:
            if plain(name) not in names:
                raise unknown("robot in speeds", name, sorted(names))
        self._speeds = {plain(name): speed for name, speed in experiment.speeds.items()}
        self._fitted: dict[tuple[str, str, int, Setup], BodyKeys] = {}

    def body(self, robot: GridRobot | None, variant: Variant, seed: int, setup: Setup) -> BodyKeys:
        """Of `robot`, or with None of the free-flying tool."""
        inputs = {"robot": self._fleet.mount(robot, setup)}
        if not (robot and variant.aligner):
            return BodyKeys(variant.bases.plugin, "", inputs)
        if (known := (robot.name, str(variant), seed, setup)) not in self._fitted:
            key, side = self._fit(robot, variant, seed, setup)
            self._fitted[known] = BodyKeys(variant.bases.plugin, side, inputs | {"bases": key})
            size = variant.bases.plugin.settings.get("vae", {}).get("latent_size")
            self._plan.add_detail(
                "bases",
                robot=robot.name,
                method=variant.method.name,
                alignment=variant.alignment,
                seed=seed,
                freedoms=", ".join(setup.freedoms),
                latent_size=size and size + 2 * (setup.coordinates - 3),
                side=side,
                key=key,
            )
        return self._fitted[known]

    def _fit(self, robot: GridRobot, variant: Variant, seed: int, setup: Setup) -> tuple[str, str]:
        """The step that holds the robot's bases, and which of its two they are."""
        founders = self._founders[setup.exacting]
        space = self._align(founders[1], variant, seed, setup, None)
        for founder, side in zip(founders, fitting.SIDES, strict=True):
            same_arm = self._fleet.mount(founder, setup) == self._fleet.mount(robot, setup)
            if same_arm and founder.dataset == robot.dataset:
                return space, side
        return self._align(robot, variant, seed, setup, space), "second"

    def _align(
        self, robot: GridRobot, variant: Variant, seed: int, setup: Setup, space: str | None
    ) -> str:
        """Fit `robot` to the first founder: both at once, or to its bases in `space`."""
        founders = self._founders[setup.exacting]
        reference, aligner, method = founders[0], variant.aligner, variant.bases
        assert aligner
        if not space:
            for founder in founders:
                self._fleet.check_founder(founder, setup)
        inputs = {
            "first": self._record(reference, robot, aligner, seed, setup),
            "second": self._record(robot, reference, aligner, seed, setup),
            "first_robot": self._fleet.mount(reference, setup),
            "second_robot": self._fleet.mount(robot, setup),
        }
        settings = fitting.Fitting(
            bases=method.plugin,
            aligner=aligner.plugin,
            vaes=self._experiment.bases if aligner.loaded.trains_vaes else None,
            seed=seed,
        )
        label, cost = (
            f"{robot.name}{turning(setup)}, {variant}, seed {seed}",
            method.loaded.cost + aligner.loaded.cost,
        )
        if space:
            return self._plan.add(fitting.join, settings, inputs | {"space": space}, label, cost)
        return self._plan.add(
            fitting.found, settings, inputs, f"{reference.name} and {label}", cost
        )

    def _record(
        self, robot: GridRobot, partner: GridRobot, aligner: Chosen, seed: int, setup: Setup
    ) -> str:
        """A recording of `robot` that the aligner can match with `partner`'s."""
        record, shared = self._experiment.record, aligner.loaded.shared
        if dataset := robot.dataset:
            if shared != "nothing":
                dataset.check_pairing(partner.dataset, by_time=shared == "goals-and-times")
            files = {recording.FILE: dataset.parquet}
            return self._plan.upload("import", dataset.checksum, files, robot.name)
        inputs, cost = {"robot": self._fleet.mount(robot, setup)}, record.trajectories * _REACH_COST
        if shared == "nothing":
            tools = bool(partner.dataset and _locates_tool(partner.dataset))
            log = recording.OwnLog(aligner=aligner.plugin, record=record, seed=seed, tools=tools)
            label = f"{robot.name}{turning(setup)}, {aligner.name}, seed {seed}"
            return self._plan.add(recording.record_own_log, log, inputs, label, cost)
        own_pace = shared == "goals"
        reaches = recording.Reaches(
            trajectories=partner.dataset.goal_count if partner.dataset else record.trajectories,
            seed=GOAL_SEED if partner.dataset else seed,
            speed=self._speeds.get(plain(robot.name), 1.0) if own_pace else 1.0,
            jitter=record.jitter if own_pace else 0.0,
        )
        label = f"{robot.name}{turning(setup)}, {aligner.name}, seed {reaches.seed}"
        return self._plan.add(recording.record_reaches, reaches, inputs, label, cost)


def _locates_tool(dataset: Dataset) -> bool:
    """Whether a user's logs say where the tool was, at every sample or in a few postures."""
    logs = Recording.from_frame(from_parquet(dataset.parquet))
    return logs.tools is not None or logs.anchors is not None
