"""Expands an `identify` experiment into its steps and the cells of its tables."""

from importlib.util import find_spec
from itertools import product
from typing import Any

from envs.plants.family import HOPPER
from envs.plants.hopper import Hopper
from envs.tasks import DEFAULT_TASKS
from orchestrator.engine.plan import Plan
from orchestrator.engine.stage import Stage
from orchestrator.errors import BadInputError, choose, plain
from orchestrator.identify import stages
from orchestrator.identify.parameter_sets import Ranges, parameter_sets
from orchestrator.identify.settings import ARM_TASK, PRESETS, IdentifyExperiment
from orchestrator.inputs.configuration import Layer
from orchestrator.inputs.fleet import Fleet
from orchestrator.inputs.plugins.catalogue import Catalogue
from orchestrator.inputs.plugins.plugin import TASK
from orchestrator.runs.planning import Planner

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


class IdentifyPlanner(Planner):
    Settings = IdentifyExperiment
    presets = PRESETS

    @classmethod
    def defaults(cls, given: Layer) -> list[Layer]:
        return [] if plain(str(given.get("env", HOPPER))) == HOPPER else [ARM_TASK]

    def __init__(
        self, settings: IdentifyExperiment, plan: Plan, catalogue: Catalogue, fleet: Fleet
    ) -> None:
        super().__init__(settings, plan, catalogue, fleet)
        self.experiment = settings
        self._env = choose("env", settings.env, [HOPPER, *DEFAULT_TASKS["thesis"]])
        self._task = (
            None if self._env == HOPPER else catalogue.choose(catalogue.find(TASK, self._env), {})
        )
        task = self._task.loaded if self._task else None
        self._length = (task or Hopper).steps
        self._sets = parameter_sets(self._env, task, settings.params)
        self._variants = [
            (method, size)
            for method in settings.methods
            for size in (settings.embedding_dims if method == "embedded" else (None,))
        ]
        if "dart" in settings.simulators:
            if task:
                raise BadInputError(f"only the Hopper runs in DART; {self._env} needs mujoco")
            if not find_spec("dartpy"):
                raise BadInputError("DART is not installed; install the `dart` extra, or dartpy")

    @property
    def size(self) -> int:
        experiment = self.experiment
        tests = len(experiment.simulators) * experiment.identifier.rounds
        return len(self._sets) * len(self._variants) * experiment.seeds * tests

    def expand(self) -> None:
        experiment, inputs = self.experiment, {}
        self.plan.details.setdefault("relevance", [])
        if self._task:
            robot = self.fleet.robot(experiment.robot)
            if not self.fleet.able([robot], self._task):
                return
            inputs["robot"] = self.fleet.mount(robot)
        seeds = range(experiment.seed, experiment.seed + experiment.seeds)
        for seed, ranges, (method, size) in product(seeds, self._sets, self._variants):
            self._plan_policy(method, size, ranges, seed, dict(inputs))

    def _plan_policy(
        self, method: str, size: int | None, ranges: Ranges, seed: int, inputs: dict[str, str]
    ) -> None:
        experiment, dummies = self.experiment, self.experiment.dummy_params
        count, task = len(ranges) + dummies, self._task.plugin if self._task else None
        axes = {"env": self._env, "method": method, "n_params": count, "n_dummies": dummies}
        axes |= {"embedding_dim": size, "seed": seed}
        variant = f"{method} {size}" if size else method

        def add(stage: Stage[Any], label: str, cost: float, **own: Any) -> str:
            settings = stage.settings_type(
                task=task, ranges=ranges, dummies=dummies, seed=seed, **own
            )
            label = f"{self._env}, {count} parameters, seed {seed}: {label}"
            return self.plan.add(stage, settings, dict(inputs), label, cost)

        inputs["module"] = add(
            stages.universal,
            variant.replace("up-osi", "oracle"),
            experiment.policy.ppo.steps * _TRAINING_COST,
            context=_CONTEXTS[method],
            policy=experiment.policy,
            embedding=experiment.embedding if size else None,
            embedding_dim=size or 0,
        )
        episodes, played = experiment.episodes, experiment.episodes * self._length
        if size:
            cost = (count + 1) * played * _PLAYING_COST["mujoco"]
            key = add(stages.relevance, variant, cost, episodes=episodes)
            self.plan.add_detail("relevance", **axes, key=key)
        rounds: list[int | None] = [None]
        if method in ("up-osi", "embedded"):
            osi = experiment.identifier
            steps = osi.episodes * min(osi.episode_steps, self._length)
            cost = osi.rounds * (steps * _TRAINING_COST + osi.steps * 1e-3)
            inputs["identifier"] = add(stages.identifier, variant, cost, identifier=osi)
            rounds = list(range(1, osi.rounds + 1))
        for simulator, number in product(experiment.simulators, rounds):
            label = f"{variant}, {simulator}" + (f", round {number}" if number else "")
            cost = 0.2 + played * _PLAYING_COST[simulator]
            key = add(
                stages.assess, label, cost, simulator=simulator, round=number, episodes=episodes
            )
            self.plan.add_cell(**axes, simulator=simulator, osi_round=number, key=key)
