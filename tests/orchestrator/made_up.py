"""Stored grids with made-up figures, for testing what reads a run. Nothing is trained."""

from itertools import product

import numpy as np
import pandas as pd

from orchestrator.runs.grid_record import GridRecord, now
from orchestrator.runs.recording import make_latest, record_grid
from orchestrator.store.digests import digest, json_digest
from orchestrator.store.steps import Manifest, Store
from orchestrator.store.tables import to_parquet
from orchestrator.studies import run_of
from orchestrator.study_list import PUBLISHED
from tests.support import in_process

ROBOTS = ("panda", "ur10", "braccio")
SETTINGS = {
    "preset": "standard",
    "episodes": 200,
    "bases": {"vae": {"latent_size": 6}},
    "train": {"ppo": {"learning_rate": 0.003}, "module": {"hidden": [64, 64]}},
    "evaluation": {"payload": 0.0},
}
CURVE = pd.DataFrame({"steps": [1000, 2000, 3000], "validation_success": [0.1, 0.7, 1.0]})
CPU_SECONDS = {"found": 2.0, "train": 10.0, "finetune": 3.0}


def varied_rate(cell):
    """From 85% to 100%, and different from cell to cell."""
    return np.random.default_rng(int(json_digest(cell)[:8], 16)).integers(170, 201) / 200


class MadeUp:
    """A grid's record. `store` commits its steps, or only those of some cells."""

    def __init__(self, location, study, settings, sweep):
        self.location, self.study, self.sweep = location, study, sweep or {}
        self.settings = SETTINGS | (settings or {})
        self.points = [dict(zip(self.sweep, p, strict=True)) for p in product(*self.sweep.values())]
        self.steps, self.cells, self.details = {}, [], {}
        self.versions = {"mujoco": "4.2.0"}

    def step(self, stage, identity, figures, inputs=None, **tables):
        """`tables` are functions that give its Parquet files' rows."""
        key = f"{stage}-{json_digest([self.settings, identity, inputs])[:20]}"
        self.steps.setdefault(key, (stage, figures, inputs or {}, tables))
        return key

    def record(self, name=""):
        return GridRecord(
            name=name,
            study=self.study,
            asked_at=now(),
            command=["orchestrate", self.study],
            settings=self.settings,
            sweep=self.sweep,
            versions={"mujoco": "9.9.9"},
            notes=[],
            steps={key: key for key in self.steps},
            cells=self.cells,
            details=self.details,
        )

    def commit(self, files=True, without=()):
        store = Store(self.location)
        for key in self.steps.keys() - store.committed() - set(without):
            stage, figures, inputs, tables = self.steps[key]
            contents = {
                f"{name}.parquet": to_parquet(make()) for name, make in tables.items() if files
            }
            manifest = Manifest(
                key=key,
                stage=stage,
                label=key,
                settings={},
                inputs=inputs,
                input_fingerprints={},
                files={name: digest(content) for name, content in contents.items()},
                figures=figures,
                cpu_s=CPU_SECONDS.get(stage, 0.5),
                versions=self.versions,
            )
            store.commit(manifest, contents)

    def store(self, name="", **options):
        """As the latest grid, without tables or a report."""
        store = Store(self.location)
        record = record_grid(store, self.record(name), PUBLISHED)
        make_latest(store, record)
        self.commit(**options)
        return run_of(store, record)


def transfers(
    location,
    rate=varied_rate,
    tasks=("catch",),
    methods=("latent",),
    robots=ROBOTS,
    delays=(0.0,),
    seeds=range(3),
    finetune=False,
    settings=None,
    sweep=None,
):
    """`rate` gives a cell's success rate. The task `wipe` has measures of its own."""
    grid = MadeUp(location, "full-grid", {"methods": list(methods)} | (settings or {}), sweep)
    needs = {m: {"trained_on": "source", "needs": f"the data of {m}"} for m in methods}
    grid.details = {"bases": [], "along_training": [], "methods": needs, "meshes": {}}
    for point, seed, method in product(grid.points, seeds, methods):
        family = {"method": method, "alignment": "time" if method == "latent" else "", "seed": seed}
        bases = {} if method == "scratch" else _bases(grid, robots, family, point)
        trained = {key: value for key, value in point.items() if "evaluation" not in key}
        for task, source, target, delay in product(tasks, robots, robots, delays):
            if method == "scratch" and source != target:
                continue
            steps = {"train_steps": 3000, "finetune_steps": 0, "steps_to_95": 2000 + 100 * seed}
            identity = [task, source, family, trained]
            modules = {
                "zero-shot": grid.step("train", identity, {}, bases.get(source), curve=CURVE.copy)
            }
            if finetune and source != target:
                module = {"module": modules["zero-shot"]}
                modules["fine-tuned"] = grid.step("finetune", target, {}, module, curve=CURVE.copy)
            for stage, module in modules.items():
                cell = family | point | {"task": task, "source": source, "target": target}
                cell |= {"delay_s": delay, "delay_mode": "history", "stage": stage}
                cell |= {"preset": "standard", "setup": "thesis"}
                cell["zero_shot"] = stage == "zero-shot" and method != "scratch"
                figures = steps | ({"finetune_steps": 500} if stage == "fine-tuned" else {})
                inputs = {"module": module} | bases.get(target, {})
                grid.cells.append(
                    cell | {"key": _evaluate(grid, cell, rate(cell), figures, inputs)}
                )
    return grid


def _bases(grid, robots, family, point):
    inputs, size = {}, point.get("bases.vae.latent_size", 6)
    for i, robot in enumerate(robots):
        error = {"first": 1.0, "second": 0.6 / size + 0.002 * (family["seed"] + i)}
        figures = {"cross_decoding_error": error, "reconstruction_error": error, "confidence": 0.75}
        states = pd.DataFrame(np.random.default_rng(0).normal(size=(20, size))).add_prefix("z")
        key = grid.step(
            "found", [robot, family, size], figures, latents=states.assign(side="second").copy
        )
        entry = {"robot": robot, "latent_size": size, "side": "second", "key": key}
        grid.details["bases"].append(family | point | entry)
        inputs[robot] = {"bases": key}
    return inputs


def _evaluate(grid, cell, rate, figures, inputs):
    count = grid.settings["episodes"]
    won = round(rate * count)
    figures = figures | {"episodes": count, "successes": won, "mean_return": 10 * rate}
    figures |= {"failures": {"missed": {"1,2": count - won}} if won < count else {}}
    figures |= {"map_axes": [["x", 0, 1], ["y", 0, 1]], "measures": {}, "metrics": []}
    if cell["task"] == "wipe":
        figures["measures"] = {"dirt_left": 1 - rate, "strokes": 7.0, "seed": 0.5}
        figures["metrics"] = [["dirt_left", "dirt left", "g"]]

    def episodes():
        return pd.DataFrame({"success": np.arange(count) < won, "trace": [[1.0, 2.0]] * count})

    return grid.step("evaluate", cell, figures, inputs, episodes=episodes)


def identification(location, seeds=range(3), sweep=None):
    """`up-osi` gains 100 of return with each round, and the oracle is at 1,000."""
    grid = MadeUp(location, "identify", {"identifier": {"rounds": 2}}, sweep)
    grid.details = {"relevance": []}
    curve = CURVE.rename(columns={"validation_success": "mean_return"})
    for point, seed in product(grid.points, seeds):
        module = {"module": grid.step("universal", seed, {}, curve=curve.copy)}
        for number in (None, *range(1, point.get("identifier.rounds", 2) + 1)):
            cell = {"env": "hopper", "method": "up-osi" if number else "oracle", "n_params": 2}
            cell |= {"n_dummies": 0, "embedding_dim": None, "seed": seed, "simulator": "mujoco"}
            cell |= {"osi_round": number, "preset": "standard"} | point
            figures = {"episodes": 200, "mean_return": 100.0 * (number or 10) + seed}
            figures |= {"osi_error": number and 1 / number, "train_steps": 3000}
            grid.cells.append(cell | {"key": grid.step("assess", cell, figures, module)})
    return grid


def output(capsys, *arguments):
    code, out, err = in_process(capsys, *arguments)
    assert code == 0, err
    return out
