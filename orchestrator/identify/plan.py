"""Expands an `identify` experiment into its steps and the cells of its tables."""

from importlib.util import find_spec
from itertools import product
from typing import Any, NamedTuple

from envs.plants.hopper import Hopper
from envs.plants.varied import HOPPER
from envs.tasks import TASKS
from orchestrator.engine.plan import Planned, check_size
from orchestrator.engine.step import Step
from orchestrator.errors import BadInputError, choose
from orchestrator.identify.parameter_sets import Ranges, parameter_sets
from orchestrator.identify.settings import IdentifyExperiment
from orchestrator.inputs.roster import resolve_robot
from orchestrator.inputs.task_code import resolve_task
from orchestrator.transfer.plan import check_fitness

#: What each method's policy sees. `up-osi` is the oracle's policy, told an estimate.
_CONTEXTS = {
    "nominal": "nothing",
    "randomized": "memory",
    "oracle": "parameters",
    "up-osi": "parameters",
    "embedded": "embedding",
}
#: Rough seconds of one core for a control step.
_TRAINING_COST, _PLAYING_COST = 4e-5, {"mujoco": 3e-5, "dart": 3e-4}


class Cell(NamedTuple):
    env: str
    method: str
    n_params: int
    n_dummies: int
    embedding_dim: int | None
    seed: int
    simulator: str = ""
    #: The identifier's rounds of training so far.
    osi_round: int | None = None
    key: str = ""


class IdentifyPlan(Planned):
    study = "identify"

    def __init__(self, experiment: IdentifyExperiment) -> None:
        super().__init__(experiment)
        self.experiment = experiment
        self._env = choose("env", experiment.env, [HOPPER, *TASKS])
        self._length = Hopper.steps if self._env == HOPPER else TASKS[self._env].steps
        self._relevance: list[Cell] = []
        sets = parameter_sets(self._env, experiment.params)
        variants = [
            (method, size)
            for method in experiment.methods
            for size in (experiment.embedding_dims if method == "embedded" else (None,))
        ]
        tests = len(experiment.simulators) * experiment.identifier.rounds
        check_size(len(sets) * len(variants) * experiment.seeds * tests, "seeds or sets")
        self._check_simulators()
        self._robot = self._mount()
        seeds = range(experiment.seed, experiment.seed + experiment.seeds)
        for seed, ranges, (method, size) in product(seeds, sets, variants):
            dummies = experiment.dummy_params
            self._plan(Cell(self._env, method, len(ranges) + dummies, dummies, size, seed), ranges)

    def details(self) -> dict[str, Any]:
        return {"relevance": [cell._asdict() for cell in self._relevance]}

    def _check_simulators(self) -> None:
        if "dart" in self.experiment.simulators:
            if self._env != HOPPER:
                raise BadInputError(f"only the Hopper runs in DART; {self._env} needs mujoco")
            if not find_spec("dartpy"):
                raise BadInputError("DART is not installed; install the `dart` extra, or dartpy")

    def _mount(self) -> dict[str, str]:
        if self._env == HOPPER:
            return {}
        robot = resolve_robot(self.experiment.robot)
        if robot.arm.planar and not TASKS[self._env].planar:
            raise BadInputError(f"{self._env} needs more than the two joints of {robot.name}")
        check_fitness(robot, [resolve_task(self._env)])
        return {"robot": self.add(robot.mounting())}

    def _plan(self, cell: Cell, ranges: Ranges) -> None:
        experiment, method = self.experiment, cell.method
        family = {"env": cell.env, "ranges": ranges, "dummies": cell.n_dummies}
        inputs = dict(self._robot)

        def step(stage: str, name: str, cost: float, **settings: Any) -> str:
            size = f" {cell.embedding_dim}" if cell.embedding_dim else ""
            label = (
                f"{cell.env}, {cell.n_params} parameters, seed {cell.seed}: {method}{size}{name}"
            )
            if stage == "universal":
                label = label.replace("up-osi", "oracle")
            settings |= {"family": family, "seed": cell.seed}
            return self.add(Step(stage, settings, dict(inputs), label, cost))

        inputs["module"] = step(
            "universal",
            "",
            experiment.policy.ppo.steps * _TRAINING_COST,
            context=_CONTEXTS[method],
            policy=experiment.policy.model_dump(),
            embedding=experiment.embedding.model_dump() if cell.embedding_dim else None,
            embedding_dim=cell.embedding_dim or 0,
        )
        episodes, played = experiment.episodes, experiment.episodes * self._length
        if cell.embedding_dim:
            cost = (cell.n_params + 1) * played * _PLAYING_COST["mujoco"]
            self._relevance.append(
                cell._replace(key=step("relevance", "", cost, episodes=episodes))
            )
        rounds: list[int | None] = [None]
        if method in ("up-osi", "embedded"):
            osi = experiment.identifier
            steps = osi.episodes * min(osi.episode_steps, self._length)
            cost = osi.rounds * (steps * _TRAINING_COST + osi.steps * 1e-3)
            inputs["identifier"] = step("identifier", "", cost, identifier=osi.model_dump())
            rounds = list(range(1, osi.rounds + 1))
        for simulator, number in product(experiment.simulators, rounds):
            name = f", {simulator}" + (f", round {number}" if number else "")
            cost = 0.2 + played * _PLAYING_COST[simulator]
            key = step("assess", name, cost, simulator=simulator, round=number, episodes=episodes)
            self.cells.append(
                cell._replace(simulator=simulator, osi_round=number, key=key)._asdict()
            )
