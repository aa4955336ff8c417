"""Expands an experiment into the steps that compute it, and the cells of its table."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from envs.episodes.delay import LONGEST_DELAY, delay_steps
from envs.episodes.fitness import shortcoming
from envs.robots.placement import place
from envs.tasks import TASKS
from orchestrator.engine.plan import Planned, check_size
from orchestrator.engine.step import Step
from orchestrator.errors import BadInputError, choose
from orchestrator.inputs.roster import Entrant, resolve_robot, resolve_robots
from orchestrator.inputs.task_code import TaskCode, resolve_task
from orchestrator.transfer.settings import Experiment
from orchestrator.transfer.space_plan import BodyKeys, SpacePlan

#: Rough seconds of one core for a control step.
_TRAINING_COST, _PLAYING_COST = 1.2e-4, 6e-5


class Cell(NamedTuple):
    """A row of the results, and the key of the step that fills it."""

    task: str
    method: str
    alignment: str
    source: str
    target: str
    delay_s: float
    delay_mode: str
    seed: int
    stage: str
    key: str


class _Family(NamedTuple):
    """The modules that differ only in their source."""

    task: TaskCode
    method: str
    alignment: str
    delay_mode: str
    seed: int


class Plan(Planned):
    study = "full-grid"

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.experiment = experiment
        self.robots = resolve_robots(experiment.robots)
        self.tasks = list(dict.fromkeys(map(resolve_task, experiment.tasks or TASKS)))
        #: The along-training study's steps: each one's cell, without delay, and key.
        self.along_training: list[Cell] = []
        founders = [resolve_robot(name) for name in experiment.founders]
        self.spaces = SpacePlan(experiment, founders, self.robots, self)
        names = [robot.name for robot in self.robots]
        self._sources = [choose("source", name, names) for name in experiment.sources or names]
        self._able = {task: self._able_robots(task) for task in self.tasks}
        self._check_size()
        for family in self._families():
            self._plan_family(family)
        self.spaces.plan_latent_sizes()
        if not self.cells:
            raise BadInputError(f"nothing to run: {'; '.join(self.notes)}")
        for robot in [*self.robots, *founders]:
            check_fitness(robot, self.tasks)

    def details(self) -> dict[str, Any]:
        return {
            "bases": [fitted._asdict() for fitted in self.spaces.fitted],
            "along_training": [cell._asdict() for cell in self.along_training],
            "latent_sizes": [fitted._asdict() for fitted in self.spaces.latent_sizes],
            "meshes": {r.name: [mesh.model_dump() for mesh in r.meshes] for r in self.robots},
        }

    def _able_robots(self, task: TaskCode) -> list[Entrant]:
        able = [robot for robot in self.robots if task.load().planar or not robot.arm.planar]
        self.notes += [
            f"{robot.name} is left out of {task.name}, which needs more than its two joints"
            for robot in self.robots
            if robot not in able
        ]
        return able

    def _delays(self, task: TaskCode) -> tuple[float, ...]:
        return self.experiment.delays or task.load().delays

    def _variants(self) -> list[tuple[str, str]]:
        return [
            (method, alignment)
            for method in self.experiment.methods
            for alignment in (self.experiment.align if method == "latent" else ("",))
        ]

    def _check_size(self) -> None:
        experiment = self.experiment
        pairs = sum(len(able) ** 2 * len(self._delays(task)) for task, able in self._able.items())
        repeats = (len(self._variants()), len(experiment.delay_modes), experiment.seeds)
        cells = pairs * math.prod(repeats) * (1 + experiment.finetune)
        check_size(cells, "seeds, robots or delays")

    def _families(self) -> Iterator[_Family]:
        experiment = self.experiment
        seeds = range(experiment.seed, experiment.seed + experiment.seeds)
        axes = product(seeds, self.tasks, self._variants(), experiment.delay_modes)
        for seed, task, (method, alignment), mode in axes:
            if self._able[task]:
                yield _Family(task, method, alignment, mode, seed)

    def _plan_family(self, family: _Family) -> None:
        _, method, alignment, _, seed = family
        bodies = {
            robot.name: self.spaces.body(robot, method, alignment, seed)
            for robot in self._able[family.task]
        }
        sources = {
            n: body for n, body in bodies.items() if n in self._sources or method == "scratch"
        }
        if method == "bam":
            sources = {"bam": self.spaces.flying_body()}
        for (source, source_body), (longest, delays) in product(
            sources.items(), self._training_ranges(family).items()
        ):
            trained = self._train(family, source, source_body, longest)
            itself = {source: source_body}
            for target, body in {"scratch": itself, "bam": itself | bodies}.get(
                method, bodies
            ).items():
                module, transfer = trained, f"{_describe(family)} {source} → {target}"
                if method == "naive" and target != source:
                    settings = {"task": family.task.model_dump(), "seed": seed}
                    module = self._step("transplant", settings, body, trained, transfer)
                stages = {"zero-shot": module}
                # A naive transfer is only a starting point, so it is always trained on.
                if target != source and (self.experiment.finetune or method == "naive"):
                    stages["fine-tuned"] = self._finetune(family, module, body, longest, transfer)
                for (stage, key), delay in product(stages.items(), delays):
                    key = self._evaluate(family, key, body, delay, f"{transfer}, {stage}")
                    self.cells.append(_cell(family, source, target, delay, stage, key)._asdict())
                if self.experiment.studies.along_training and module == trained:
                    key = self._study(family, trained, body, transfer)
                    self.along_training.append(_cell(family, source, target, 0, "zero-shot", key))

    def _training_ranges(self, family: _Family) -> dict[int, list[float]]:
        """The delays to evaluate, by the longest delay, in steps, that their module trains on.

        A delay past the task's range gets a module of its own, so asking for it changes no other
        cell.
        """
        ranges: dict[int, list[float]] = {}
        usual = family.task.load().delay_range
        for delay in self._delays(family.task):
            longest = usual if delay <= usual else LONGEST_DELAY
            steps = 0 if family.delay_mode == "unaware" else delay_steps(longest)
            ranges.setdefault(steps, []).append(delay)
        return ranges

    def _step(
        self,
        stage: str,
        settings: dict[str, Any],
        body: BodyKeys,
        module: str | None,
        label: str,
        cost: float = 1.0,
    ) -> str:
        inputs = body.inputs | ({"module": module} if module else {})
        return self.add(Step(stage, settings | {"bases": body.kind}, inputs, label, cost))

    def _train(self, family: _Family, source: str, body: BodyKeys, longest: int) -> str:
        train = self.experiment.train.for_task(family.task.load())
        settings = _common(family) | {
            "delay_mode": family.delay_mode,
            "longest_delay": longest,
            "train": train.model_dump(),
        }
        label = f"{_describe(family)} {source}"
        steps = min(train.ppo.steps, 2 * train.settling_steps if train.settled_at else math.inf)
        return self._step("train", settings, body, None, label, steps * _TRAINING_COST)

    def _finetune(
        self, family: _Family, module: str, body: BodyKeys, longest: int, label: str
    ) -> str:
        finetuning, naive = self.experiment.finetuning, family.method == "naive"
        if naive:
            # Its outer layers are new, so it needs the rate that training from scratch gets.
            rate = self.experiment.train.ppo.learning_rate
            finetuning = finetuning.model_copy(update={"learning_rate": rate})
        settings = _common(family) | {
            "longest_delay": longest,
            "ppo": self.experiment.train.for_task(family.task.load()).ppo.model_dump(),
            "finetuning": finetuning.model_dump(),
            "freeze_hidden": naive and self.experiment.freeze_naive,
        }
        cost = finetuning.steps * _TRAINING_COST * (1 if naive else 0.1)
        return self._step("finetune", settings, body, module, label, cost)

    def _evaluate(
        self, family: _Family, module: str, body: BodyKeys, delay: float, label: str
    ) -> str:
        episodes = self.experiment.episodes
        settings = _common(family) | {
            "delay": delay_steps(delay),
            "episodes": episodes,
            "evaluation": self.experiment.evaluation.model_dump(),
        }
        cost = 0.15 + episodes * family.task.load().steps * _PLAYING_COST
        return self._step("evaluate", settings, body, module, f"{label}, {delay:g} s", cost)

    def _study(self, family: _Family, module: str, body: BodyKeys, label: str) -> str:
        episodes = self.experiment.studies.episodes
        steps = episodes * family.task.load().steps * self.experiment.train.validations
        settings = _common(family) | {"episodes": episodes}
        return self._step("along-training", settings, body, module, label, steps * _PLAYING_COST)


def check_fitness(robot: Entrant, tasks: list[TaskCode]) -> None:
    """Refuse a user's arm on which the scripted experts fail."""
    built_in = {task.name: task.load() for task in tasks if not task.sources}
    if robot.path and (reason := shortcoming(place(robot.arm), built_in)):
        raise BadInputError(f"{robot.name} cannot do the tasks: {reason}")


def _common(family: _Family) -> dict[str, Any]:
    return {"task": family.task.model_dump(), "seed": family.seed}


def _describe(family: _Family) -> str:
    method = f"{family.method}/{family.alignment}" if family.alignment else family.method
    return f"{family.task.name}, {method}, {family.delay_mode}, seed {family.seed}:"


def _cell(family: _Family, source: str, target: str, delay: float, stage: str, key: str) -> Cell:
    task, method, alignment, mode, seed = family
    return Cell(task.name, method, alignment, source, target, delay, mode, seed, stage, key)
