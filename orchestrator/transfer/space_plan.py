"""The part of a plan that gives each robot its bases: mounts, recordings and alignments."""

from itertools import product
from typing import NamedTuple

import numpy as np

from envs.simulation.reaching import reaching_goals, reaching_seconds
from orchestrator.engine.plan import Planned
from orchestrator.engine.step import Step
from orchestrator.errors import BadInputError, plain, unknown
from orchestrator.inputs.datasets import GOAL_SEED
from orchestrator.inputs.roster import Entrant
from orchestrator.transfer.settings import Experiment
from pipelines.alignment.settings import BasesSettings

#: Rough seconds of one core.
_REACH_COST, _GRADIENT_STEP_COST = 1.3e-3, 8e-3
#: Seconds by which a recorded reach may miss its time.
_CLOCK_SLACK = 0.06


class BodyKeys(NamedTuple):
    """Where a step finds a robot and its bases."""

    #: `joint`, `cartesian`, or which VAE of an alignment step: `first` or `second`.
    kind: str
    inputs: dict[str, str]


class Fitted(NamedTuple):
    """One robot's VAE in one latent space."""

    robot: str
    alignment: str
    seed: int
    latent_size: int
    side: str
    key: str


class SpacePlan:
    """The founders are a setting, not the first robots asked for. So a robot's bases, and all that
    is trained between them, never depend on which other robots are in the grid.
    """

    def __init__(
        self,
        experiment: Experiment,
        founders: list[Entrant],
        robots: list[Entrant],
        plan: Planned,
    ) -> None:
        if founders[0].arm == founders[1].arm or any(robot.arm.planar for robot in founders):
            raise BadInputError("founders must be two different arms with five joints or more")
        names = {plain(robot.name) for robot in founders + robots} | set(Experiment().speeds)
        for name in experiment.speeds:
            if plain(name) not in names:
                raise unknown("robot in speeds", name, sorted(names))
        self._speeds = {plain(name): speed for name, speed in experiment.speeds.items()}
        self._experiment = experiment
        self._founders = founders
        self._add, self._imports = plan.add, plan.imports
        self._mounts: dict[Entrant, str] = {}
        self._fitted: dict[tuple[Entrant, str, int], Fitted] = {}
        #: The founders' VAEs in the latent-size study.
        self.latent_sizes: list[Fitted] = []

    @property
    def fitted(self) -> list[Fitted]:
        return list(self._fitted.values())

    def body(self, robot: Entrant, method: str, alignment: str, seed: int) -> BodyKeys:
        inputs = {"robot": self._mount(robot)}
        if method != "latent":
            return BodyKeys("cartesian" if method in ("cartesian", "bam") else "joint", inputs)
        if (robot, alignment, seed) not in self._fitted:
            self._fitted[robot, alignment, seed] = self._fit(robot, alignment, seed)
        fitted = self._fitted[robot, alignment, seed]
        return BodyKeys(fitted.side, inputs | {"bases": fitted.key})

    def flying_body(self) -> BodyKeys:
        key = self._add(Step("mount", {"arm": None}, label="bam"))
        return BodyKeys("cartesian", {"robot": key})

    def plan_latent_sizes(self) -> None:
        experiment = self._experiment
        seeds = range(experiment.seed, experiment.seed + experiment.seeds)
        for size, alignment, seed in product(
            experiment.studies.latent_sizes, experiment.align, seeds
        ):
            if size % 2 and experiment.bases.vae.architecture == "tangent":
                raise BadInputError(f"the tangent VAE needs even studies.latent_sizes, not {size}")
            # The study is about the error, so no error is a failure.
            vae = experiment.bases.vae.model_copy(update={"latent_size": size})
            bases = experiment.bases.model_copy(update={"vae": vae, "largest_error": 1e9})
            key = self._found(alignment, seed, bases)
            self.latent_sizes += [
                Fitted(robot.name, alignment, seed, size, side, key)
                for robot, side in zip(self._founders, ("first", "second"), strict=True)
            ]

    def _mount(self, robot: Entrant) -> str:
        if robot not in self._mounts:
            self._mounts[robot] = self._add(robot.mounting())
        return self._mounts[robot]

    def _record(self, robot: Entrant, partner: Entrant, alignment: str, seed: int) -> str:
        """A recording of `robot` at the goals that `partner`'s recording visits."""
        record, warped = self._experiment.record, alignment == "dtw"
        if robot.dataset:
            _check_pairing(robot, partner, alignment)
            step = Step("import", {"checksum": robot.dataset.checksum}, label=robot.name)
            self._imports[step.key] = robot.dataset.parquet
            return self._add(step)
        seed = GOAL_SEED if partner.dataset else seed
        settings = {
            "trajectories": len(partner.dataset.durations)
            if partner.dataset
            else record.trajectories,
            "seed": seed,
            "speed": self._speeds.get(plain(robot.name), 1.0) if warped else 1.0,
            "jitter": record.jitter if warped else 0.0,
        }
        label = f"{robot.name}, {alignment}, seed {seed}"
        cost = record.trajectories * _REACH_COST
        return self._add(Step("record", settings, {"robot": self._mount(robot)}, label, cost))

    def _align(
        self,
        stage: str,
        names: str,
        inputs: dict[str, str],
        alignment: str,
        seed: int,
        bases: BasesSettings,
    ) -> str:
        warped = alignment == "dtw"
        unused: dict = {} if warped else {"dtw": True, "weights": {"soft_dtw", "goals"}}
        settings = {"alignment": alignment, "seed": seed, "bases": bases.model_dump(exclude=unused)}
        cost = (bases.steps + 3 * bases.dtw.steps * warped) * _GRADIENT_STEP_COST
        return self._add(Step(stage, settings, inputs, f"{names}, {alignment}, seed {seed}", cost))

    def _found(self, alignment: str, seed: int, bases: BasesSettings) -> str:
        names = " and ".join(robot.name for robot in self._founders)
        inputs = self._recordings(self._founders[1], alignment, seed)
        return self._align("found", names, inputs, alignment, seed, bases)

    def _recordings(self, robot: Entrant, alignment: str, seed: int) -> dict[str, str]:
        """Of the first founder and of `robot`, at the same goals."""
        reference = self._founders[0]
        return {
            "first": self._record(reference, robot, alignment, seed),
            "second": self._record(robot, reference, alignment, seed),
        }

    def _fit(self, robot: Entrant, alignment: str, seed: int) -> Fitted:
        bases = self._experiment.bases
        key, side = self._found(alignment, seed, bases), "second"
        founders = [(founder.arm, founder.dataset) for founder in self._founders]
        if (robot.arm, robot.dataset) == founders[0]:
            side = "first"
        elif (robot.arm, robot.dataset) != founders[1]:
            inputs = {"space": key} | self._recordings(robot, alignment, seed)
            key = self._align("join", robot.name, inputs, alignment, seed, bases)
        return Fitted(robot.name, alignment, seed, bases.vae.latent_size, side, key)


def _check_pairing(robot: Entrant, partner: Entrant, alignment: str) -> None:
    assert robot.dataset
    durations = np.array(robot.dataset.durations)
    expected = reaching_seconds(reaching_goals(len(durations), GOAL_SEED))
    if partner.dataset:
        expected = np.array(partner.dataset.durations)
        if len(expected) != len(durations):
            raise BadInputError(
                f"{robot.path} has {len(durations)} reaches and {partner.path} has"
                f" {len(expected)}; recordings are paired one to one"
            )
    # A recording may run on after the arm has stopped, but one that ends early went faster.
    early = np.flatnonzero(durations < expected - _CLOCK_SLACK)
    late = np.ptp(np.quantile(durations - expected, [0.1, 0.9])) > 2 * _CLOCK_SLACK
    if alignment == "time" and (len(early) > len(durations) / 10 or late):
        worst = np.abs(durations - expected).argmax()
        raise BadInputError(
            f"the reaches in {robot.path} do not keep the times that they pair with (reach {worst}"
            f" takes {durations[worst]:.2f} s, not {expected[worst]:.2f}); use --align dtw"
        )
