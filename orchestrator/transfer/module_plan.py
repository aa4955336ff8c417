"""The part of a plan that trains one kind of module on a source and evaluates it on the targets."""

import math
from typing import Any, NamedTuple

from envs.episodes.delay import LONGEST_DELAY, delay_steps
from orchestrator.engine.plan import Plan
from orchestrator.engine.stage import Stage
from orchestrator.inputs.plugins.catalogue import Chosen
from orchestrator.transfer.settings import Experiment
from orchestrator.transfer.space_plan import BodyKeys, Variant
from orchestrator.transfer.stages import evaluation, together, training
from orchestrator.transfer.stages.training import DelayMode
from orchestrator.transfer.step_inputs import OnRobot
from pipelines.methods import Method
from pipelines.settings import EvaluationSettings

#: Rough seconds of one core for a control step.
_TRAINING_COST, _PLAYING_COST = 7e-5, 4e-5
#: A guess at the steps until a module settles.
_SETTLING = 120_000


class OtherPair(NamedTuple):
    """A task on a robot, and the step that mounts the robot for it."""

    task: Chosen
    robot: str
    mount: str


class ModulePlan:
    """Plans the modules of one task, method, delay mode and seed."""

    def __init__(
        self,
        plan: Plan,
        experiment: Experiment,
        task: Chosen,
        variant: Variant,
        delay_mode: DelayMode,
        seed: int,
    ) -> None:
        self._plan, self._experiment = plan, experiment
        self._task, self._method, self._mode, self._seed = task, variant.method, delay_mode, seed
        train = variant.method.loaded.training(experiment.train)
        self._train = train.for_task(task.loaded, delayed=delay_mode != "unaware")
        self._label = f"{task.name}, {variant}, {delay_mode}, seed {seed}:"
        self._axes = {
            "task": task.name,
            "method": variant.method.name,
            "alignment": variant.alignment,
            "delay_mode": delay_mode,
            "seed": seed,
        }

    def add(self, source: str, bodies: dict[str, BodyKeys]) -> None:
        """Train on `bodies[source]`, and add the cells of all the `bodies`."""
        adapted = self._method.loaded.adapts()
        for longest, delays in self._training_ranges().items():
            trained = self._training(source, bodies[source], longest)
            checks = self._train.validation_episodes
            on_source = {
                delay: self._evaluation(
                    bodies[source],
                    {"module": trained},
                    delay,
                    longest,
                    checks,
                    f"{source} → {source}, zero-shot",
                )
                for delay in delays
            }
            for target, body in bodies.items():
                module, pair = trained, f"{source} → {target}"
                if adapted and target != source:
                    settings = training.Transplanting(**self._on(body), method=self._method.plugin)
                    module = self._add(
                        training.transplant, settings, body, {"module": module}, pair
                    )
                for delay, key in on_source.items():
                    if target != source:
                        inputs = {"module": module} | ({} if adapted else {"on_source": key})
                        key = self._evaluation(
                            body, inputs, delay, longest, 0, f"{pair}, zero-shot"
                        )
                    self._cell(source, target, delay, "zero-shot", key)
                if target != source and (self._experiment.finetune or adapted):
                    tuned = self._finetuning(module, body, longest, pair, (bodies[source], trained))
                    self._tuned_cells(source, target, body, tuned, longest, delays)
                if self._experiment.studies.along_training and module == trained:
                    self._along_training(source, target, body, trained)

    def add_unseen(self, target: str, body: BodyKeys, others: list[OtherPair]) -> None:
        """Train on `others`, and add the cells of this task on `target`, a pair not among them."""
        source, tasks, robots = self._method.name, [self._task.name], [target]
        tasks += dict.fromkeys(pair.task.name for pair in others)
        robots += dict.fromkeys(pair.robot for pair in others)
        inputs = {f"robot_{place}": pair.mount for place, pair in enumerate(others)}
        for longest, delays in self._training_ranges().items():
            worlds = tuple(
                together.OtherWorld(
                    task=pair.task.plugin,
                    task_number=tasks.index(pair.task.name),
                    robot_number=robots.index(pair.robot),
                    longest_delay=longest and delay_steps(pair.task.loaded.delay_range),
                )
                for pair in others
            )
            settings = together.Together(
                **self._on(body),
                others=worlds,
                delay_mode=self._mode,
                longest_delay=longest,
                train=self._experiment.train,
            )
            cost = len(others) * self._train.ppo.steps * _TRAINING_COST
            label, pair = f"all but {target}", f"{source} → {target}"
            module = self._add(together.train_together, settings, body, inputs, label, cost)
            fitted = BodyKeys(body.bases, together.SIDE, body.inputs | {"bases": module})
            for delay in delays:
                label = f"{pair}, zero-shot"
                key = self._evaluation(fitted, {"module": module}, delay, longest, 0, label)
                self._cell(source, target, delay, "zero-shot", key)
            if self._experiment.finetune:
                tuned = self._finetuning(module, fitted, longest, pair)
                self._tuned_cells(source, target, fitted, tuned, longest, delays)

    def _tuned_cells(
        self,
        source: str,
        target: str,
        body: BodyKeys,
        tuned: str,
        longest: int,
        delays: list[float],
    ) -> None:
        checks = self._experiment.finetuning.validation_episodes
        for delay in delays:
            label = f"{source} → {target}, fine-tuned"
            key = self._evaluation(body, {"module": tuned}, delay, longest, checks, label)
            self._cell(source, target, delay, "fine-tuned", key)

    def _training_ranges(self) -> dict[int, list[float]]:
        """The delays to evaluate, by the longest delay, in steps, that their module trains on.

        A delay past the task's range gets a module of its own, so asking for it changes no other
        cell.
        """
        ranges: dict[int, list[float]] = {}
        usual = self._task.loaded.delay_range
        for delay in self._experiment.delays or self._task.loaded.delays:
            longest = usual if delay <= usual else LONGEST_DELAY
            steps = 0 if self._mode == "unaware" else delay_steps(longest)
            ranges.setdefault(steps, []).append(delay)
        return ranges

    def _on(self, body: BodyKeys) -> dict[str, Any]:
        """The fields of `OnRobot`."""
        return {
            "task": self._task.plugin,
            "bases": body.bases,
            "side": body.side,
            "seed": self._seed,
        }

    def _add(
        self,
        stage: Stage[Any],
        settings: OnRobot,
        body: BodyKeys,
        inputs: dict[str, str],
        label: str,
        cost: float = 1.0,
    ) -> str:
        return self._plan.add(stage, settings, body.inputs | inputs, f"{self._label} {label}", cost)

    def _cell(self, source: str, target: str, delay: float, stage: str, key: str) -> None:
        zero_shot = stage == "zero-shot" and self._method.loaded.trained_on != "target"
        self._plan.add_cell(
            **self._axes,
            source=source,
            target=target,
            delay_s=delay,
            stage=stage,
            zero_shot=zero_shot,
            key=key,
        )

    def _training(self, source: str, body: BodyKeys, longest: int) -> str:
        train = self._train
        settings = training.Training(
            **self._on(body), delay_mode=self._mode, longest_delay=longest, train=train
        )
        steps = min(
            train.ppo.steps, _SETTLING + train.settling_steps if train.settled_at else math.inf
        )
        return self._add(training.train, settings, body, {}, source, steps * _TRAINING_COST)

    def _finetuning(
        self,
        module: str,
        body: BodyKeys,
        longest: int,
        label: str,
        source: tuple[BodyKeys, str] | None = None,
    ) -> str:
        """`source` is its body and its module, which guide a method that asks for that."""
        method, experiment = self._method, self._experiment
        inputs, guide_side = {"module": module}, None
        if source and type(method.loaded).guidance is not Method.guidance:
            guide_side, guide = source[0].side, source[0].inputs | {"module": source[1]}
            inputs |= {training.GUIDE + role: key for role, key in guide.items()}
        settings = training.Finetuning(
            **self._on(body),
            method=method.plugin,
            longest_delay=longest,
            ppo=self._train.ppo,
            finetuning=method.loaded.finetuning(experiment.finetuning, experiment.train),
            guide_side=guide_side,
        )
        share = 1 if method.loaded.adapts() else 0.1
        cost = share * settings.finetuning.steps * _TRAINING_COST
        return self._add(training.finetune, settings, body, inputs, label, cost)

    def _evaluation(
        self,
        body: BodyKeys,
        inputs: dict[str, str],
        delay: float,
        longest: int,
        check_episodes: int,
        label: str,
    ) -> str:
        episodes, conditions = self._experiment.episodes, self._experiment.evaluation
        settings = evaluation.Evaluation(
            **self._on(body),
            delay=delay_steps(delay),
            episodes=episodes,
            evaluation=conditions,
            check_episodes=check_episodes,
            checked_in_training=not (delay or longest) and conditions == EvaluationSettings(),
        )
        cost = 0.15 + episodes * self._task.loaded.steps * _PLAYING_COST
        return self._add(evaluation.evaluate, settings, body, inputs, f"{label}, {delay:g} s", cost)

    def _along_training(self, source: str, target: str, body: BodyKeys, module: str) -> None:
        episodes = self._experiment.studies.episodes
        settings = evaluation.AlongTraining(**self._on(body), episodes=episodes)
        cost = episodes * self._task.loaded.steps * self._train.validations * _PLAYING_COST
        label = f"{source} → {target}"
        key = self._add(evaluation.along_training, settings, body, {"module": module}, label, cost)
        self._plan.add_detail("along_training", **self._axes, source=source, target=target, key=key)
